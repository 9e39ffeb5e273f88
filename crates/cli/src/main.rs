//! `cargo leveret`: builds, packs, runs and tests Leveret programs as `.3dsx` files.

mod advice;
mod args;
mod assets;
mod backtrace;
mod build;
mod check;
mod compile;
mod console;
mod model;
mod new;
mod output;
mod pack;
mod project;
mod ram;
mod run;
mod runner;
mod rustc;
mod stacks;
mod test;
mod toolchain;

use std::process::ExitCode;

use anyhow::Result;

use crate::args::Subcommand;

fn main() -> ExitCode {
    dispatch().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch() -> Result<ExitCode> {
    if let Some(rustc) = rustc::Invocation::from_environment() {
        return rustc.run();
    }
    match args::parse() {
        Subcommand::New(args) => new::command(&args),
        Subcommand::Build(args) => build::command(&args),
        Subcommand::Check(args) => check::command(&args),
        Subcommand::Run(args) => run::command(&args),
        Subcommand::Test(args) => test::command(&args),
        Subcommand::Backtrace(args) => backtrace::command(&args),
        Subcommand::Pack(args) => pack::command(&args),
    }
}
