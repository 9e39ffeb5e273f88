//! Runs Cargo for the console's target, and collects the executables that it links.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufReader, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_config2::{Config, Flags};
use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Message, Target};
use leveret_elf::Elf;

use crate::project::Project;
use crate::toolchain::{self, TARGET};
use crate::{advice, output, rustc};

/// Cargo lets `--config` beat the manifest. The defaults therefore sit in a parent profile,
/// where a user's `[profile.leveret]` beats them.
const PROFILE_SETTINGS: [&str; 7] = [
    r#"profile.leveret.inherits="leveret-defaults""#,
    r#"profile.leveret-defaults.inherits="release""#,
    r#"profile.leveret-defaults.lto="fat""#,
    r#"profile.leveret-defaults.codegen-units=1"#,
    r#"profile.leveret-defaults.panic="abort""#,
    r#"profile.leveret-defaults.debug="limited""#,
    // The packer needs the symbols and relocations, and a `.3dsx` holds neither.
    r#"profile.leveret-defaults.strip="none""#,
];

const SELDOM_RUN: &str = "linker/seldom-run.txt";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Programs,
    /// A program whose variables gdb can show.
    Debugging,
    Checking,
    Tests,
}

/// An executable that Cargo reported.
pub struct Linked {
    pub target: Target,
    pub is_test: bool,
    pub elf: PathBuf,
}

impl Linked {
    pub fn open(&self) -> Result<Elf> {
        Elf::open(&self.elf).with_context(|| format!("cannot read {}", self.elf.display()))
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        fs::read(&self.elf).with_context(|| format!("cannot read {}", self.elf.display()))
    }
}

/// The Cargo command for `project`, short of the options that choose its targets.
pub fn command(project: &Project, purpose: Purpose) -> Result<Command> {
    let config = Config::load().context("cannot read Cargo's configuration")?;
    toolchain::require_rust_src(&config)?;

    let mut flags = rustflags(project, &config)?;
    let mut cargo = toolchain::cargo();
    // Tests have flags of their own, and so a cache of their own. Neither is the desktop's.
    let cache = match purpose {
        Purpose::Programs => {
            cargo.arg("build");
            "cache/build"
        }
        Purpose::Debugging => {
            cargo.arg("build");
            flags.push("-Cdebuginfo=full");
            "cache/debug"
        }
        Purpose::Checking => {
            cargo.arg("check");
            "cache/build"
        }
        Purpose::Tests => {
            cargo.args(["test", "--no-run", "-Zpanic-abort-tests"]);
            flags.push("--cfg=leveret_test");
            "cache/test"
        }
    };
    cargo
        .env(
            rustc::RULES_VARIABLE,
            project.leveret_dir().join(SELDOM_RUN),
        )
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.encode()?)
        .arg("--manifest-path")
        .arg(&project.package.manifest_path)
        .args(["--package", &project.package.id.repr])
        .args(&project.feature_options)
        .arg("--target-dir")
        .arg(project.output_dir.join(cache))
        .args(["--target", TARGET, "--profile", "leveret"])
        .arg("-Zbuild-std=core,alloc")
        .arg("-Zbuild-std-features=compiler-builtins-mem");
    rustc::wrap(&mut cargo, purpose == Purpose::Tests)?;
    for setting in PROFILE_SETTINGS {
        cargo.args(["--config", setting]);
    }
    Ok(cargo)
}

/// The user's flags, from wherever Cargo would have taken them, and then ours.
fn rustflags(project: &Project, config: &Config) -> Result<Flags> {
    let script = cached_linker_script(project)?;
    let mut flags = config
        .rustflags(TARGET)
        .context("cannot read the rustflags in Cargo's configuration")?
        .unwrap_or_default();
    flags.push("-Clinker=rust-lld");
    flags.push("-Clinker-flavor=ld.lld");
    flags.push(format!("-Clink-arg=--script={}", script.display()));
    flags.push("-Clink-arg=--emit-relocs");
    // The usual veneer holds an absolute address that no relocation describes.
    flags.push("-Clink-arg=--pic-veneer");
    flags.push("-Clink-arg=--build-id");
    flags.push("--cfg=leveret_standalone");
    flags.push("-Zemit-stack-sizes");
    // Otherwise a function that never returns does not save its return address.
    flags.push("-Cforce-unwind-tables=yes");
    // LLVM counts a loop's turns by running it, without flushing subnormals even when told to.
    flags.push("-Cllvm-args=-scalar-evolution-max-iterations=0");
    Ok(flags)
}

/// A copy that is named after its contents. Cargo watches the flags but not the script, so it then
/// builds anew when the script changes, and not when only Leveret's folder does. The name covers
/// [`SELDOM_RUN`] too, which Cargo does not watch either.
fn cached_linker_script(project: &Project) -> Result<PathBuf> {
    let script = project.leveret_dir().join("linker/3dsx.ld");
    let text = fs::read(&script)
        .with_context(|| format!("cannot read the linker script {}", script.display()))?;
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    rustc::read_rules(&project.leveret_dir().join(SELDOM_RUN))?.hash(&mut hasher);
    let name = format!("cache/3dsx-{:x}.ld", hasher.finish());
    let copy = project.output_dir.join(name);
    if !copy.is_file() {
        output::replace_file(&copy, &text)?;
    }
    Ok(copy)
}

/// Runs a [`command`], showing the compiler's messages as they come.
pub fn run(mut cargo: Command) -> Result<Vec<Linked>> {
    let on_terminal = io::stderr().is_terminal();
    let (format, erase_progress_bar) = if on_terminal {
        ("json-diagnostic-rendered-ansi", "\r\x1b[K")
    } else {
        ("json", "")
    };
    let mut child = cargo
        .args(["--message-format", format])
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run Cargo")?;
    let messages = BufReader::new(child.stdout.take().context("Cargo has no output")?);

    let mut linked = Vec::new();
    let mut help = None;
    for message in Message::parse_stream(messages) {
        match message.context("cannot read Cargo's output")? {
            Message::CompilerArtifact(artifact) => {
                if let Some(elf) = artifact.executable {
                    linked.push(Linked {
                        target: artifact.target,
                        is_test: artifact.profile.test,
                        elf: elf.into(),
                    });
                }
            }
            Message::CompilerMessage(report) => {
                let diagnostic = &report.message;
                let text = diagnostic.rendered.as_ref().unwrap_or(&diagnostic.message);
                eprint!("{erase_progress_bar}{text}");
                if diagnostic.level == DiagnosticLevel::Error && help.is_none() {
                    help = advice::for_error(&report);
                }
            }
            Message::TextLine(line) => eprintln!("{line}"),
            _ => {}
        }
    }

    if child.wait().context("cannot wait for Cargo")?.success() {
        linked.sort_by(|a, b| a.target.name.cmp(&b.target.name));
        return Ok(linked);
    }
    match help {
        Some(help) => bail!("the build for the console failed\nhelp: {help}"),
        None => bail!("the build for the console failed"),
    }
}
