//! `cargo leveret run`.

use std::process::{ExitCode, ExitStatus};

use anyhow::{Context, Result, bail};
use cargo_metadata::TargetKind;

use crate::args::RunArgs;
use crate::build::{self, Selection};
use crate::model::{Model, SEED_VARIABLE};
use crate::project::Project;

pub fn command(args: &RunArgs) -> Result<ExitCode> {
    let project = Project::find(&args.package)?;
    let selection = match Selection::named(&args.program) {
        Some(named) => named,
        None => default_program(&project)?,
    };
    let program = build::programs(&project, selection)?.remove(0);

    let mut command = if let Some(runner) = &args.runner {
        runner.command(&program.packed)
    } else {
        let mut model = Model::find(&project)?.command(&program, args.max_instructions);
        if let Some(base) = &args.base {
            model.args(["--base", base]);
        }
        if !args.arguments.is_empty() {
            model.arg("--").args(&args.arguments);
        }
        model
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
