//! `cargo leveret check`.

use std::process::ExitCode;

use anyhow::Result;

use crate::args::BuildArgs;
use crate::build::Selection;
use crate::compile::{self, Purpose};
use crate::project::Project;

pub fn command(args: &BuildArgs) -> Result<ExitCode> {
    let project = Project::find(&args.package)?;
    let options = match Selection::chosen(args) {
        Some(selection) => selection.cargo_options(&project)?,
        // Cargo then takes the library too, which may be all that the package has.
        None => Vec::new(),
    };
    let mut cargo = compile::command(&project, Purpose::Checking)?;
    cargo.args(options);
    compile::run(cargo)?;
    project.assets()?;
    Ok(ExitCode::SUCCESS)
}
