//! Runs the body of a `#[test]` on the model.
//!
//! One run of the model is one process, since a program's statics do not reset. So [`run`] starts
//! the test binary again for each seed, and the body runs there.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `LEVERET_SEED` | Run this seed alone |
//! | `LEVERET_SEEDS` | Otherwise run this many seeds, from 0; the default is 1 |
//! | `LEVERET_TIMEOUT` | Kill a run after this many seconds on the wall clock; the default is 60 |

mod child;
mod debugger;

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::time::Duration;
use std::{env, thread};

use self::child::{CALL_VARIABLE, Ending};
use crate::config::{Config, SEED_VARIABLE, number_from_env};
use crate::native;
use crate::stop::Stop;

const SKIPPED: i32 = 77;
const DEFAULT_TIMEOUT_SECONDS: u64 = 60;

/// How a test's program should end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    /// With status 0.
    Success,
    /// With any other status.
    Failure {
        /// Text that its output must contain.
        containing: &'static str,
    },
}

/// Runs `body` under [`native::run`], once for each seed and each time in a new process.
///
/// Call it on the test's own thread. What the test does before the call is repeated in each new
/// process. A program that exits with status 77 counts as skipped. Outside a test harness, as in a
/// doctest, `body` runs in this process and ends it. Under a debugger, the first test also runs in
/// this process, so that its breakpoints are hit.
///
/// # Panics
///
/// Unless each run ends as expected. The message holds the run's output and its seed.
#[track_caller]
pub fn run(expect: Expect, body: impl FnOnce() + Send + 'static) {
    assert!(
        !native::is_model_thread(),
        "a test cannot start the model from inside the model"
    );
    let test = match thread::current().name() {
        Some("main") => {
            let config = Config::for_test().unwrap_or_else(|reason| Stop::Unusable(reason).exit());
            native::run_with(config, body)
        }
        Some(name) => name.to_owned(),
        None => panic!("the model must be started on the test's own thread, which has its name"),
    };
    let call = format!("{test} #{}", count_call());
    match env::var(CALL_VARIABLE) {
        Ok(wanted) if wanted == call => {
            child::announce_start();
            native::run(body)
        }
        // Another call in this test is the one that this process was started for.
        Ok(_) => {}
        Err(_) => {
            debugger::run_here_if_watched(&test, body);
            if let Err(complaint) = supervise(&test, &call, expect) {
                panic!("{complaint}");
            }
        }
    }
}

/// Each test has a thread of its own, so this numbers the calls within a test.
fn count_call() -> u32 {
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    CALLS.set(CALLS.get() + 1);
    CALLS.get()
}

fn seeds() -> Result<RangeInclusive<u64>, String> {
    if let Some(seed) = number_from_env(SEED_VARIABLE)? {
        return Ok(seed..=seed);
    }
    match number_from_env("LEVERET_SEEDS")?.unwrap_or(1) {
        0 => Err("LEVERET_SEEDS is 0, which would test nothing".to_owned()),
        count => Ok(0..=count - 1),
    }
}

fn supervise(test: &str, call: &str, expect: Expect) -> Result<(), String> {
    let seconds = number_from_env("LEVERET_TIMEOUT")?.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    for seed in seeds()? {
        let (ending, output) = child::run(test, call, seed, Duration::from_secs(seconds))
            .map_err(|error| format!("could not run the test binary again: {error}"))?;
        let verdict = judge(ending, &output, expect).map_err(|problem| {
            format!("{problem}\n--- output\n{output}--- {SEED_VARIABLE}={seed} repeats this run")
        })?;
        print!("{output}");
        if verdict == Verdict::Skipped {
            println!("skipped with {SEED_VARIABLE}={seed}");
        }
    }
    Ok(())
}

#[derive(PartialEq, Eq)]
enum Verdict {
    Passed,
    Skipped,
}

fn judge(ending: Ending, output: &str, expect: Expect) -> Result<Verdict, String> {
    let status = match ending {
        Ending::Exited(status) => status,
        Ending::NeverStarted => {
            return Err("the test binary ran again but never reached this call: \
                        it must be made on the test's own thread, and on every run"
                .to_owned());
        }
        Ending::Killed { after } => {
            return Err(format!(
                "the program was killed after {after:?} on the wall clock (LEVERET_TIMEOUT): \
                 it may be looping for ever, or be blocked on something outside the model"
            ));
        }
    };
    match expect {
        _ if status.code() == Some(SKIPPED) => Ok(Verdict::Skipped),
        Expect::Success if status.success() => Ok(Verdict::Passed),
        Expect::Success => Err(format!("the program failed ({status})")),
        Expect::Failure { containing } if status.success() => Err(format!(
            "the program succeeded, and should have failed with {containing:?}"
        )),
        Expect::Failure { containing } if output.contains(containing) => Ok(Verdict::Passed),
        Expect::Failure { containing } => Err(format!(
            "the program failed ({status}), but its output lacks {containing:?}"
        )),
    }
}
