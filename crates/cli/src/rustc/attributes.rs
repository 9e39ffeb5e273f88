//! Gives functions the attributes that rustc has no way to set.
//!
//! LLVM can add them to functions that are listed by name, so a first run of rustc finds the names.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::seldom_run::Rules;
use super::{Invocation, functions};

/// The VFP flushes subnormal floats to zero. Unless it is told so, LLVM concludes from `x == 0.0`
/// that the bits of `x` are zeros, and may remove a bounds check.
const FLUSHES_SUBNORMALS: &str = "denormal-fp-math=preserve-sign";
/// LLVM complains of each listed function that the unit at hand lacks.
const ONE_UNIT: &str = "-Ccodegen-units=1";

impl Invocation {
    pub(super) fn with_attributes(&self) -> Result<Command> {
        let (code, list) = (self.output_path("ll")?, self.output_path("csv")?);
        let mut first_run = Command::new(&self.rustc);
        let is_emit = |word: &str| word.starts_with("--emit=");
        let arguments = self.arguments.iter();
        first_run
            .args(arguments.filter(|word| !word.to_str().is_some_and(is_emit)))
            .args(["--emit=llvm-ir", ONE_UNIT, "-Cdebuginfo=0"])
            .args(["-Cno-prepopulate-passes", "-Clto=off"])
            .stdout(Stdio::null())
            .stderr(Stdio::null());

        // If it fails, the second run shows why. Without the list, that one cannot succeed.
        if first_run.status().context("cannot run rustc")?.success() {
            let listed = self
                .list_attributes(&code, &list)
                .and_then(|()| Ok(fs::remove_file(&code)?));
            listed.with_context(|| format!("cannot list the functions of {}", code.display()))?;
        } else if list.exists() {
            fs::remove_file(&list)?;
        }

        // rustc splits the value of `-Cllvm-args` at spaces, which a path may hold.
        let mut rustc = self.command();
        rustc.arg(ONE_UNIT).stdin(Stdio::null());
        match File::open(&list) {
            Ok(list) => rustc.stdin(list).arg("-Cllvm-args=-forceattrs-csv-path=-"),
            Err(_) => rustc.arg("-Cllvm-args=-forceattrs-csv-path=no-list-of-functions"),
        };
        Ok(rustc)
    }

    fn list_attributes(&self, code: &Path, list: &Path) -> Result<()> {
        let functions = functions::read(BufReader::new(File::open(code)?))?;
        let mut list = BufWriter::new(File::create(list)?);
        for function in &functions {
            writeln!(list, "{},{FLUSHES_SUBNORMALS}", function.symbol)?;
        }
        let rules = Rules::from_environment()?;
        let seldom_run = match self.has("--crate-name", "leveret") {
            true => rules.in_runtime(&functions),
            false => rules.in_other_crate(&functions),
        };
        for symbol in seldom_run {
            writeln!(list, "{symbol},optsize\n{symbol},minsize")?;
        }
        Ok(list.flush()?)
    }
}
