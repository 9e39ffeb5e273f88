//! Images of folders as people keep them.

use std::fs;
use std::path::Path;

use leveret_romfs::{Error, RomFs};
use tempfile::TempDir;

use crate::assert_refused;
use crate::reader::{Listing, list, listing};

/// The folder's own name starts with a dot, which must not hide it.
pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = TempDir::with_prefix(".my assets").unwrap();
    for (name, text) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    dir
}

fn packed(folder: impl AsRef<Path>) -> Result<Listing, Error> {
    Ok(list(&RomFs::from_folder(folder)?.to_bytes()?))
}

#[test]
fn all_but_hidden_entries_are_packed() {
    let dir = folder(&[
        ("音楽/my song.ogg", "la"),
        ("zero", ""),
        (".DS_Store", "x"),
        (".git/HEAD", "x"),
        ("saves/.gitkeep", ""),
    ]);
    let expected = listing(&[
        ("音楽/", ""),
        ("音楽/my song.ogg", "la"),
        ("zero", ""),
        ("saves/", ""),
    ]);
    assert_eq!(packed(&dir).unwrap(), expected);
    assert_eq!(packed(dir.path().join("saves/../")).unwrap(), expected);
}

#[test]
fn what_file_managers_leave_behind_is_left_out_in_any_case() {
    let dir = folder(&[
        ("Thumbs.db", "x"),
        ("art/THUMBS.DB", "x"),
        ("art/Desktop.ini", "x"),
        ("art/ehthumbs.db", "x"),
        ("__MACOSX/art/hare.png", "x"),
        ("$RECYCLE.BIN/old", "x"),
        ("art/thumbs.db.txt", "mine"),
        ("icon", "mine"),
    ]);
    if cfg!(unix) {
        for name in ["Icon\r", "icon:Zone.Identifier", "Thumbs.db:encryptable"] {
            fs::write(dir.path().join(name), "x").unwrap();
        }
    }
    let expected = [
        ("art/", ""),
        ("art/thumbs.db.txt", "mine"),
        ("icon", "mine"),
    ];
    assert_eq!(packed(&dir).unwrap(), listing(&expected));
}

#[test]
fn a_name_as_macos_saves_it_is_found_as_people_type_it() {
    let dir = folder(&[("cafe\u{301}", "1")]);
    assert_eq!(packed(&dir).unwrap(), listing(&[("caf\u{e9}", "1")]));
}

#[test]
fn what_is_not_a_folder_is_refused() {
    let dir = folder(&[("file", "")]);
    assert_refused(packed(dir.path().join("file")), &["file is not a folder"]);
    assert_refused(
        packed(dir.path().join("absent")),
        &["cannot read", "absent"],
    );
}

#[test]
fn a_file_that_changes_size_is_noticed() {
    let dir = folder(&[("log", "1")]);
    let romfs = RomFs::from_folder(&dir).unwrap();
    for text in ["12", ""] {
        fs::write(dir.path().join("log"), text).unwrap();
        assert_refused(romfs.to_bytes(), &["log changed"]);
    }
}

/// Other systems refuse such names, or would write the large file out.
#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn links_are_followed_unless_they_loop_or_lead_nowhere() {
        let dir = folder(&[("a/file", "1")]);
        symlink("a", dir.path().join("b")).unwrap();
        symlink("nowhere", dir.path().join(".#lock")).unwrap();
        let expected = listing(&[("a/", ""), ("a/file", "1"), ("b/", ""), ("b/file", "1")]);
        assert_eq!(packed(&dir).unwrap(), expected);

        symlink("nowhere", dir.path().join("broken")).unwrap();
        assert_refused(packed(&dir), &["cannot read", "broken"]);
        symlink("..", dir.path().join("a/up")).unwrap();
        assert_refused(packed(&dir), &["a/up makes a loop"]);
    }

    #[test]
    fn a_name_that_is_not_unicode_is_refused() {
        let dir = folder(&[]);
        fs::write(dir.path().join(OsStr::from_bytes(b"caf\xE9")), "").unwrap();
        assert_refused(packed(&dir), &["caf\\xE9", "not valid Unicode"]);
    }

    #[test]
    fn two_spellings_of_one_name_are_refused() {
        let dir = folder(&[("cafe\u{301}", "1"), ("caf\u{e9}", "2")]);
        assert_refused(packed(&dir), &["two entries", "caf\u{e9}"]);
    }

    #[test]
    fn a_special_file_is_refused() {
        let dir = folder(&[]);
        UnixListener::bind(dir.path().join("socket")).unwrap();
        assert_refused(packed(&dir), &["socket is neither a file nor a folder"]);
    }

    #[test]
    fn a_tree_too_large_for_a_card_is_refused() {
        let dir = folder(&[]);
        let video = fs::File::create(dir.path().join("video")).unwrap();
        video.set_len(u32::MAX.into()).unwrap();
        assert_refused(packed(&dir), &["largest file"]);
    }
}
