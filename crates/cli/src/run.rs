//! `cargo leveret run`.

use std::io;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, bail};
use cargo_metadata::TargetKind;

use crate::args::RunArgs;
use crate::backtrace::Decoding;
use crate::build::{self, Program, Selection};
use crate::compile::Purpose;
use crate::console::Console;
use crate::model::{Model, SEED_VARIABLE};
use crate::project::Project;

pub fn command(args: &RunArgs) -> Result<ExitCode> {
    let project = Project::find(&args.package)?;
    let selection = match Selection::named(&args.program) {
        Some(named) => named,
        None => default_program(&project)?,
    };
    let purpose = match args.model.gdb {
        Some(_) => Purpose::Debugging,
        None => Purpose::Programs,
    };
    let program = build::program(&project, selection, purpose)?;

    if let Some(address) = &args.console {
        let console = Console::find(address.as_ref())?;
        let printout = console.start(&program.packed, &args.arguments)?;
        let status = printout.copy_to(&mut Decoding::new(io::stdout(), &program.elf))?;
        let cut_off = "the connection ended before the program did; \
                       check whether the console has crashed or gone to sleep";
        return Ok(status.context(cut_off)?.into());
    }

    let mut command = match &args.runner {
        Some(runner) => runner.command(&program.packed),
        None => on_model(&Model::find(&project)?, &program, args),
    };
    if let Some(seed) = args.seed {
        command.env(SEED_VARIABLE, seed.to_string());
    }

    let name = command.get_program().display().to_string();
    let status = command.status();
    pass_on(
        status.with_context(|| format!("cannot start `{name}`"))?,
        &name,
    )
}

fn on_model(model: &Model, program: &Program, args: &RunArgs) -> Command {
    let options = &args.model;
    let mut command = model.command(program, options.max_instructions);
    for (name, value) in [
        ("--base", &options.base),
        ("--screenshot", &options.screenshot),
        ("--screenshot-at", &options.screenshot_at),
        ("--wav", &options.wav),
        ("--input", &options.input),
        ("--record", &options.record),
        ("--trace", &options.trace),
    ] {
        if let Some(value) = value {
            command.arg(name).arg(value);
        }
    }
    if let Some(port) = options.gdb {
        command.arg("--gdb").args(port.map(|port| port.to_string()));
    }
    for (name, is_given) in [
        ("--profile", options.profile),
        ("--window", options.window),
        ("--no-window", options.no_window),
    ] {
        command.args(is_given.then_some(name));
    }
    if !args.arguments.is_empty() {
        command.arg("--").args(&args.arguments);
    }
    command
}

fn default_program(project: &Project) -> Result<Selection<'_>> {
    if let Some(name) = &project.package.default_run {
        return Ok(Selection::Binary(name));
    }
    match project.target_names(&TargetKind::Bin)[..] {
        // Building these is what reports that there are none, and lists the examples.
        [] => Ok(Selection::Binaries),
        [only] => Ok(Selection::Binary(only)),
        ref several => bail!(
            "package `{}` has several binaries; choose one with `--bin NAME`: {}",
            project.package.name,
            several.join(", ")
        ),
    }
}

fn pass_on(status: ExitStatus, name: &str) -> Result<ExitCode> {
    match status.code().map(u8::try_from) {
        Some(Ok(code)) => Ok(code.into()),
        _ => bail!("`{name}` ended with {status}"),
    }
}
