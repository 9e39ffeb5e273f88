//! The target for programs that have `std`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_config2::Config;
use serde_json::Value;

use crate::output;
use crate::project::Project;
use crate::toolchain::TARGET;

/// Writes the compiler's own description of the console, with two changes, and gives its path.
///
/// The file has the target's name, so `[target.armv6k-nintendo-3ds]` tables still apply.
pub fn describe(project: &Project, config: &Config) -> Result<PathBuf> {
    let printed = Command::from(config.rustc())
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["-Zunstable-options", "--print", "target-spec-json"])
        .args(["--target", TARGET])
        .output()
        .context("cannot run rustc")?;
    ensure!(
        printed.status.success(),
        "rustc cannot describe {TARGET}: {}",
        String::from_utf8_lossy(&printed.stderr)
    );
    let mut target: Value = serde_json::from_slice(&printed.stdout)
        .with_context(|| format!("cannot read rustc's description of {TARGET}"))?;
    // The processor has them, and many crates take them for granted.
    target["max-atomic-width"] = 64.into();
    // `thread_local!` then uses keys, which `leveret-std` provides.
    target["has-thread-local"] = false.into();

    let path = project.output_dir.join(format!("cache/{TARGET}.json"));
    let text = serde_json::to_vec_pretty(&target)?;
    // Cargo builds everything anew when the file is touched.
    if std::fs::read(&path).ok().as_ref() != Some(&text) {
        output::replace_file(&path, &text)?;
    }
    Ok(path)
}
