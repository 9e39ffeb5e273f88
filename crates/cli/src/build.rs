//! `cargo leveret build`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::TargetKind;

use crate::args::{BuildArgs, ProgramArgs};
use crate::assets::{Assets, Attachments};
use crate::compile::{self, Linked, Purpose};
use crate::pack::Packed;
use crate::project::Project;
use crate::stacks::Stacks;
use crate::{output, ram};

/// A `.3dsx`, and the ELF that gives names to its addresses.
pub struct Program {
    pub packed: PathBuf,
    pub elf: PathBuf,
}

impl Program {
    /// Packs `elf`, and writes it to `dir` as `STEM.3dsx` and `STEM.elf`.
    pub fn write(elf: &[u8], attachments: &Attachments, dir: &Path, stem: &str) -> Result<Self> {
        let packed = Packed::new(elf, Some(attachments));
        let packed = packed.with_context(|| format!("cannot pack `{stem}`"))?;
        let program = Self {
            packed: dir.join(format!("{stem}.3dsx")),
            elf: dir.join(format!("{stem}.elf")),
        };
        // First the one that is likely to fail, so that the old two still belong together.
        packed.write(&program.packed)?;
        output::replace_file(&program.elf, elf)?;
        Ok(program)
    }
}

/// Which of a package's programs to build.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    Binaries,
    Examples,
    Binary(&'a str),
    Example(&'a str),
}

impl<'a> Selection<'a> {
    pub fn named(args: &'a ProgramArgs) -> Option<Self> {
        let example = args.example.as_deref().map(Self::Example);
        example.or(args.bin.as_deref().map(Self::Binary))
    }

    pub fn chosen(args: &'a BuildArgs) -> Option<Self> {
        Self::named(&args.program).or(args.examples.then_some(Self::Examples))
    }

    /// The options that tell Cargo the same, if the package has such targets.
    pub fn cargo_options(self, project: &Project) -> Result<Vec<&'a str>> {
        let package = &project.package.name;
        let examples = project.target_names(&TargetKind::Example);
        match self {
            Self::Binary(name) => {
                project.require_target(&TargetKind::Bin, name)?;
                Ok(vec!["--bin", name])
            }
            Self::Example(name) => {
                project.require_target(&TargetKind::Example, name)?;
                Ok(vec!["--example", name])
            }
            Self::Examples if examples.is_empty() => bail!("package `{package}` has no examples"),
            Self::Examples => Ok(vec!["--examples"]),
            Self::Binaries if !project.target_names(&TargetKind::Bin).is_empty() => {
                Ok(vec!["--bins"])
            }
            Self::Binaries if examples.is_empty() => {
                bail!("package `{package}` has no binaries and no examples")
            }
            Self::Binaries => bail!(
                "package `{package}` has no binaries; choose an example with `--example NAME`: {}",
                examples.join(", ")
            ),
        }
    }
}

pub fn command(args: &BuildArgs) -> Result<ExitCode> {
    let project = Project::find(&args.package)?;
    let selection = Selection::chosen(args).unwrap_or(Selection::Binaries);
    let executables = link(&project, selection, Purpose::Programs)?;
    let assets = project.assets()?;
    for linked in &executables {
        let elf = linked.open()?;
        let stacks = Stacks::of(&elf);
        write(&project, &assets, linked, &stacks)?;
        ram::report(&elf);
        stacks.report();
    }
    Ok(ExitCode::SUCCESS)
}

/// Builds and packs the one program that is selected.
pub fn program(project: &Project, selection: Selection, purpose: Purpose) -> Result<Program> {
    let linked = link(project, selection, purpose)?.remove(0);
    let elf = linked.open()?;
    write(project, &project.assets()?, &linked, &Stacks::of(&elf))
}

/// Builds the selected programs, of which there is at least one.
fn link(project: &Project, selection: Selection, purpose: Purpose) -> Result<Vec<Linked>> {
    let options = selection.cargo_options(project)?;
    let mut cargo = compile::command(project, purpose)?;
    cargo.args(options);
    let linked = compile::run(cargo)?;
    ensure!(
        !linked.is_empty(),
        "no program was built; turn on the targets' `required-features` with `--features`"
    );
    Ok(linked)
}

fn write(project: &Project, assets: &Assets, linked: &Linked, stacks: &Stacks) -> Result<Program> {
    let name = &linked.target.name;
    let checked = stacks
        .refuse_overflows()
        .and_then(|()| stacks.refuse_jumps());
    checked.with_context(|| format!("`{name}` would overflow a stack"))?;
    // Under the package's title, its examples would all look alike in the menu.
    let attachments = if linked.target.is_example() {
        assets.titled(name)
    } else {
        assets.for_main_program(name)
    };
    Program::write(&linked.read()?, &attachments, &project.output_dir, name)
}
