//! Images of entries that are given one by one.

use leveret_romfs::{Error, RomFs};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use crate::assert_refused;
use crate::reader::{list, listing};

#[test]
fn an_empty_tree_is_an_image_with_only_a_root() {
    assert_eq!(list(&RomFs::new().to_bytes().unwrap()), listing(&[]));
}

#[test]
fn extra_slashes_and_dots_name_the_same_place() {
    let mut romfs = RomFs::new();
    romfs.add_file("/a//./b", "1").unwrap();
    romfs.add_directory("a/").unwrap();
    romfs.add_directory("a/empty/").unwrap();
    let expected = listing(&[("a/", ""), ("a/b", "1"), ("a/empty/", "")]);
    assert_eq!(list(&romfs.to_bytes().unwrap()), expected);
}

#[test]
fn a_refused_entry_leaves_the_tree_as_it_was() {
    let mut romfs = RomFs::new();
    let longest = "🐇".repeat(127);
    romfs.add_file("a/b", "1").unwrap();
    romfs.add_file(&longest, "2").unwrap();
    let before = romfs.to_bytes().unwrap();

    assert_refused(romfs.add_file("a/b", "3"), &["two entries", "`a/b`"]);
    assert_refused(romfs.add_file("a", "3"), &["two entries", "`a`"]);
    assert_refused(romfs.add_directory("a/b/c"), &["two entries", "`a/b`"]);
    assert_refused(romfs.add_file("new/../b", "3"), &["cannot be `..`"]);
    assert_refused(romfs.add_file("new/b\0", "3"), &["a NUL"]);
    assert_refused(romfs.add_file(r"new\b", "3"), &["a backslash"]);
    assert_refused(romfs.add_directory("new/.. "), &["white space"]);
    assert_refused(romfs.add_file("/", "3"), &["needs a name"]);
    let too_long = format!("new/{longest}x");
    assert_refused(romfs.add_file(&too_long, "3"), &["longer than 255"]);
    assert_eq!(romfs.to_bytes().unwrap(), before);
}

#[test]
fn a_path_that_no_program_could_open_is_refused() {
    let mut romfs = RomFs::new();
    for path in ["keep ", "keep\t", "keep\r", "keep\u{3000}", "a /b", " "] {
        let quoted = format!("{path:?}");
        assert_refused(romfs.add_file(path, ""), &[&quoted, "end in white space"]);
        assert_refused(romfs.add_directory(path), &[&quoted, "end in white space"]);
    }
    // Each name is short. With the slash in front, the path has 255 units.
    let longest = format!("{}last", "four/".repeat(50));
    romfs.add_file(&longest, "").unwrap();
    assert_refused(romfs.add_file(&format!("{longest}x"), ""), &["than 255"]);
    assert_refused(romfs.add_directory(&format!("x{longest}")), &["than 255"]);
}

#[test]
fn an_output_that_fills_up_is_an_error() {
    let mut romfs = RomFs::new();
    romfs.add_file("a", "12345").unwrap();
    let image = romfs.image().unwrap();
    let mut room = vec![0xFF; image.size() as usize];
    image.write_to(&mut &mut room[..]).unwrap();
    assert_eq!(room, romfs.to_bytes().unwrap());
    let cut = image.write_to(&mut &mut room[1..]);
    assert!(matches!(cut, Err(Error::Write(_))), "{cut:?}");
}

proptest! {
    #[test]
    fn any_tree_reads_back_the_same_whatever_the_order(
        files in btree_map("([aé兎🐇]/){0,3}[b-eÉ 🥕]{0,4}[b-eÉ🥕]", vec(any::<u8>(), 0..40), 0..60),
    ) {
        let (mut forwards, mut backwards) = (RomFs::new(), RomFs::new());
        for (path, contents) in &files {
            forwards.add_file(path, contents.clone()).unwrap();
        }
        for (path, contents) in files.iter().rev() {
            backwards.add_file(path, contents.clone()).unwrap();
        }
        let image = forwards.to_bytes().unwrap();
        prop_assert_eq!(&image, &backwards.to_bytes().unwrap());
        prop_assert_eq!(image.len() % 4, 0);

        let mut found = list(&image);
        found.retain(|path, _| !path.ends_with('/'));
        prop_assert_eq!(found, files);
    }
}
