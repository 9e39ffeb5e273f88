//! `cargo leveret check`, and `--release`.

use crate::project::{Project, output};
use crate::running::PROBE;
use crate::testing::TESTED;

#[test]
fn check_finds_what_only_the_console_would_and_writes_no_program() {
    let source = include_str!("programs/own_start.rs");
    let project = Project::program("fixture-check", source);
    project.leveret("check --release").succeeds();
    assert!(!output("fixture-check.3dsx").exists());

    let wrong = "#[cfg(target_os = \"horizon\")] const WRONG: u8 = \"\";";
    project.write("examples/wrong.rs", format!("{source}{wrong}"));
    project.leveret("check").succeeds();
    project
        .leveret("check --examples")
        .exits_with(1)
        .prints("mismatched types");

    project.write("icon.png", "");
    project.leveret("check").exits_with(1).prints("not a PNG");
}

#[test]
fn a_library_can_be_checked() {
    let project = Project::new("fixture-library");
    project.write("src/lib.rs", "");
    project.leveret("check").exits_with(1).prints("needs `std`");
    project.write("src/lib.rs", "#![no_std]");
    project.leveret("check").succeeds();
}

#[test]
fn release_is_accepted_as_cargo_spells_it() {
    PROBE.leveret("build --release").succeeds();
    PROBE.leveret("run -r -- hop").succeeds().prints("\"hop\"");
    TESTED.leveret("test --release good").succeeds();
}
