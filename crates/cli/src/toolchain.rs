//! The Rust toolchain: its programs, the console's target, and the sources of `core`.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_config2::Config;

use crate::output;

pub const TARGET: &str = "armv6k-nintendo-3ds";

/// The Cargo that started this program, so that `cargo +toolchain leveret` is honoured.
pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Installs `rust-src` if it is missing: Rust ships no compiled `core` for the console.
pub fn require_rust_src(config: &Config) -> Result<()> {
    let sysroot = sysroot(config)?;
    let manifest = sysroot.join("lib/rustlib/src/rust/library/core/Cargo.toml");
    if manifest.is_file() {
        return Ok(());
    }

    output::status("Installing", "rust-src, to build `core` for the console");
    let mut rustup = Command::new("rustup");
    let cause = match rustup.args(["component", "add", "rust-src"]).status() {
        Ok(status) if status.success() => "rustup added it to another toolchain".to_owned(),
        Ok(_) => "rustup could not add it".to_owned(),
        Err(error) => format!("rustup could not be started: {error}"),
    };
    ensure!(
        manifest.is_file(),
        "the toolchain in {} lacks rust-src, and {cause}\n\
         help: run `rustup component add rust-src`; if Rust came from a package manager, \
         install its `rust-src` package of the same version",
        sysroot.display()
    );
    Ok(())
}

fn sysroot(config: &Config) -> Result<PathBuf> {
    let mut rustc = Command::from(config.rustc());
    let printed = rustc
        .args(["--print", "sysroot"])
        .output()
        .context("cannot run rustc")?;
    ensure!(
        printed.status.success(),
        "`rustc --print sysroot` failed: {}",
        String::from_utf8_lossy(&printed.stderr)
    );
    let path = String::from_utf8(printed.stdout).context("the toolchain's path is not UTF-8")?;
    Ok(path.trim_end().into())
}
