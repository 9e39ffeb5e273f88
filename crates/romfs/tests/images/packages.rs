//! Which folder a package's manifest names.

use leveret_romfs::{Error, folder_of_package};

use crate::assert_refused;
use crate::folders::folder;

const OURS: &str = "[package.metadata.leveret]\n";
const THEIRS: &str = "[package.metadata.cargo-3ds]\n";

/// From the package's own folder.
fn folder_named_by(manifest: &str) -> Result<String, Error> {
    let files = ["romfs/a", "assets/a", "my art/3ds/a"].map(|name| (name, ""));
    let package = folder(&[&files[..], &[("Cargo.toml", manifest)]].concat());
    let found = folder_of_package(package.path())?.unwrap();
    Ok(found.strip_prefix(&package).unwrap().display().to_string())
}

#[test]
fn either_table_names_the_folder_and_leverets_wins() {
    for (manifest, expected) in [
        ("[package]".to_owned(), "romfs"),
        (format!("{OURS}title = 'T'"), "romfs"),
        (format!("{OURS}romfs = 'assets'"), "assets"),
        (format!("{OURS}romfs = 'my art\\3ds'"), "my art/3ds"),
        (format!("{THEIRS}romfs_dir = 'assets'"), "assets"),
        (
            format!("\u{FEFF}{THEIRS}romfs-dir = 'assets'\r\n"),
            "assets",
        ),
        (
            "[package]\nmetadata.leveret = { romfs = 'assets' }".to_owned(),
            "assets",
        ),
        (
            format!("{THEIRS}romfs_dir = 'assets'\n{OURS}romfs = 'my art'"),
            "my art",
        ),
    ] {
        assert_eq!(folder_named_by(&manifest).unwrap(), expected, "{manifest}");
    }
}

#[test]
fn only_the_default_folder_may_be_absent() {
    let package = folder(&[("Cargo.toml", "[package]")]);
    assert_eq!(folder_of_package(package.path()).unwrap(), None);
    assert_refused(
        folder_named_by(&format!("{THEIRS}romfs_dir = 'absent'")),
        &[
            "Cargo.toml",
            "`romfs_dir` under [package.metadata.cargo-3ds]",
            "absent",
        ],
    );
}

#[test]
fn a_key_that_names_no_usable_folder_is_refused() {
    for (line, reason) in [
        ("romfs = 'assets/a'", "is not a folder"),
        ("romfs = true", "must be a path"),
        ("romfs = ''", "holds the whole package"),
        ("romfs = '..'", "holds the whole package"),
        (
            "romfs_dir = 'assets'",
            "the key is `romfs`, not `romfs_dir`",
        ),
    ] {
        assert_refused(folder_named_by(&format!("{OURS}{line}")), &[reason]);
    }
}
