//! The `--runner` option: any program that takes a `.3dsx` as its last argument.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

#[derive(Clone)]
pub struct Runner {
    program: PathBuf,
    arguments: Vec<String>,
}

impl Runner {
    pub fn command(&self, packed: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(packed);
        command
    }
}

impl FromStr for Runner {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The path of a program, typed without inner quotes around its spaces.
        let whole = expand_home(text);
        if whole.components().count() > 1 && whole.is_file() {
            return Ok(Self {
                program: whole,
                arguments: Vec::new(),
            });
        }
        let words = shell_words::split(text)?;
        let (program, arguments) = words.split_first().context("the command is empty")?;
        Ok(Self {
            program: expand_home(program),
            arguments: arguments.to_vec(),
        })
    }
}

/// The quotes around a command keep the shell from doing this.
fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
