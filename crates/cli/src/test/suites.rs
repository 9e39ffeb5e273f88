//! Builds a package's test targets as `.3dsx` files.

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Target, TargetKind};
use object::read::elf::ElfFile32;
use object::{LittleEndian, Object, ObjectSymbol};

use super::wrapper::{self, Placeholder};
use crate::args::TestArgs;
use crate::build::Program;
use crate::compile::{self, Purpose};
use crate::output;
use crate::project::Project;

/// One test target that holds tests for the console.
pub struct Suite {
    /// The target's root file, from the package's folder.
    pub source: String,
    /// The options of `cargo leveret test` that select it.
    pub selector: Vec<String>,
    pub program: Program,
}

pub fn build(project: &Project, args: &TestArgs) -> Result<Vec<Suite>> {
    let mut cargo = compile::command(project, Purpose::Tests)?;
    wrapper::install(&mut cargo)?;
    let chosen = chosen_target(project, args)?;
    cargo.args(chosen.as_deref().unwrap_or(&["--tests"]));

    let executables = compile::run(cargo)?;
    let assets = project.assets()?;
    let dir = project.output_dir.join("tests");
    let mut suites = Vec::new();
    for linked in executables.iter().filter(|linked| linked.is_test) {
        let source = source_of(project, &linked.target);
        let elf = linked.read()?;
        if let Some(reason) = reason_to_skip(&elf)? {
            ensure!(chosen.is_none(), "cannot test {source}: {reason}");
            output::status("Skipping", format_args!("{source}: {reason}"));
            continue;
        }
        let (stem, selector) = identify(&linked.target);
        suites.push(Suite {
            program: Program::write(&elf, &assets.titled(&stem), &dir, &stem)?,
            selector,
            source,
        });
    }
    Ok(suites)
}

/// Cargo's options for the one target that the user named, if any.
fn chosen_target<'a>(project: &Project, args: &'a TestArgs) -> Result<Option<Vec<&'a str>>> {
    if let Some(name) = &args.test {
        project.require_target(&TargetKind::Test, name)?;
        return Ok(Some(vec!["--test", name]));
    }
    if let Some(name) = &args.bin {
        project.require_target(&TargetKind::Bin, name)?;
        return Ok(Some(vec!["--bin", name]));
    }
    Ok(args.lib.then(|| vec!["--lib"]))
}

fn source_of(project: &Project, target: &Target) -> String {
    let package_dir = project.package.manifest_path.parent();
    let relative = package_dir.and_then(|dir| target.src_path.strip_prefix(dir).ok());
    relative.unwrap_or(&target.src_path).to_string()
}

/// The target's file stem and [`Suite::selector`]. Targets of different kinds may share a name.
fn identify(target: &Target) -> (String, Vec<String>) {
    let name = &target.name;
    if target.is_test() {
        (name.clone(), vec!["--test".into(), name.clone()])
    } else if target.is_bin() {
        (format!("{name}.bin"), vec!["--bin".into(), name.clone()])
    } else if target.is_example() || target.is_bench() {
        (format!("{name}.{}", target.kind[0]), Vec::new())
    } else {
        (format!("{name}.lib"), vec!["--lib".into()])
    }
}

fn reason_to_skip(elf: &[u8]) -> Result<Option<&'static str>> {
    if let Some(placeholder) = Placeholder::recognise(elf) {
        return Ok(Some(placeholder.reason()));
    }
    let elf = ElfFile32::<LittleEndian>::parse(elf).context("cannot read a linked test")?;
    let address_of = |name| {
        let symbol = elf.symbol_by_name(name);
        let symbol = symbol.with_context(|| format!("the linker script defines no `{name}`"));
        symbol.map(|symbol| symbol.address())
    };
    let is_empty = address_of("__leveret_tests_start")? == address_of("__leveret_tests_end")?;
    Ok(is_empty.then(|| Placeholder::NoTests.reason()))
}
