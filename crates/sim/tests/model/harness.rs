//! `testing::run` itself, and the parts of `native` that work with no model running.

use std::path::Path;
use std::process::Command;
use std::{env, thread};

use leveret_sim::native;

use crate::horizon::*;

/// The command for one of the ignored tests of `program`, free of the user's variables.
pub fn fixture_command(program: &Path, name: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args([name, "--exact", "--ignored"])
        .args(["--show-output", "--test-threads=1"])
        .env_remove("LEVERET_SEED")
        .env_remove("LEVERET_SEEDS")
        .env_remove("LEVERET_SDMC")
        .env_remove("LEVERET_TEST")
        .env_remove("LEVERET_NETWORK")
        .env_remove("LEVERET_INPUT")
        .env_remove("LEVERET_SCREENSHOT")
        .env_remove("LEVERET_SCREENSHOT_AT")
        .env_remove("LEVERET_WAV");
    command
}

/// Runs one of the ignored tests. Gives whether it passed, and its output.
pub fn run_fixture(name: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let output = fixture_command(&env::current_exe().unwrap(), name)
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), text)
}

#[test]
#[ignore = "a fixture for other tests"]
fn fixture_prints_its_timing() {
    succeeds(|| {
        join(spawn(0x30, 2, || sleep(MILLISECOND)));
        print(&format!(
            "seed {} at {}",
            control(&[0x0005_0000])[0],
            tick()
        ));
    });
}

#[test]
#[ignore = "a fixture for other tests"]
fn fixture_does_as_told() {
    succeeds(|| match env::var("FIXTURE").as_deref() {
        Ok("hang") => thread::sleep(std::time::Duration::MAX),
        Ok("skip") => _ = svc(0x03, &[0x4C56_004D]),
        Ok("exit") => _ = svc(0x03, &[0x4C56_0005]),
        Ok("break") => _ = svc(0x3C, &[]),
        Ok("fault") => sleep(-2),
        Ok("deadlock") => sleep(FOR_EVER),
        _ => assert_eq!(try_spawn(0x30, 2, || ()).map(drop), Ok(())),
    });
}

#[test]
fn each_seed_gives_its_own_run_and_repeats_it() {
    let lines = |variable| {
        let (passed, output) = run_fixture("harness::fixture_prints_its_timing", &[variable]);
        assert!(passed, "{output}");
        let lines = output.lines().filter(|line| line.starts_with("seed "));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    let all = lines(("LEVERET_SEEDS", "3"));
    assert_eq!(all.len(), 3);
    assert_eq!(all[0], format!("seed 0 at {}", 5214 + 946 + 268_111 + 1340));
    assert_ne!(all[1][7..], all[2][7..]);
    assert_eq!(lines(("LEVERET_SEED", "2")), all[2..]);
}

#[test]
fn each_ending_has_its_status_and_its_message() {
    let cases = [
        (("FIXTURE", "exit"), ": 5)"),
        (("FIXTURE", "break"), ": 101)"),
        (("FIXTURE", "fault"), ": 70)"),
        (("FIXTURE", "deadlock"), ": 71)"),
        (("LEVERET_OLD_3DS", "1"), "LEVERET_SEED=0 repeats this run"),
        (("LEVERET_OLD_3DS", "2"), "must be 0 or 1"),
        (("LEVERET_SEED", "x"), "LEVERET_SEED must be a whole number"),
        (("LEVERET_SEEDS", "0"), "would test nothing"),
    ];
    for (variable, expected) in cases {
        let (passed, output) = run_fixture("harness::fixture_does_as_told", &[variable]);
        assert!(!passed && output.contains(expected), "{output}");
    }
}

#[test]
fn a_skipped_program_passes_and_says_so() {
    let (passed, output) = run_fixture("harness::fixture_does_as_told", &[("FIXTURE", "skip")]);
    assert!(passed && output.contains("skipped with"), "{output}");
}

#[test]
fn a_hung_program_is_killed() {
    let variables = [("FIXTURE", "hang"), ("LEVERET_TIMEOUT", "1")];
    let (passed, output) = run_fixture("harness::fixture_does_as_told", &variables);
    assert!(!passed && output.contains("killed after 1s"), "{output}");
}

#[test]
#[should_panic(expected = "the second body ran")]
fn a_second_call_runs_its_own_body() {
    succeeds(|| ());
    succeeds(|| panic!("the second body ran"));
}

#[test]
#[should_panic(expected = "should have failed")]
fn an_expected_failure_must_fail() {
    stops_with("text", || print("text"));
}

#[test]
#[should_panic(expected = "its output lacks")]
fn an_expected_failure_must_give_its_reason() {
    stops_with("one reason", || panic!("another"));
}

#[test]
fn a_child_that_finds_no_test_is_a_failure() {
    let stray = thread::Builder::new().name("no_such_test".to_owned());
    let outcome = stray.spawn(|| succeeds(|| ())).unwrap().join();
    let message = outcome.unwrap_err().downcast::<String>().unwrap();
    assert!(message.contains("never reached this call"), "{message}");
}

#[test]
#[should_panic(expected = "a thread that the Horizon model does not run")]
fn a_call_from_outside_the_model_names_the_mistake() {
    tick();
}

#[test]
fn any_host_thread_has_a_block_of_its_own() {
    let mine = native::thread_block().addr();
    let other = thread::spawn(|| native::thread_block().addr());
    assert_ne!(mine, other.join().unwrap());
    assert_eq!(mine % 8, 0);
    write_block(0x1FC, &[7]);
    assert_eq!(read_block()[0x7F], 7);
}
