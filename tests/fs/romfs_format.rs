//! The RomFS parser alone, on images in memory from the packer's builder.

use std::collections::BTreeMap;
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

use fastrand::Rng;
use format::{Damaged, Layout, Name, Node, Storage};
use leveret_romfs::RomFs;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use crate::fixtures::PATTERN;
use crate::romfs::{LEVEL_BYTES, SAMPLE, TILES, damage};

#[path = "../../src/fs/romfs/format.rs"]
mod format;

/// It panics at a read outside the image, and at more reads than any walk can need.
struct InMemory<'a> {
    image: &'a [u8],
    reads: usize,
}

impl Storage for InMemory<'_> {
    type Error = Damaged;

    fn read(&mut self, offset: u64, into: &mut [u8]) -> Result<(), Damaged> {
        self.reads += 1;
        assert!(self.reads < 100 * self.image.len());
        into.copy_from_slice(&self.image[offset as usize..][..into.len()]);
        Ok(())
    }
}

type Files = BTreeMap<String, Vec<u8>>;

/// The files that are both listed and found by their paths.
fn unpack(image: &[u8]) -> Result<Files, Damaged> {
    let storage = &mut InMemory { image, reads: 0 };
    let layout = Layout::read(storage, image.len() as u64)?;
    let (mut files, mut waiting) = (Files::new(), vec![Vec::<Vec<u16>>::new()]);
    while let Some(path) = waiting.pop() {
        match layout.find(storage, path.iter().map(Vec::as_slice))? {
            Some(Node::Directory(directory)) => {
                let (mut listing, mut name) = (layout.list(storage, directory)?, Name::new());
                while let Some((name, _)) = layout.next_entry(storage, &mut listing, &mut name)? {
                    waiting.push([&path[..], &[name.to_vec()]].concat());
                }
            }
            Some(Node::File(extent)) => {
                let path = String::from_utf16_lossy(&path.join(&u16::from(b'/')));
                files.insert(
                    path,
                    image[extent.start as usize..extent.end as usize].to_vec(),
                );
            }
            None => {}
        }
    }
    Ok(files)
}

fn pack(files: &Files) -> RomFs {
    let mut romfs = RomFs::new();
    for (path, contents) in files {
        romfs.add_file(path, contents.clone()).unwrap();
    }
    romfs
}

fn with_word(offset: usize, value: u32) -> Vec<u8> {
    let mut image = SAMPLE.to_vec();
    image[offset..][..4].copy_from_slice(&value.to_le_bytes());
    image
}

fn word(offset: usize) -> usize {
    u32::from_le_bytes(SAMPLE[offset..][..4].try_into().unwrap()) as usize
}

#[test]
fn the_sample_is_what_the_packer_makes() {
    let named: [(&str, &[u8]); 6] = [
        ("hello.txt", b"hello"),
        ("café.txt", b"menu"),
        ("empty", b""),
        ("levels/1.bin", &PATTERN[..LEVEL_BYTES]),
        ("levels/2.bin", b"#..#"),
        ("音楽/曲 🎵.ogg", "la la".as_bytes()),
    ];
    let mut files = Files::from(named.map(|(path, bytes)| (path.into(), bytes.into())));
    files.extend((0..TILES).map(|size| (format!("tiles/{size}"), PATTERN[..size].into())));
    let mut romfs = pack(&files);
    romfs.add_directory("levels/none").unwrap();

    let image = romfs.to_bytes().unwrap();
    if image != SAMPLE {
        let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/sample.romfs");
        std::fs::write(path, image).unwrap();
        panic!("tests/fs/sample.romfs is out of date: copy {path} over it");
    }
    assert_eq!(unpack(SAMPLE), Ok(files));
}

#[test]
fn each_kind_of_damage_is_named() {
    let (directories, files) = (word(0x0C), word(0x1C));
    for (image, words) in [
        (SAMPLE[..0x27].to_vec(), "header"),
        (with_word(0x20, u32::MAX), "header"),
        // The first file is its own next sibling.
        (with_word(files + 4, 0), "circle"),
        // The root is its own first directory.
        (with_word(directories + 8, 0), "wrong place"),
        (with_word(directories + 12, 0x7FFF_FFFF), "wrong place"),
        (with_word(files + 16, u32::MAX), "beyond its end"),
        (with_word(files + 28, 0), "impossible name"),
        (with_word(files + 32, u32::from(b'/')), "impossible name"),
    ] {
        let Damaged(message) = unpack(&image).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_name_that_a_path_would_take_for_another_place_is_damage() {
    let image = pack(&Files::from([("xyz".into(), vec![])]))
        .to_bytes()
        .unwrap();
    let place = image.windows(6).position(|units| units == b"x\0y\0z\0");
    let renamed = |name: &str| {
        let mut image = image.clone();
        let units: Vec<u8> = name.encode_utf16().flat_map(u16::to_le_bytes).collect();
        image[place.unwrap()..][..6].copy_from_slice(&units);
        unpack(&image)
    };
    for name in ["..\\", "a\\b", "a/b", ".. ", ".\r\n", "   "] {
        let Damaged(message) = renamed(name).expect_err(name);
        assert!(message.contains("impossible name"), "{message}");
    }
    for name in ["...", " ..", "a b", "ab "] {
        assert!(renamed(name).is_ok(), "{name}");
    }
}

#[test]
fn no_damage_leads_outside_the_image_or_round_in_circles() {
    let refusals = (0..3000).filter(|&seed| {
        let mut image = SAMPLE.to_vec();
        let size = damage(&mut image, &mut Rng::with_seed(seed));
        unpack(&image[..size]).is_err()
    });
    assert!((1000..3000).contains(&refusals.count()));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn any_tree_comes_back_as_it_was_packed(
        files in btree_map("([abあ]/){0,3}[c-eé🐇]{1,4}", vec(any::<u8>(), 0..40), 0..60),
    ) {
        prop_assert_eq!(unpack(&pack(&files).to_bytes().unwrap()), Ok(files));
    }
}
