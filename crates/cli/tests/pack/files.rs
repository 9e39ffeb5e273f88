//! The paths and files that people give the packer.

use std::fs;

use tempfile::TempDir;

use crate::elf::Elf;
use crate::{assert_refused, pack, pack_in};

pub fn dir_with_game() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("my game.elf"), Elf::program().to_bytes()).unwrap();
    dir
}

#[test]
fn foreign_files_are_named_for_what_they_are() {
    let packed = pack(&Elf::program().to_bytes()).unwrap();
    assert_refused(pack(&packed), &["in.elf", "a .3dsx already"]);
    assert_refused(pack(b""), &["in.elf", "empty"]);
    assert_refused(pack(b"#!/bin/sh\n"), &["in.elf", "not an ELF file"]);

    let mut big_endian = Elf::program().to_bytes();
    big_endian[5] = 2;
    assert_refused(pack(&big_endian), &["little-endian"]);
}

#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_desktop_executable_is_refused() {
    let dir = dir_with_game();
    let desktop = env!("CARGO_BIN_EXE_cargo-leveret");
    assert_refused(pack_in(dir.path(), desktop, "out"), &["not for 32-bit ARM"]);
}

#[test]
fn unusable_paths_are_refused_and_nothing_is_written() {
    let dir = dir_with_game();
    for (input, output, reason) in [
        ("absent.elf", "out", "cannot read absent.elf"),
        (".", "out", "it is a directory"),
        ("my game.elf", ".", "it is a directory"),
        ("my game.elf", "new/", "it is a directory"),
        ("my game.elf", "./my game.elf", "overwrite the input"),
        ("my game.elf", "my game.elf/out", "cannot write"),
    ] {
        assert_refused(pack_in(dir.path(), input, output), &[reason]);
    }
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
    let input = fs::read(dir.path().join("my game.elf")).unwrap();
    assert_eq!(input, Elf::program().to_bytes());
}

#[test]
fn missing_folders_are_made() {
    let dir = dir_with_game();
    pack_in(dir.path(), "my game.elf", "sd card/3ds/game.3dsx").unwrap();
    let output = fs::read(dir.path().join("sd card/3ds/game.3dsx")).unwrap();
    assert!(output.starts_with(b"3DSX"));
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_and_the_file_gets_the_usual_permissions() {
    let dir = dir_with_game();
    let (real, link) = (dir.path().join("real"), dir.path().join("link"));
    fs::write(&real, "older").unwrap();
    let usual = real.metadata().unwrap().permissions();
    std::os::unix::fs::symlink(&real, &link).unwrap();

    pack_in(dir.path(), "my game.elf", "link").unwrap();
    assert!(link.is_symlink());
    assert!(fs::read(&real).unwrap().starts_with(b"3DSX"));
    assert_eq!(real.metadata().unwrap().permissions(), usual);
}
