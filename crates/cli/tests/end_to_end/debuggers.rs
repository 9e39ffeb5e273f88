//! A real gdb, on the ARM model and on a desktop test.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use serde_json::Value;

use crate::crashes::{ACCIDENTS, place_of};
use crate::project::{Project, command_in};
use crate::ran::{Ran, run};
use crate::testing::TESTED;

fn gdb(project: &Project, commands: &[&str], arguments: &[String]) -> Ran {
    let mut gdb = command_in(project.path(), "gdb-multiarch");
    gdb.args(["-nx", "-batch"]).args(arguments);
    run(gdb.args(commands.iter().flat_map(|command| ["-ex", command])))
}

/// What gdb printed, and the status of the run.
fn debug(options: &str, commands: &[&str]) -> (Ran, Option<i32>) {
    let mut command = ACCIDENTS.command(&format!("run --gdb 0 {options}"));
    let mut model = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut messages = BufReader::new(model.stderr.take().unwrap());
    let mut lines = messages.by_ref().lines().map(Result::unwrap);
    let prefix = "leveret-sim: waiting for: gdb-multiarch ";
    let invitation = lines.find_map(|line| Some(line.strip_prefix(prefix)?.to_owned()));
    let arguments = shell_words::split(&invitation.unwrap()).unwrap();
    let ran = gdb(&ACCIDENTS, commands, &arguments);
    messages.read_to_end(&mut Vec::new()).unwrap();
    (ran, model.wait().unwrap().code())
}

#[test]
fn gdb_breaks_on_a_worker_steps_and_lists_threads() {
    let commands = [
        "break fixture_accidents::fill_level",
        "continue",
        "print count",
        "backtrace",
        "info threads",
        "set $before = $pc as u32",
        "stepi",
        "print $pc as u32 - $before",
        "next",
        "thread 1",
        "backtrace",
        "continue",
    ];
    let (ran, status) = debug("--base 0x7A3000", &commands);
    ran.prints("hit Breakpoint 1, fixture_accidents::fill_level (count=3)")
        .prints(&place_of("On a worker"))
        .prints("'leveret blocking")
        .prints("thread 1 'main'")
        .prints("$2 = 4")
        .prints("run_as_main_thread")
        .prints("exited normally");
    assert_eq!(status, Some(0));
}

#[test]
fn gdb_stops_at_a_fault_and_at_a_deadlock() {
    let (ran, status) = debug("-- thread", &["continue", "backtrace", "detach"]);
    ran.prints("SIGSEGV").prints(&place_of("Digs"));
    assert_eq!(status, Some(70));

    let (ran, status) = debug("-- deadlock", &["continue", "info threads", "continue"]);
    ran.prints("SIGABRT").prints("thread 1 'main'");
    assert_eq!(status, Some(71));
}

#[test]
fn a_breakpoint_in_a_desktop_test_is_hit_and_its_verdict_stands() {
    let built = TESTED.cargo("test --no-run --test fixture_suite --message-format json");
    let messages = built.succeeds().stdout;
    let executable = messages.lines().find_map(|line| {
        let message: Value = serde_json::from_str(line).ok()?;
        Some(message["executable"].as_str()?.to_owned())
    });
    let commands = [
        "rbreak ^leveret::time::sleep::sleep",
        "run good_an_hour",
        "delete",
        "continue",
    ];
    gdb(&TESTED, &commands, &[executable.unwrap()])
        .prints("\"horizon-1\" hit Breakpoint")
        .prints("test result: ok. 1 passed");
}
