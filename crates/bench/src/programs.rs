//! Builds and runs the programs, through `cargo leveret` as a user would.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use leveret_elf::{Elf, stack_records};

use crate::results::{Results, Side};

pub const CALIBRATION_VARIABLE: &str = "LEVERET_CALIBRATION";
const PACKAGE: [&str; 2] = ["--package", "leveret-bench-programs"];
const TLS_PACKAGE: [&str; 2] = ["--package", "leveret-tls-bench"];

/// The programs that print results.
const MEASURING: &[&str] = &[
    "primitives",
    "embassy",
    "files",
    "network",
    "screens",
    "sound",
];

pub struct Programs {
    folder: PathBuf,
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// `cargo leveret`, or the build of it that `LEVERET_CLI` names.
fn cli() -> Command {
    let mut command = Command::new(env::var_os("LEVERET_CLI").unwrap_or(env!("CARGO").into()));
    command.arg("leveret").current_dir(workspace());
    command.env("LEVERET_SEED", "0").env("LEVERET_TEST", "1");
    command
}

/// Runs `command`, and gives what it printed. Its messages are shown only if it fails.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{printed}{messages}"
    );
    Ok(printed)
}

impl Programs {
    pub fn build() -> Result<Self> {
        eprintln!("Building the programs; the first time takes some minutes");
        output_of(cli().arg("build").args(PACKAGE))?;
        let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
        let folder = workspace().join(target).join("3dsx");
        Ok(Self { folder })
    }

    pub fn measure(&self, calibration: Option<&Path>, has_tls: bool) -> Result<Results> {
        let mut results = Results::default();
        let own = MEASURING.iter().map(|&program| (program, PACKAGE));
        for (program, package) in own.chain(has_tls.then_some(("tls", TLS_PACKAGE))) {
            eprintln!("Running {program} on the ARM model");
            let mut command = cli();
            command.envs(calibration.map(|path| (CALIBRATION_VARIABLE, path)));
            let printed = output_of(command.args(["run", "--bin", program]).args(package))?;
            results.add_printed(&printed)?;
        }

        results.add("default_stacks", Side::Leveret, self.stack_bytes("stacks")?);
        let bare = self.size_without_menu_entry("hello_bare")?;
        results.add("hello_size", Side::Leveret, bare);
        let default = self.size_without_menu_entry("hello_default")?;
        results.add("hello_size_default", Side::Leveret, default);
        results.add("hello_size", Side::Baseline, default);
        Ok(results)
    }

    /// The RAM of all the stacks that are linked.
    fn stack_bytes(&self, program: &str) -> Result<f64> {
        let elf = Elf::open(&self.folder.join(format!("{program}.elf")))?;
        let stacks = stack_records(&elf.parsed());
        let total: u32 = stacks.iter().map(|stack| stack.bytes).sum();
        ensure!(total > 0, "`{program}` has no record of a stack");
        Ok(total.into())
    }

    fn size_without_menu_entry(&self, program: &str) -> Result<f64> {
        let elf = self.folder.join(format!("{program}.elf"));
        let packed = elf.with_extension("plain.3dsx");
        output_of(cli().arg("pack").arg(elf).arg("-o").arg(&packed))?;
        Ok(fs::metadata(packed)?.len() as f64)
    }
}
