//! Prints the results of tests on the model, in the manner of `cargo test`.

use super::case::{Case, Failure, Outcome};
use super::seeds::Seeds;
use crate::args::TestArgs;

/// A test that hangs while printing would otherwise bury the other failures.
const MOST_LINES_SHOWN: usize = 200;

pub struct Report<'a> {
    args: &'a TestArgs,
    passed: usize,
    skipped: usize,
    failures: Vec<(&'a Case<'a>, Failure)>,
}

impl<'a> Report<'a> {
    pub fn start(args: &'a TestArgs, count: usize, seeds: &Seeds) -> Self {
        let tests = if count == 1 { "test" } else { "tests" };
        let seeds = match (seeds.start(), seeds.end()) {
            (first, last) if first == last => format!("seed {first}"),
            (first, last) => format!("seeds {first} to {last}"),
        };
        println!("\nrunning {count} {tests} on the ARM model, with {seeds}");
        Self {
            args,
            passed: 0,
            skipped: 0,
            failures: Vec::new(),
        }
    }

    pub fn record(&mut self, case: &'a Case<'a>, outcome: Outcome) {
        let word = match outcome {
            Outcome::Passed => {
                self.passed += 1;
                "ok"
            }
            Outcome::Skipped => {
                self.skipped += 1;
                "skipped"
            }
            Outcome::Failed(failure) => {
                self.failures.push((case, failure));
                "FAILED"
            }
        };
        println!("test {} ... {word}", case.name);
    }

    /// Returns whether no test failed.
    pub fn finish(self) -> bool {
        for (case, failure) in &self.failures {
            self.show_failure(case, failure);
        }
        let failed = self.failures.len();
        let word = if failed == 0 { "ok" } else { "FAILED" };
        println!(
            "\ntest result: {word}. {} passed; {failed} failed; {} skipped",
            self.passed, self.skipped
        );
        failed == 0
    }

    fn show_failure(&self, case: &Case, failure: &Failure) {
        let Failure {
            seed,
            cause,
            output,
        } = failure;
        println!(
            "\n---- {} ({}, seed {seed}) ----",
            case.name, case.suite.source
        );
        let left_out = output.lines().count().saturating_sub(MOST_LINES_SHOWN);
        if left_out > 0 {
            println!("({left_out} earlier lines left out)");
        }
        for line in output.lines().skip(left_out) {
            println!("{line}");
        }
        println!("failed: {cause}");
        println!("repeat with: {}", self.repeating_command(case, *seed));
    }

    fn repeating_command(&self, case: &Case, seed: u64) -> String {
        let args = self.args;
        let mut words = Vec::new();
        let mut option = |name: &str, value: Option<String>| {
            if let Some(value) = value {
                words.extend([name.to_owned(), value]);
            }
        };
        let manifest = args.package.manifest_path.as_ref();
        option("--seed", Some(seed.to_string()));
        option(
            "--manifest-path",
            manifest.map(|path| path.display().to_string()),
        );
        option("--package", args.package.package.clone());
        option(
            "--max-instructions",
            args.max_instructions.map(|limit| limit.to_string()),
        );
        option("--timeout", args.timeout.map(|limit| limit.to_string()));
        words.extend(args.package.feature_options());
        words.extend_from_slice(&case.suite.selector);
        format!(
            "cargo leveret test {} --exact {}",
            shell_words::quote(&case.name),
            shell_words::join(words)
        )
    }
}
