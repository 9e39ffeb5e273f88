//! Runs each suite whole on an emulator, and then each test that needs a process of its own.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::case::Case;
use super::suites::Suite;
use super::watch::{Ending, Watched};
use super::whole::{self, DEFAULT_TIMEOUT, Verdict};
use crate::model::{SEED_VARIABLE, TEST_VARIABLE};
use crate::runner::Runner;

/// An emulator may keep its window open after the program has ended.
const TIME_TO_CLOSE: Duration = Duration::from_secs(3);
/// In a file of tests, room for the name of the one test to run follows this.
const MARKER: &[u8] = b"leveret runs this test: ";
const LONGEST_NAME: usize = 255;

struct Emulator<'a> {
    runner: &'a Runner,
    seed: Option<u64>,
    timeout: Duration,
}

/// Returns whether every suite passed.
pub fn run(
    runner: &Runner,
    suites: &[Suite],
    seed: Option<u64>,
    timeout: Option<Duration>,
) -> Result<bool> {
    let emulator = Emulator {
        runner,
        seed,
        timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
    };
    whole::run(suites, |suite| emulator.run_suite(suite))
}

impl Emulator<'_> {
    fn run_suite(&self, suite: &Suite) -> Result<Verdict> {
        let mut left = Vec::new();
        let mut verdict = self.run_file(&suite.program.packed, |line| {
            match line.split_once("to run alone: ") {
                Some((_, entry)) => left.push(Case::parse(suite, entry)),
                None => println!("{line}"),
            }
        })?;
        for case in &left {
            if let Verdict::Failed(cause) = self.run_alone(case)? {
                verdict = Verdict::Failed(format!("{}: {cause}", case.name));
            }
        }
        Ok(verdict)
    }

    fn run_alone(&self, case: &Case) -> Result<Verdict> {
        let copy = case.suite.program.packed.with_extension("alone.3dsx");
        fs::write(&copy, with_test_chosen(case)?)?;
        let mut output = String::new();
        let verdict = self.run_file(&copy, |line| output += &format!("{line}\n"))?;
        fs::remove_file(copy)?;

        let is_skipped = output.contains(&format!("test {} ... skipped", case.name));
        let verdict = match (verdict, &case.fails_with) {
            (verdict, None) => verdict,
            (Verdict::Passed, Some(_)) if is_skipped => Verdict::Passed,
            (Verdict::Passed, Some(_)) => Verdict::Failed("it should have failed".to_owned()),
            (_, Some(text)) if output.contains(text) && output.contains("test result: FAILED.") => {
                Verdict::Passed
            }
            (_, Some(text)) => Verdict::Failed(format!("it did not fail with `{text}`")),
        };
        match verdict {
            Verdict::Passed if is_skipped => println!("test {} ... skipped, alone", case.name),
            Verdict::Passed => println!("test {} ... ok, alone", case.name),
            Verdict::Failed(_) => println!("{output}test {} ... FAILED, alone", case.name),
        }
        Ok(verdict)
    }

    fn run_file(&self, packed: &Path, mut on_line: impl FnMut(&str)) -> Result<Verdict> {
        let mut command = self.runner.command(packed);
        command.env(TEST_VARIABLE, "1");
        if let Some(seed) = self.seed {
            command.env(SEED_VARIABLE, seed.to_string());
        }
        let mut process = Watched::start(command, self.timeout)?;
        let mut verdict = None;
        while let Some(line) = process.next_line() {
            on_line(&line);
            if let Some(latest) = Verdict::in_line(&line)
                && !matches!(verdict, Some(Verdict::Failed(_)))
            {
                verdict = Some(latest);
                process.end_within(TIME_TO_CLOSE);
            }
        }
        let without_verdict = match process.finish()? {
            Ending::TimedOut => format!(
                "the runner printed no `test result:` line in {:?} (--timeout)",
                self.timeout
            ),
            Ending::Exited(status) => {
                format!("the runner ended ({status}) without a `test result:` line")
            }
        };
        Ok(verdict.unwrap_or(Verdict::Failed(without_verdict)))
    }
}

/// The bytes of the suite's `.3dsx`, changed so that it runs only `case`.
fn with_test_chosen(case: &Case) -> Result<Vec<u8>> {
    let name = case.name.as_bytes();
    ensure!(
        name.len() <= LONGEST_NAME,
        "cannot run `{}` alone: its name is longer than {LONGEST_NAME} bytes",
        case.name
    );
    let mut bytes = fs::read(&case.suite.program.packed)?;
    let place = bytes
        .windows(MARKER.len())
        .position(|found| found == MARKER);
    let start = place.context("the file of tests was built with another version of Leveret")?;
    bytes[start + MARKER.len()..][..name.len()].copy_from_slice(name);
    Ok(bytes)
}
