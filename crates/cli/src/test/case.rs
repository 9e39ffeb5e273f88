//! One test on the ARM model: how a suite lists it, and how a run of it is judged.

use std::num::NonZero;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::suites::Suite;
use super::watch::{Ending, Watched};
use crate::model::{Model, SEED_VARIABLE, TEST_VARIABLE};

/// The exit status of a test that cannot run here.
const SKIPPED: i32 = 77;
/// The model gives a hang the status of any other fault, so only its report tells them apart.
const INSTRUCTION_LIMIT_REPORT: &str = "instructions was reached";

pub struct Case<'a> {
    pub suite: &'a Suite,
    pub name: String,
    /// If set, the test must fail and print this.
    pub fails_with: Option<String>,
}

pub enum Outcome {
    Passed,
    Skipped,
    Failed(Failure),
}

pub struct Failure {
    pub seed: u64,
    pub cause: String,
    pub output: String,
}

/// The model, and the limits that turn a hang into a failure.
pub struct Rig {
    pub model: Model,
    pub max_instructions: NonZero<u64>,
    pub timeout: Duration,
}

impl Rig {
    pub fn list<'a>(&self, suite: &'a Suite) -> Result<Vec<Case<'a>>> {
        // Listing runs no test, so a tight instruction limit is not meant for it.
        let mut command = self.model.command(&suite.program, None);
        command.args(["--", "--list"]);
        let (ending, output) = self.capture(command, 0)?;
        if !matches!(ending, Ending::Exited(status) if status.success()) {
            bail!(
                "cannot list the tests of {}: {}\n{output}",
                suite.source,
                self.describe(&ending)
            );
        }

        let entries = output.lines().filter_map(|line| line.strip_prefix("test "));
        let cases: Vec<Case> = entries.map(|entry| Case::parse(suite, entry)).collect();
        if cases.is_empty() {
            bail!("{} holds tests but lists none:\n{output}", suite.source);
        }
        Ok(cases)
    }

    pub fn run(&self, case: &Case, seed: u64) -> Result<Outcome> {
        let mut command = self
            .model
            .command(&case.suite.program, Some(self.max_instructions));
        command.args(["--", "--exact", &case.name]);
        let (ending, output) = self.capture(command, seed)?;

        let code = match ending {
            Ending::Exited(status) => status.code(),
            Ending::TimedOut => None,
        };
        let cause = match (code, &case.fails_with) {
            (Some(SKIPPED), _) => return Ok(Outcome::Skipped),
            (Some(0), None) => return Ok(Outcome::Passed),
            (Some(0), Some(_)) => "it should have failed, but passed".to_owned(),
            // Even a test that should fail may not do so by hanging.
            _ if output.contains(INSTRUCTION_LIMIT_REPORT) => {
                format!(
                    "still running after {} instructions (--max-instructions)",
                    self.max_instructions
                )
            }
            (Some(_), Some(text)) if output.contains(text) => return Ok(Outcome::Passed),
            (Some(_), Some(text)) => format!("it failed without printing `{text}`"),
            _ => self.describe(&ending),
        };
        Ok(Outcome::Failed(Failure {
            seed,
            cause,
            output,
        }))
    }

    fn capture(&self, mut command: Command, seed: u64) -> Result<(Ending, String)> {
        command.env(SEED_VARIABLE, seed.to_string());
        command.env(TEST_VARIABLE, "1");
        let mut process = Watched::start(command, self.timeout)?;
        let mut output = String::new();
        while let Some(line) = process.next_line() {
            output.push_str(&line);
            output.push('\n');
        }
        Ok((process.finish()?, output))
    }

    fn describe(&self, ending: &Ending) -> String {
        match ending {
            Ending::Exited(status) => status.to_string(),
            Ending::TimedOut => format!("still running after {:?} (--timeout)", self.timeout),
        }
    }
}

impl<'a> Case<'a> {
    /// Reads `NAME` or `NAME fails with TEXT`, where the text may be empty.
    pub fn parse(suite: &'a Suite, entry: &str) -> Self {
        let (name, fails_with) = match entry.split_once(" fails with") {
            Some((name, text)) => (name, Some(text.strip_prefix(' ').unwrap_or(text))),
            None => (entry, None),
        };
        Self {
            suite,
            name: name.to_owned(),
            fails_with: fails_with.map(str::to_owned),
        }
    }
}
