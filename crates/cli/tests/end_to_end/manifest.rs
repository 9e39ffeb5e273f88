//! What a project of `cargo 3ds` brings in its manifest, and keys that would have no effect.

use image::{Rgb, RgbImage};

use crate::building::{Attached, romfs_with};
use crate::project::Project;

const PROGRAM: &str = include_str!("programs/own_start.rs");

#[test]
fn the_table_of_cargo_3ds_is_honoured_and_leverets_wins() {
    let project = Project::program("fixture-3ds", PROGRAM);
    let blue = RgbImage::from_pixel(48, 48, Rgb([0, 0, 255]));
    blue.save(project.write("art/blue.png", "")).unwrap();
    for folder in ["romfs", "theirs", "ours"] {
        project.write(&format!("{folder}/name"), folder);
    }
    project.extend_manifest(
        "[package.metadata.cargo-3ds]\n\
         name = 'N'\ndescription = 'D'\nauthors = ['Zoë', 'Al']\n\
         icon_path = 'art/blue.png'\nromfs_dir = 'theirs'",
    );
    project.leveret("build").succeeds().omits("no effect");
    let attached = Attached::to("fixture-3ds.3dsx");
    assert_eq!(attached.texts, ["N", "D", "Zoë, Al"]);
    assert_eq!(attached.first_pixel, [0x1F, 0x00]);
    assert_eq!(attached.romfs, romfs_with("name", "theirs"));

    project.extend_manifest("[package.metadata.leveret]\ntitle = 'T'\nromfs = 'ours'");
    project.leveret("build").succeeds();
    let attached = Attached::to("fixture-3ds.3dsx");
    assert_eq!(attached.texts, ["T", "D", "Zoë, Al"]);
    assert_eq!(attached.romfs, romfs_with("name", "ours"));
}

#[test]
fn no_key_is_ignored_in_silence() {
    for (table, line, status, phrase) in [
        (
            "package.metadata.cargo-3ds",
            "romfs-dir = 'absent'",
            1,
            "absent, which cannot be read",
        ),
        (
            "package.metadata.cargo-3ds",
            "icon_path = 'absent.png'",
            1,
            "absent.png as the icon",
        ),
        (
            "package.metadata.cargo-3ds",
            "authors = 'Al'",
            1,
            "authors: invalid type",
        ),
        (
            "package.metadata.cargo-3ds",
            "title = 'T'",
            0,
            "warning: `title` under",
        ),
        (
            "package.metadata.cargo_3ds",
            "name = 'N'",
            0,
            "use [package.metadata.cargo-3ds]",
        ),
        (
            "workspace.metadata.leveret",
            "title = 'T'",
            0,
            "use [package.metadata.leveret]",
        ),
    ] {
        let project = Project::program("fixture-keys", PROGRAM);
        project.extend_manifest(&format!("[{table}]\n{line}"));
        project.leveret("check").exits_with(status).prints(phrase);
    }
}
