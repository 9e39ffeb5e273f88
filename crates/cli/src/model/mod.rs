//! Finds or builds `leveret-sim-arm`, the ARM model. It is GPL, so it is started and never linked.

mod prerequisites;

use std::env;
use std::io::{BufRead, BufReader};
use std::num::NonZero;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::{Message, MetadataCommand};

use crate::build::Program;
use crate::project::Project;
use crate::{output, toolchain};

const NAME: &str = "leveret-sim-arm";
const PATH_VARIABLE: &str = "LEVERET_SIM_ARM";
pub const SEED_VARIABLE: &str = "LEVERET_SEED";
/// Set to 1, it keeps a run off the user's card and network.
pub const TEST_VARIABLE: &str = "LEVERET_TEST";

pub struct Model {
    executable: PathBuf,
}

impl Model {
    pub fn find(project: &Project) -> Result<Self> {
        let named = env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty());
        let checkout = project.leveret_dir();
        let executable = if let Some(path) = named {
            let here = Some(Path::new(&path)).filter(|path| path.is_file());
            match here {
                Some(path) => path::absolute(path)?,
                None => on_path(Path::new(&path)).with_context(|| {
                    format!(
                        "{PATH_VARIABLE} is `{}`, which is not a file",
                        path.display()
                    )
                })?,
            }
        } else if checkout.join("crates/sim-arm/Cargo.toml").is_file() {
            build(project, &checkout)?
        } else {
            on_path(Path::new(NAME)).with_context(|| {
                format!(
                    "the ARM model, `{NAME}`, is not on PATH\n\
                     help: run `cargo install --locked {NAME}`, \
                     set {PATH_VARIABLE} to its path, or use an emulator with `--runner CMD`"
                )
            })?
        };
        Ok(Self { executable })
    }

    pub fn command(&self, program: &Program, max_instructions: Option<NonZero<u64>>) -> Command {
        let mut command = Command::new(&self.executable);
        command.arg(&program.packed).arg("--elf").arg(&program.elf);
        if let Some(limit) = max_instructions {
            command.args(["--max-instructions", &limit.to_string()]);
        }
        command
    }
}

fn on_path(program: &Path) -> Option<PathBuf> {
    let file_name = program.with_added_extension(env::consts::EXE_EXTENSION);
    env::split_paths(&env::var_os("PATH")?)
        .map(|dir| dir.join(&file_name))
        .find(|candidate| candidate.is_file())
}

fn build(project: &Project, checkout: &Path) -> Result<PathBuf> {
    let target_dir = target_dir(project, checkout)?;
    let mut cargo = toolchain::cargo();
    cargo
        // The project's own Cargo configuration may name the console as the default target.
        .current_dir(checkout)
        .args(["build", "--release", "--package", NAME])
        .args(["--message-format", "json-render-diagnostics"])
        .arg("--target-dir")
        .arg(&target_dir);

    let usual_path = target_dir.join("release").join(NAME);
    if usual_path
        .with_extension(env::consts::EXE_EXTENSION)
        .is_file()
    {
        cargo.arg("--quiet");
    } else {
        output::status(
            "Building",
            "the ARM model; the first time takes some minutes",
        );
    }

    // Cargo's messages go to a file, so that its errors can be read without a second thread.
    let mut messages = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    cargo.stdout(messages.reopen()?).stderr(Stdio::piped());
    let mut child = cargo.spawn().context("cannot run Cargo")?;
    let mut log = String::new();
    let errors = BufReader::new(child.stderr.take().context("Cargo has no output")?);
    for line in errors.split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        eprintln!("{line}");
        log.push_str(&line);
    }
    if !child.wait()?.success() {
        match prerequisites::advice(&log) {
            Some(help) => bail!("cannot build the ARM model\nhelp: {help}"),
            None => bail!("cannot build the ARM model"),
        }
    }

    for message in Message::parse_stream(BufReader::new(&mut messages)) {
        if let Message::CompilerArtifact(artifact) = message?
            && let Some(executable) = artifact.executable
        {
            return Ok(executable.into());
        }
    }
    bail!("Cargo built no `{NAME}` in {}", checkout.display())
}

/// One that all projects share: the checkout's own, unless Cargo manages the checkout.
fn target_dir(project: &Project, checkout: &Path) -> Result<PathBuf> {
    if project.leveret.source.is_some() {
        let config = cargo_config2::Config::load()?;
        let home = config.cargo_home();
        let home = home.context("Cargo has no home folder; set CARGO_HOME")?;
        // Cargo names such a checkout after its revision.
        let revision = checkout.file_name().unwrap_or_default().display();
        let version = &project.leveret.version;
        return Ok(home.join(NAME).join(format!("{version}-{revision}")));
    }
    if let Some(dir) = env::var_os("CARGO_TARGET_DIR") {
        return Ok(path::absolute(dir)?);
    }
    let metadata = MetadataCommand::new()
        .current_dir(checkout)
        .no_deps()
        .exec();
    let metadata = metadata.with_context(|| format!("cannot read {}", checkout.display()))?;
    Ok(metadata.target_directory.into())
}
