//! Compiles a test target for the console.
//!
//! Cargo compiles a test target with `--test`, which needs the `test` crate and so `std`. Here it
//! becomes a plain binary with `cfg(test)` and no `main`, and `leveret` supplies the entry point.
//!
//! Whether a target is `no_std` depends on its `cfg_attr`s, so rustc is left to judge: a target
//! that turns out to be for the desktop gets a [`Placeholder`] in place of its executable.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;

use super::{Invocation, exit_code};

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

impl Invocation {
    pub(super) fn compile_test(mut self) -> Result<ExitCode> {
        let executable = self.output_path("elf")?;
        let dependency_list = self.output_path("d")?;
        // An earlier build's list must not stand in for one that rustc fails to write.
        if dependency_list.exists() {
            fs::remove_file(&dependency_list)?;
        }

        self.arguments.retain(|word| word != "--test");
        let as_a_program = ["--cfg=test", "--crate-type=bin", "-Zcrate-attr=no_main"];
        self.arguments.extend(as_a_program.map(Into::into));
        let compiled = self
            .with_attributes()?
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
