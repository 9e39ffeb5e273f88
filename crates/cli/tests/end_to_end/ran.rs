//! A finished command, and assertions that show its output when they fail.

use std::fmt;
use std::process::Command;

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    Ran {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

impl Ran {
    #[track_caller]
    pub fn exits_with(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn prints(self, phrase: &str) -> Self {
        assert!(self.mentions(phrase), "no `{phrase}` in:{self}");
        self
    }

    #[track_caller]
    pub fn omits(self, phrase: &str) -> Self {
        assert!(!self.mentions(phrase), "`{phrase}` in:{self}");
        self
    }

    fn mentions(&self, phrase: &str) -> bool {
        self.stdout.contains(phrase) || self.stderr.contains(phrase)
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { stdout, stderr, .. } = self;
        write!(formatter, "\n-- stdout\n{stdout}\n-- stderr\n{stderr}")
    }
}
