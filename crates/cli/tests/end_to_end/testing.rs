//! A user's tests, under `cargo leveret test` and under `cargo test`.

use std::sync::LazyLock;

use crate::building::{Attached, romfs_with};
use crate::project::{Project, arm_model};
use crate::ran::Ran;

/// Its tests are named for whether they should pass.
pub static TESTED: LazyLock<Project> = LazyLock::new(|| {
    let project = Project::new("fixture-tested");
    project.write("tests/fixture_suite.rs", include_str!("programs/suite.rs"));
    project.write(
        "tests/fixture_desktop.rs",
        "#[test] fn uses_std() { assert!(std::env::args().len() > 0) }",
    );
    project.write("romfs/note", "for tests too");
    project
});

#[track_caller]
fn assert_each_verdict(ran: Ran) -> Ran {
    ran.prints("test good_an_hour_passes ... ok")
        .prints("test good_panic ... ok")
        .prints("test bad_assertion ... FAILED")
        .prints("the sum is off")
        .prints("test bad_error ... FAILED")
        .prints("no carrots")
        .prints("test bad_deadlock ... FAILED")
        .prints("test bad_missing_panic ... FAILED")
        .prints("test result: FAILED. 2 passed; 4 failed")
}

#[test]
fn tests_pass_and_fail_on_the_arm_model() {
    assert_each_verdict(TESTED.leveret("test").exits_with(1))
        .prints("fixture_desktop.rs: desktop-only");
    TESTED
        .leveret("test good --seeds 3")
        .succeeds()
        .prints("ok. 2 passed");
    TESTED
        .leveret("test absent")
        .exits_with(1)
        .prints("no test matches `absent`");
}

#[test]
fn tests_pass_and_fail_on_the_desktop() {
    assert_each_verdict(TESTED.cargo("test").exits_with(101));
    TESTED.cargo("test good").succeeds().prints("ok. 2 passed");
}

#[test]
fn the_printed_command_repeats_a_failure() {
    let first = TESTED.leveret("test bad_error --seed 7").exits_with(1);
    let prefix = "repeat with: cargo leveret ";
    let words = first
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix(prefix));
    let again = TESTED.leveret(words.unwrap()).exits_with(1);
    assert_eq!(again.stdout, first.stdout);
}

#[test]
fn a_test_file_carries_the_romfs() {
    TESTED.leveret("test --no-run").succeeds();
    let attached = Attached::to("tests/fixture_suite.3dsx");
    assert_eq!(attached.romfs, romfs_with("note", "for tests too"));
}

/// The model stands for an emulator: it passes no arguments, and the whole file shares a process.
#[test]
fn a_runner_runs_again_alone_each_test_that_needs_it() {
    let project = Project::new("fixture-alone");
    project.write("tests/fixture_alone.rs", include_str!("programs/alone.rs"));
    let model = arm_model();
    let ran = project.leveret(&format!("test --runner '{}'", model.display()));
    ran.exits_with(1)
        .prints("ok. 1 passed; 0 failed; 6 skipped")
        .prints("there are no carrots here")
        .prints("test first_to_count ... ok, alone")
        .prints("test second_to_count ... ok, alone")
        .prints("test right_panic ... ok, alone")
        .prints("test wrong_panic ... FAILED, alone")
        .prints("test missing_panic ... FAILED, alone");
}

#[test]
#[cfg(unix)]
fn under_a_runner_only_the_result_line_counts() {
    for (script, status, phrase) in [
        (
            "echo [log] test result: ok.; exit 3",
            0,
            "ok. 1 passed; 0 failed",
        ),
        (
            "echo test result: FAILED.; echo test result: ok.",
            1,
            "a test failed",
        ),
        ("true", 1, "without a `test result:` line"),
    ] {
        let words = format!("test --runner \"sh -c '{script}'\"");
        TESTED.leveret(&words).exits_with(status).prints(phrase);
    }
}
