//! Builds a package's test targets as `.3dsx` files.

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Target, TargetKind};
use leveret_elf::{Note, Parsed, Setting, notes, stack_records};
use object::{Object, ObjectSymbol};

use crate::args::TestArgs;
use crate::build::Program;
use crate::compile::{self, Linked, Purpose};
use crate::output;
use crate::project::Project;
use crate::rustc::Placeholder;
use crate::stacks::Stacks;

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
    let chosen = chosen_target(project, args)?;
    cargo.args(chosen.as_deref().unwrap_or(&["--tests"]));
    // Their `main!` sets the stack of every test.
    if args.bin.is_none() && !project.target_names(&TargetKind::Bin).is_empty() {
        cargo.arg("--bins");
    }

    let mut executables = compile::run(cargo)?;
    executables.retain(|linked| linked.is_test);
    let mut programs_stack = None;
    for linked in executables.iter().filter(|linked| linked.target.is_bin()) {
        programs_stack = programs_stack.max(main_stack_in(&linked.read()?));
    }
    let is_chosen = |linked: &&Linked| {
        let (_, selector) = identify(&linked.target);
        chosen.as_ref().is_none_or(|chosen| selector == *chosen)
    };
    let assets = project.assets()?;
    let dir = project.output_dir.join("tests");
    let mut suites = Vec::new();
    for linked in executables.iter().filter(is_chosen) {
        let source = source_of(project, &linked.target);
        let mut elf = linked.read()?;
        if let Some(reason) = reason_to_skip(&elf)? {
            ensure!(chosen.is_none(), "cannot test {source}: {reason}");
            output::status("Skipping", format_args!("{source}: {reason}"));
            continue;
        }
        let checked = Stacks::of(&linked.open()?).refuse_jumps();
        checked.with_context(|| format!("the tests of {source} would overflow a stack"))?;
        if let Some(bytes) = main_stack_in(&elf).or(programs_stack) {
            set_main_stack(&mut elf, bytes)?;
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

/// What the `main!` in a test target asks for, if it has one.
fn main_stack_in(elf: &[u8]) -> Option<u32> {
    let notes = notes(&Parsed::parse(elf).ok()?);
    notes.into_iter().find_map(|note| match note {
        Note::MainStack { bytes } => Some(bytes & !7),
        _ => None,
    })
}

fn set_main_stack(elf: &mut [u8], bytes: u32) -> Result<()> {
    for record in stack_records(&Parsed::parse(&*elf)?) {
        if record.setting == Setting::MAIN {
            elf[record.offset_of_size..][..4].copy_from_slice(&bytes.to_le_bytes());
        }
    }
    Ok(())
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
    let elf = Parsed::parse(elf).context("cannot read a linked test")?;
    let address_of = |name| {
        let symbol = elf.symbol_by_name(name);
        let symbol = symbol.with_context(|| format!("the linker script defines no `{name}`"));
        symbol.map(|symbol| symbol.address())
    };
    let is_empty = address_of("__leveret_tests_start")? == address_of("__leveret_tests_end")?;
    Ok(is_empty.then(|| Placeholder::NoTests.reason()))
}
