//! Runs each suite whole on an emulator.

use std::time::Duration;

use anyhow::Result;

use super::suites::Suite;
use super::watch::{Ending, Watched};
use super::whole::{self, DEFAULT_TIMEOUT, Verdict};
use crate::model::{SEED_VARIABLE, TEST_VARIABLE};
use crate::runner::Runner;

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
    whole::run(suites, |suite| {
        let mut command = runner.command(&suite.program.packed);
        command.env(TEST_VARIABLE, "1");
        if let Some(seed) = seed {
            command.env(SEED_VARIABLE, seed.to_string());
        }
        judge(Watched::start(command, timeout)?, timeout)
    })
}

fn judge(mut emulator: Watched, timeout: Duration) -> Result<Verdict> {
    let mut verdict = None;
    while let Some(line) = emulator.next_line() {
        println!("{line}");
        if let Some(latest) = Verdict::in_line(&line)
            && !matches!(verdict, Some(Verdict::Failed(_)))
        {
            verdict = Some(latest);
            emulator.end_within(TIME_TO_CLOSE);
        }
    }
    let without_verdict = match emulator.finish()? {
        Ending::TimedOut => {
            format!("the runner printed no `test result:` line in {timeout:?} (--timeout)")
        }
        Ending::Exited(status) => {
            format!("the runner ended ({status}) without a `test result:` line")
        }
    };
    Ok(verdict.unwrap_or(Verdict::Failed(without_verdict)))
}
