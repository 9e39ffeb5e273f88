//! Stands between Cargo and rustc while tests are built.
//!
//! Cargo compiles a test target with `--test`, which needs the `test` crate and so `std`. Here it
//! becomes a plain binary with `cfg(test)` and no `main`, and `leveret` supplies the entry point.
//!
//! Whether a target is `no_std` depends on its `cfg_attr`s, so rustc is left to judge: a target
//! that turns out to be for the desktop gets a [`Placeholder`] in place of its executable.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;

use crate::toolchain::TARGET;

const ACTIVE_VARIABLE: &str = "CARGO_LEVERET_WRAPS_RUSTC";

/// Makes `cargo` compile the workspace's members through this program.
pub fn install(cargo: &mut Command) -> Result<()> {
    let this_program = env::current_exe().context("cannot find the path of cargo-leveret")?;
    cargo
        .env("RUSTC_WORKSPACE_WRAPPER", this_program)
        .env(ACTIVE_VARIABLE, "1");
    Ok(())
}

/// Why a test target has no executable.
#[derive(Clone, Copy)]
pub enum Placeholder {
    NotNoStd,
    NoTests,
}

impl Placeholder {
    /// Also the contents of the file.
    pub fn reason(self) -> &'static str {
        match self {
            Self::NotNoStd => "desktop-only, since it is not `#![no_std]`",
            Self::NoTests => "it holds no `leveret::tests!`",
        }
    }

    pub fn recognise(file: &[u8]) -> Option<Self> {
        let mut all = [Self::NotNoStd, Self::NoTests].into_iter();
        all.find(|placeholder| placeholder.reason().as_bytes() == file)
    }
}

/// The call of rustc that Cargo asked for.
pub struct Invocation {
    rustc: OsString,
    arguments: Vec<OsString>,
}

impl Invocation {
    pub fn from_environment() -> Option<Self> {
        env::var_os(ACTIVE_VARIABLE)?;
        let mut words = env::args_os().skip(1);
        Some(Self {
            rustc: words.next()?,
            arguments: words.collect(),
        })
    }

    pub fn run(self) -> Result<ExitCode> {
        // Cargo's queries, and the probes of build scripts, name no package or print something.
        let is_query = self.words().any(|word| word.starts_with("--print"));
        if self.has("--target", TARGET) && !is_query {
            // `--cfg test` is how Cargo marks a target with `harness = false`.
            if self.words().any(|word| word == "--test") || self.has("--cfg", "test") {
                return self.compile_test();
            }
            // Cargo builds these for integration tests to start, which those on a console cannot.
            if self.has("--crate-type", "bin") {
                return Ok(ExitCode::SUCCESS);
            }
        }
        let status = Command::new(&self.rustc).args(&self.arguments).status();
        Ok(exit_code(status.context("cannot run rustc")?))
    }

    fn compile_test(&self) -> Result<ExitCode> {
        let executable = self.output_path("elf")?;
        let dependency_list = self.output_path("d")?;
        // An earlier build's list must not stand in for one that rustc fails to write.
        if dependency_list.exists() {
            fs::remove_file(&dependency_list)?;
        }

        let compiled = Command::new(&self.rustc)
            .args(self.arguments.iter().filter(|word| *word != "--test"))
            .args(["--cfg=test", "--crate-type=bin", "-Zcrate-attr=no_main"])
            // `#[test]` functions are dropped, which leaves what they use unused.
            .args(["-Adead_code", "-Aunused_imports", "-Aunused_macros"])
            // The target may say `no_main` itself.
            .arg("-Aunused_attributes")
            .stdout(Stdio::inherit())
            .output()
            .context("cannot run rustc")?;

        let placeholder = if compiled.status.success() {
            None
        } else if lacks_no_std(&compiled.stderr) {
            Some(Placeholder::NotNoStd)
        } else if lacks_tests(&dependency_list) {
            Some(Placeholder::NoTests)
        } else {
            None
        };
        if let Some(placeholder) = placeholder {
            fs::write(&executable, placeholder.reason())
                .with_context(|| format!("cannot write {}", executable.display()))?;
            return Ok(ExitCode::SUCCESS);
        }
        io::stderr().write_all(&compiled.stderr)?;
        Ok(exit_code(compiled.status))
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

/// Whether rustc missed the `std` that it adds by itself, which is at no place in the source.
fn lacks_no_std(rustc_messages: &[u8]) -> bool {
    let lines = rustc_messages.split(|&byte| byte == b'\n');
    let mut diagnostics = lines.filter_map(|line| serde_json::from_slice::<Diagnostic>(line).ok());
    diagnostics.any(|error| {
        let has_place = error
            .spans
            .iter()
            .any(|span| span.byte_start < span.byte_end);
        error.message == "can't find crate for `std`" && !has_place
    })
}

/// Whether it is certain that none of the target's source files calls `tests!`.
fn lacks_tests(dependency_list: &Path) -> bool {
    let Ok(rules) = fs::read_to_string(dependency_list) else {
        return false;
    };
    // The list is a makefile, with an empty rule for each source.
    let mut sources = rules.lines().filter_map(|line| line.strip_suffix(':'));
    sources.all(|escaped| {
        let source = fs::read(escaped.replace("\\ ", " "));
        source.is_ok_and(|bytes| !String::from_utf8_lossy(&bytes).contains("tests!"))
    })
}
