//! `cargo leveret pack`, on ELF files made by hand.

mod accepted;
mod assets;
mod damaged;
mod elf;
mod files;
mod icons;
mod loader;
mod menu;
mod refused;

use std::fs;
use std::path::Path;
use std::process::Command;

/// Runs the packer in `dir`, and returns its complaint if it has one.
fn pack_in(dir: &Path, input: &str, output: &str) -> Result<(), String> {
    run_in(dir, &[input, "-o", output]).map(drop)
}

/// Returns what the packer printed, whether it succeeded or not.
fn run_in(dir: &Path, words: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-leveret"));
    command.current_dir(dir).arg("pack").args(words);
    let ran = command.output().unwrap();
    let complaint = String::from_utf8_lossy(&ran.stderr).into_owned();
    match ran.status.code() {
        Some(0) => Ok(complaint),
        Some(1) => Err(complaint),
        _ => panic!("the packer crashed ({}): {complaint}", ran.status),
    }
}

/// Packs `elf` over an older output, which must survive a refusal.
fn pack(elf: &[u8]) -> Result<Vec<u8>, String> {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("in.elf"), elf).unwrap();
    fs::write(dir.path().join("out.3dsx"), "older").unwrap();
    let result = pack_in(dir.path(), "in.elf", "out.3dsx");
    let output = fs::read(dir.path().join("out.3dsx")).unwrap();
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2, "a stray file");
    if result.is_err() {
        assert_eq!(output, b"older");
    }
    result.map(|()| output)
}

#[track_caller]
fn assert_refused<T>(result: Result<T, String>, phrases: &[&str]) {
    let Err(complaint) = result else {
        panic!("accepted, but should be refused with {phrases:?}");
    };
    for phrase in phrases {
        assert!(complaint.contains(phrase), "no `{phrase}` in: {complaint}");
    }
}
