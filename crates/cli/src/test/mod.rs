//! `cargo leveret test`.

mod case;
mod on_console;
mod on_model;
mod on_runner;
mod report;
mod seeds;
mod suites;
mod watch;
mod whole;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use crate::args::TestArgs;
use crate::console::Console;
use crate::project::Project;

pub fn command(args: &TestArgs) -> Result<ExitCode> {
    // Before the build, so that a mistyped variable costs no wait.
    let seeds = seeds::choose(args)?;
    let project = Project::find(&args.package)?;
    let suites = suites::build(&project, args)?;
    if args.no_run {
        return Ok(ExitCode::SUCCESS);
    }

    let timeout = args
        .timeout
        .map(|seconds| Duration::from_secs(seconds.get().into()));
    let passed = if let Some(address) = &args.console {
        on_console::run(&Console::find(address.as_ref())?, &suites, timeout)?
    } else if let Some(runner) = &args.runner {
        on_runner::run(runner, &suites, args.seed, timeout)?
    } else {
        on_model::run(&project, &suites, args, seeds, timeout)?
    };
    Ok(if passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
