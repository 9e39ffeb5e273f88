//! Stands between Cargo and rustc, for what Cargo has no option for.

mod attributes;
mod functions;
mod seldom_run;
mod test_target;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};

pub use self::seldom_run::{RULES_VARIABLE, read_rules};
pub use self::test_target::Placeholder;
use crate::toolchain::TARGET;

const ACTIVE_VARIABLE: &str = "CARGO_LEVERET_WRAPS_RUSTC";
const FOR_TESTS: &str = "tests";

/// Makes `cargo` compile through this program.
pub fn wrap(cargo: &mut Command, is_for_tests: bool) -> Result<()> {
    let this_program = env::current_exe().context("cannot find the path of cargo-leveret")?;
    let purpose = if is_for_tests { FOR_TESTS } else { "programs" };
    cargo.env("RUSTC_WRAPPER", this_program);
    cargo.env(ACTIVE_VARIABLE, purpose);
    Ok(())
}

/// The call of rustc that Cargo asked for.
pub struct Invocation {
    rustc: OsString,
    arguments: Vec<OsString>,
    is_for_tests: bool,
}

impl Invocation {
    pub fn from_environment() -> Option<Self> {
        let is_for_tests = env::var_os(ACTIVE_VARIABLE)? == FOR_TESTS;
        let mut words = env::args_os().skip(1);
        Some(Self {
            rustc: words.next()?,
            arguments: words.collect(),
            is_for_tests,
        })
    }

    pub fn run(self) -> Result<ExitCode> {
        // Cargo's queries and checks, and the probes of build scripts, make no code.
        let links = |word: &str| word.starts_with("--emit=") && word.contains("link");
        let mut rustc = if !self.is_for_console() || !self.words().any(links) {
            self.command()
        } else if self.is_for_tests && self.is_test() {
            return self.compile_test();
        } else if self.is_for_tests && self.has("--crate-type", "bin") {
            // Cargo builds these for integration tests to start, which those on a console cannot.
            return Ok(ExitCode::SUCCESS);
        } else {
            self.with_attributes()?
        };
        Ok(exit_code(rustc.status().context("cannot run rustc")?))
    }

    fn command(&self) -> Command {
        let mut rustc = Command::new(&self.rustc);
        rustc.args(&self.arguments);
        rustc
    }

    /// With `std`, the target is the path of a file that has its name.
    fn is_for_console(&self) -> bool {
        let mut targets = self.values_of("--target");
        targets.any(|target| {
            Path::new(target)
                .file_stem()
                .is_some_and(|name| name == TARGET)
        })
    }

    /// `--cfg test` is how Cargo marks a target with `harness = false`.
    fn is_test(&self) -> bool {
        self.words().any(|word| word == "--test") || self.has("--cfg", "test")
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().filter_map(|word| word.to_str())
    }

    fn values_of(&self, option: &str) -> impl Iterator<Item = &OsStr> {
        let pairs = self.arguments.array_windows();
        pairs.filter_map(move |[name, value]| (name == option).then_some(value.as_os_str()))
    }

    fn has(&self, option: &str, wanted: &str) -> bool {
        self.values_of(option).any(|value| value == wanted)
    }

    fn output_path(&self, extension: &str) -> Result<PathBuf> {
        let required = |option| {
            let value = self.values_of(option).next();
            value.with_context(|| format!("Cargo gave rustc no {option}"))
        };
        let suffix = self
            .words()
            .find_map(|word| word.strip_prefix("extra-filename="));
        let mut name = required("--crate-name")?.to_owned();
        name.push(suffix.unwrap_or_default());
        let stem = Path::new(required("--out-dir")?).join(name);
        Ok(stem.with_added_extension(extension))
    }
}

fn exit_code(status: ExitStatus) -> ExitCode {
    if status.success() {
        return ExitCode::SUCCESS;
    }
    // A crash prints nothing of its own.
    if status.code().is_none() {
        eprintln!("rustc ended with {status}");
    }
    ExitCode::FAILURE
}
