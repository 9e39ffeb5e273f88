//! Images of entries that are given one by one.

use leveret_romfs::RomFs;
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
    let longest = format!("{}x", "🐇".repeat(127));
    romfs.add_file("a/b", "1").unwrap();
    romfs.add_file(&longest, "2").unwrap();
    let before = romfs.to_bytes().unwrap();

    assert_refused(romfs.add_file("a/b", "3"), &["two entries", "`a/b`"]);
    assert_refused(romfs.add_file("a", "3"), &["two entries", "`a`"]);
    assert_refused(romfs.add_directory("a/b/c"), &["two entries", "`a/b`"]);
    assert_refused(romfs.add_file("new/../b", "3"), &["\"..\" cannot be"]);
    assert_refused(romfs.add_file("new/b\0", "3"), &["cannot be"]);
    assert_refused(romfs.add_file(r"new\b", "3"), &["cannot be"]);
    assert_refused(romfs.add_directory("new/.. "), &["cannot be"]);
    assert_refused(romfs.add_file("/", "3"), &["\"\" cannot be"]);
    let too_long = format!("new/{longest}x");
    assert_refused(romfs.add_file(&too_long, "3"), &["longer than 255"]);
    assert_eq!(romfs.to_bytes().unwrap(), before);
}

proptest! {
    #[test]
    fn any_tree_reads_back_the_same_whatever_the_order(
        files in btree_map("([aé兎🐇]/){0,3}[b-eÉ🥕][b-eÉ 🥕]{0,4}", vec(any::<u8>(), 0..40), 0..60),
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
