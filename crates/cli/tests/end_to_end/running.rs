//! `cargo leveret run`, on the ARM model.

use std::sync::LazyLock;

use crate::project::Project;

const SOURCE: &str = include_str!("programs/probe.rs");

/// Shared, since each program costs seconds to build. Its first argument says what it does.
pub static PROBE: LazyLock<Project> = LazyLock::new(|| Project::program("fixture-probe", SOURCE));

#[test]
fn arguments_arrive_as_typed() {
    let ran = PROBE
        .leveret("run -- 'two words' '' --base '$HOME' うさぎ")
        .succeeds();
    let expected = [
        "sdmc:/3ds/fixture-probe.3dsx",
        "two words",
        "",
        "--base",
        "$HOME",
        "うさぎ",
    ];
    assert_eq!(ran.stdout, format!("{expected:?}\n"));
}

#[test]
fn an_error_from_main_is_printed_and_fails_the_command() {
    PROBE
        .leveret("run -- fail")
        .exits_with(1)
        .prints("error: the carrots ran out");
}

#[test]
fn a_fault_names_its_thread_its_reason_and_its_line_at_any_base() {
    let line = 1 + SOURCE
        .lines()
        .position(|line| line.ends_with("// The fault."))
        .unwrap();
    for base in ["0x100000", "0x7A3000"] {
        PROBE
            .leveret(&format!("run --base {base} -- fault"))
            .exits_with(70)
            .prints("digger")
            .prints("read of unmapped address 0x00000040")
            .prints("read_a_wild_pointer at")
            .prints(&format!("main.rs:{line}"));
    }
}
