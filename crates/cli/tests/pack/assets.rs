//! The texts and files that travel with a program.

use std::fs;
use std::path::Path;

use leveret_romfs::RomFs;

use crate::elf::{BASE, Elf};
use crate::files::dir_with_game;
use crate::loader::Loaded;
use crate::menu::MenuEntry;
use crate::{assert_refused, pack, run_in};

pub struct Packed {
    pub loaded: Loaded,
    pub entry: MenuEntry,
    pub printed: String,
}

/// Packs the game of [`dir_with_game`].
pub fn pack_with(dir: &Path, options: &[&str]) -> Result<Packed, String> {
    let printed = run_in(dir, &[&["my game.elf", "-o", "Hop.3dsx"], options].concat())?;
    let loaded = Loaded::at(BASE, &fs::read(dir.join("Hop.3dsx")).unwrap());
    Ok(Packed {
        entry: MenuEntry::read(loaded.smdh.as_ref().unwrap()),
        loaded,
        printed,
    })
}

#[test]
fn texts_are_attached_and_the_program_is_unchanged() {
    let texts = [
        "--title",
        "うさぎ 🐇",
        "--description",
        "Two\r\n  lines\n",
        "--author",
        "Zoë",
    ];
    let packed = pack_with(dir_with_game().path(), &texts).unwrap();
    assert_eq!(packed.entry.texts, ["うさぎ 🐇", "Two lines", "Zoë"]);
    assert_eq!(packed.loaded.romfs, None);

    let bare = Loaded::at(BASE, &pack(&Elf::program().to_bytes()).unwrap());
    assert_eq!(bare.smdh, None);
    assert_eq!(packed.loaded.memory, bare.memory);
}

#[test]
fn a_long_title_is_cut_between_characters_with_a_warning() {
    let dir = dir_with_game();
    let fitting = format!("{}!", "🐇".repeat(31));
    let packed = pack_with(dir.path(), &["--title", &fitting]).unwrap();
    assert_eq!(packed.entry.texts[0], fitting);
    assert!(!packed.printed.contains("warning"));

    let packed = pack_with(dir.path(), &["--title", &"🐇".repeat(32)]).unwrap();
    assert_eq!(packed.entry.texts[0], "🐇".repeat(31));
    assert!(packed.printed.contains("warning: the title is longer"));
}

#[test]
fn a_folder_becomes_the_romfs() {
    let dir = dir_with_game();
    fs::create_dir_all(dir.path().join("my files/levels")).unwrap();
    fs::write(dir.path().join("my files/levels/1"), "#..#.").unwrap();
    let mut expected = RomFs::new();
    expected.add_file("levels/1", "#..#.").unwrap();

    let packed = pack_with(dir.path(), &["--romfs", "my files/"]).unwrap();
    assert_eq!(packed.loaded.romfs, Some(expected.to_bytes().unwrap()));
    assert_eq!(packed.entry.texts, ["Hop", "", ""]);
}

#[test]
fn a_missing_folder_is_refused() {
    let refused = pack_with(dir_with_game().path(), &["--romfs", "absent"]);
    assert_refused(refused, &["cannot build the RomFS", "cannot read absent"]);
}

/// Packs a RomFS of 256 MiB, under one of the shell's limits.
#[cfg(target_os = "linux")]
fn pack_large_romfs(dir: &Path, limit: &str, output: &str) -> std::process::Output {
    fs::create_dir(dir.join("files")).unwrap();
    let video = fs::File::create(dir.join("files/video")).unwrap();
    video.set_len(256 << 20).unwrap();
    // With the signal ignored, a write past the limit fails as it does on a full disk.
    let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" \"$@\"");
    std::process::Command::new("sh")
        .current_dir(dir)
        .args(["-c", &script, env!("CARGO_BIN_EXE_cargo-leveret")])
        .args(["pack", "my game.elf", "--romfs", "files", "-o", output])
        .output()
        .unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn a_romfs_larger_than_the_memory_is_packed() {
    let dir = dir_with_game();
    let ran = pack_large_romfs(dir.path(), "-d 32768", "out");
    assert!(ran.status.success(), "{ran:?}");
    assert!(fs::metadata(dir.path().join("out")).unwrap().len() > 256 << 20);
}

#[test]
#[cfg(target_os = "linux")]
fn a_pack_that_fails_half_way_leaves_the_older_file_and_nothing_else() {
    let dir = dir_with_game();
    fs::write(dir.path().join("out"), "older").unwrap();
    let ran = pack_large_romfs(dir.path(), "-f 1000", "out");
    let complaint = String::from_utf8_lossy(&ran.stderr);
    assert!(
        complaint.contains("cannot write out: File too large"),
        "{ran:?}"
    );
    assert_eq!(fs::read(dir.path().join("out")).unwrap(), b"older");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 3, "a stray file");
}

#[test]
#[cfg(unix)]
fn a_name_that_no_program_could_open_is_refused() {
    let dir = dir_with_game();
    fs::create_dir_all(dir.path().join("files/levels/old ")).unwrap();
    let refused = pack_with(dir.path(), &["--romfs", "files"]);
    assert_refused(refused, &["\"levels/old \"", "cannot end in white space"]);
}

#[test]
fn the_output_replaces_no_asset() {
    let dir = dir_with_game();
    fs::create_dir(dir.path().join("files")).unwrap();
    fs::write(dir.path().join("files/art"), "precious").unwrap();
    for [option, input] in [["--romfs", "files"], ["--icon", "files/art"]] {
        let refused = run_in(
            dir.path(),
            &["my game.elf", "-o", "files/art", option, input],
        );
        assert_refused(refused, &["overwrite the input", input]);
    }
    assert_eq!(fs::read(dir.path().join("files/art")).unwrap(), b"precious");
}
