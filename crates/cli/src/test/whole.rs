//! Runs each suite whole, where there is no exit status and only its last line gives a verdict.

use std::time::Duration;

use anyhow::Result;

use super::suites::Suite;
use crate::output;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub enum Verdict {
    Passed,
    /// With the cause.
    Failed(String),
}

impl Verdict {
    /// An emulator may put a prefix of its own before a line.
    pub fn in_line(line: &str) -> Option<Self> {
        if line.contains("test result: FAILED.") {
            return Some(Self::Failed("a test failed".to_owned()));
        }
        line.contains("test result: ok.").then_some(Self::Passed)
    }
}

/// Returns whether every suite passed.
pub fn run(suites: &[Suite], run_one: impl Fn(&Suite) -> Result<Verdict>) -> Result<bool> {
    let mut failures = Vec::new();
    for suite in suites {
        output::status("Running", &suite.source);
        if let Verdict::Failed(cause) = run_one(suite)? {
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
        "test result: {word}. {passed} passed; {} failed, counting files",
        failures.len()
    );
    Ok(failures.is_empty())
}
