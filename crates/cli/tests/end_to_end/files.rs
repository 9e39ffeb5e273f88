//! Programs that use the card and the RomFS, checked from the host's side.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::tempdir;

use crate::project::{Project, leveret_on_examples};
use crate::ran::{Ran, run};

/// Every path below a folder, with a file's bytes.
type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;

fn tree_at(root: &Path) -> Tree {
    let (mut tree, mut waiting) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            tree.insert(
                path.strip_prefix(root).unwrap().into(),
                fs::read(&path).ok(),
            );
            waiting.extend(path.is_dir().then_some(path));
        }
    }
    tree
}

/// Puts files of awkward names and sizes in `folder`.
fn fill(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for (name, size) in [
        ("empty", 0),
        ("Pokémon 1.sav", 1),
        ("ゼルダ 🐇.bin", 65_537),
        ("whole buffer", 131_072),
        ("large.bin", 200_003),
    ] {
        let byte = |index: u32| ((index + size).wrapping_mul(0x9E37_79B1) >> 23) as u8;
        fs::write(folder.join(name), (0..size).map(byte).collect::<Vec<_>>()).unwrap();
    }
}

fn copy_on(card: &Path) -> Ran {
    run(leveret_on_examples("run --example copy").env("LEVERET_SDMC", card))
}

#[test]
fn copy_makes_the_same_tree_however_deep_it_is() {
    let card = tempdir().unwrap();
    let (from, to) = (card.path().join("in"), card.path().join("out"));
    fill(&from);
    let mut folder = from.clone();
    for depth in 0..12 {
        folder.push("deeper");
        fs::create_dir_all(folder.join("nothing here")).unwrap();
        for number in 0..10 {
            fs::write(folder.join(format!("{number}.txt")), [depth, number]).unwrap();
        }
    }
    fs::create_dir(&to).unwrap();
    fs::write(to.join("Pokémon 1.sav"), "an older and longer one").unwrap();

    copy_on(card.path())
        .succeeds()
        .prints("copied 125 files, 396853 bytes");
    assert!(tree_at(&from) == tree_at(&to));
}

#[test]
fn copy_names_what_it_cannot_copy_and_goes_on() {
    let card = tempdir().unwrap();
    copy_on(card.path())
        .exits_with(1)
        .prints("cannot copy sdmc:/in")
        .prints("no such file or folder");

    fill(&card.path().join("in"));
    fs::create_dir_all(card.path().join("out/large.bin")).unwrap();
    copy_on(card.path())
        .exits_with(1)
        .prints("cannot copy sdmc:/in/large.bin: ")
        .prints("\"sdmc:/out/large.bin\": that is a folder")
        .prints("copied 4 files");
}

#[test]
fn the_romfs_is_the_same_with_a_launcher_without_one_and_on_the_desktop() {
    let project = Project::program("fixture-unpack", include_str!("programs/unpack.rs"));
    project.extend_manifest("heapless = \"0.9\"\nstatic_cell = \"2.1\"");
    project.extend_manifest("[package.metadata.cargo-3ds]\nromfs_dir = 'my data'");
    let assets = project.path().join("my data/assets");
    fill(&assets);
    let expected = tree_at(&assets);
    project.write("my data/assets/Thumbs.db", "left out");
    project.write("romfs/assets/other", "not the folder that is named");

    let mut commands = [
        project.command("run"),
        project.command("run"),
        project.cargo_command("run"),
    ];
    commands[0].env("LEVERET_LAUNCHER", "luma");
    commands[1].env("LEVERET_LAUNCHER", "azahar");
    for command in &mut commands {
        let card = tempdir().unwrap();
        run(command.env("LEVERET_SDMC", card.path())).succeeds();
        for way in ["owned", "borrowed"] {
            let is_same = tree_at(&card.path().join(way)) == expected;
            assert!(is_same, "{way} reads under {command:?}");
        }
    }

    fs::remove_dir_all(project.path().join("my data")).unwrap();
    let complaint = "my data, which cannot be read";
    project.leveret("run").exits_with(1).prints(complaint);
    project.cargo("run").exits_with(2).prints(complaint);
}
