//! Runs each suite whole on a console.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::Result;

use super::suites::Suite;
use super::whole::{self, DEFAULT_TIMEOUT, Verdict};
use crate::console::{Console, Printout};

/// Returns whether every suite passed.
pub fn run(console: &Console, suites: &[Suite], timeout: Option<Duration>) -> Result<bool> {
    let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT);
    whole::run(suites, |suite| {
        let printout = console.start(&suite.program.packed, &[])?;
        Ok(judge(printout, timeout))
    })
}

fn judge(printout: Printout, timeout: Duration) -> Verdict {
    for line in printout.lines_within(timeout) {
        let line = match line {
            Ok(line) => line,
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                return Verdict::Failed(format!(
                    "no `test result:` line came in {timeout:?} (--timeout); \
                     check whether the console has crashed or gone to sleep"
                ));
            }
            Err(error) => return Verdict::Failed(format!("the connection was lost: {error}")),
        };
        println!("{line}");
        // A program that has crashed never closes the connection, so there is no waiting for that.
        if let Some(verdict) = Verdict::in_line(&line) {
            return verdict;
        }
    }
    Verdict::Failed("the program ended without a `test result:` line".to_owned())
}
