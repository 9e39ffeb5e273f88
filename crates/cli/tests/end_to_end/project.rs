//! A user's project, in a folder whose name has a space.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::ran::{Ran, run};

pub fn repository() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).unwrap()
}

/// The workspace's own, shared by every project, so that `core` and the model are built once.
fn target_dir() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// A file that `cargo leveret` wrote.
pub fn output(name: &str) -> PathBuf {
    target_dir().join("3dsx").join(name)
}

/// The ARM model, which is built beside the tool.
pub fn arm_model() -> PathBuf {
    let name = format!("leveret-sim-arm{}", std::env::consts::EXE_SUFFIX);
    Path::new(env!("CARGO_BIN_EXE_cargo-leveret")).with_file_name(name)
}

/// `cargo leveret WORDS` in `dir`, called as Cargo calls an installed subcommand.
pub fn leveret_in(dir: &Path, words: &str) -> Command {
    let mut command = command_in(dir, env!("CARGO_BIN_EXE_cargo-leveret"));
    command.arg("leveret");
    command.args(shell_words::split(words).unwrap());
    command
}

/// `cargo leveret WORDS` on the repository's examples. With every feature, so that those with
/// `required-features` are there, and so that all tests share one build of each.
pub fn leveret_on_examples(words: &str) -> Command {
    let (subcommand, options) = words.split_once(' ').unwrap();
    leveret_in(
        repository(),
        &format!("{subcommand} --features http-example,player-example {options}"),
    )
}

pub fn command_in(dir: &Path, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(dir)
        .env("CARGO_TARGET_DIR", target_dir())
        .env("CARGO_TERM_COLOR", "never")
        // Nothing here is debugged, and little is built twice.
        .env("CARGO_PROFILE_DEV_DEBUG", "0")
        .env("CARGO_INCREMENTAL", "0")
        .env("LEVERET_WINDOW", "0")
        // The template's profile would have every dependency built once more.
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
        .env_remove("LEVERET_SEED")
        .env_remove("LEVERET_SEEDS");
    command
}

pub struct Project {
    dir: PathBuf,
}

impl Project {
    /// No two tests may use the same `name`, since they share the target directory.
    pub fn new(name: &str) -> Self {
        // Not a temporary folder, since a project that tests share is never dropped.
        let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("my {name}"));
        if dir.exists() {
            fs::remove_dir_all(&dir).unwrap();
        }
        let project = Self { dir };
        let leveret = repository().to_str().unwrap();
        project.write(
            "Cargo.toml",
            format!(
                "[workspace]\n\
                 [package]\nname = {name:?}\nedition = \"2024\"\n\
                 [dependencies]\nleveret.path = {leveret:?}\n"
            ),
        );
        project.use_the_workspaces_versions();
        project
    }

    pub fn at(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// Spares a look at the registry, and lets projects share the builds of their dependencies.
    pub fn use_the_workspaces_versions(&self) {
        fs::copy(repository().join("Cargo.lock"), self.dir.join("Cargo.lock")).unwrap();
    }

    /// A project whose one binary is `source`.
    pub fn program(name: &str, source: &str) -> Self {
        let project = Self::new(name);
        project.write("src/main.rs", source);
        project
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Appends to the manifest, whose last table is `[dependencies]`.
    pub fn extend_manifest(&self, lines: &str) {
        let manifest = fs::read_to_string(self.path().join("Cargo.toml")).unwrap();
        self.write("Cargo.toml", format!("{manifest}{lines}\n"));
    }

    /// Writes a shell script that stands in for some tool.
    #[cfg(unix)]
    pub fn script(&self, file: &str, body: &str) -> PathBuf {
        // Copied by another process: a file that this one has open for writing cannot be run,
        // and a test on another thread may fork while it is.
        let source = self.write(&format!("{file}.sh"), format!("#!/bin/sh\n{body}\n"));
        let path = self.path().join(file);
        run(Command::new("install").arg(source).arg(&path)).succeeds();
        path
    }

    pub fn command(&self, words: &str) -> Command {
        leveret_in(self.path(), words)
    }

    pub fn leveret(&self, words: &str) -> Ran {
        run(&mut self.command(words))
    }

    pub fn cargo_command(&self, words: &str) -> Command {
        let mut command = command_in(self.path(), env!("CARGO"));
        command.args(words.split(' '));
        command
    }

    pub fn cargo(&self, words: &str) -> Ran {
        run(&mut self.cargo_command(words))
    }
}
