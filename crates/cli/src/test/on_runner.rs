//! Runs each suite whole on an emulator, which takes no arguments and gives no exit status.

use std::time::Duration;

use anyhow::Result;

use super::suites::Suite;
use super::watch::{Ending, Watched};
use crate::model::SEED_VARIABLE;
use crate::output;
use crate::runner::Runner;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// An emulator may keep its window open after the program has ended.
const TIME_TO_CLOSE: Duration = Duration::from_secs(3);

/// Returns whether every suite passed.
pub fn run(
    runner: &Runner,
    suites: &[Suite],
    seed: Option<u64>,
    timeout: Option<Duration>,
) -> Result<bool> {
    let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT);
    let mut failures = Vec::new();
    for suite in suites {
        output::status("Running", &suite.source);
        let mut command = runner.command(&suite.program.packed);
        if let Some(seed) = seed {
            command.env(SEED_VARIABLE, seed.to_string());
        }
        if let Some(cause) = failure(Watched::start(command, timeout)?, timeout)? {
            failures.push(format!("{}: {cause}", suite.source));
        }
    }

    println!();
    for failure in &failures {
        println!("{failure}");
    }
    let word = if failures.is_empty() { "ok" } else { "FAILED" };
    let passed = suites.len() - failures.len();
    println!(
        "test result: {word}. {passed} files passed; {} failed",
        failures.len()
    );
    Ok(failures.is_empty())
}

fn failure(mut emulator: Watched, timeout: Duration) -> Result<Option<String>> {
    let (mut saw_ok, mut saw_failed) = (false, false);
    while let Some(line) = emulator.next_line() {
        println!("{line}");
        saw_ok |= line.contains("test result: ok.");
        saw_failed |= line.contains("test result: FAILED.");
        if saw_ok || saw_failed {
            emulator.end_within(TIME_TO_CLOSE);
        }
    }
    Ok(match emulator.finish()? {
        _ if saw_failed => Some("a test failed".to_owned()),
        _ if saw_ok => None,
        Ending::TimedOut => Some(format!(
            "the runner printed no `test result:` line in {timeout:?} (--timeout)"
        )),
        Ending::Exited(status) => Some(format!(
            "the runner ended ({status}) without a `test result:` line"
        )),
    })
}
