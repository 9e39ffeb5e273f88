//! Runs the binary on a program.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::assembler::Program;

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    /// What each `dump_registers` printed, in a run that must have succeeded.
    #[track_caller]
    pub fn dumps(&self) -> Vec<[u32; 13]> {
        assert_eq!(self.status, 0, "{}", self.stderr);
        let lines = self.stdout.chunks(13 * 4 + 1).map(|line| {
            let (words, _) = line.as_chunks();
            std::array::from_fn(|index| u32::from_le_bytes(words[index]))
        });
        lines.collect()
    }

    #[track_caller]
    pub fn assert_stopped(&self, status: i32, text: &str) {
        assert!(self.stderr.contains(text), "{}", self.stderr);
        assert_eq!(self.status, status, "{}", self.stderr);
    }
}

/// A folder that holds `demo.3dsx`.
pub struct Installed(TempDir);

impl Installed {
    pub fn new(program: &Program) -> Self {
        let installed = Self(TempDir::new().unwrap());
        installed.write("demo.3dsx", &program.to_3dsx());
        installed
    }

    pub fn write(&self, name: &str, contents: &[u8]) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn run(&self, seed: u64, arguments: &[&str]) -> Outcome {
        let output = Command::new(env!("CARGO_BIN_EXE_leveret-sim-arm"))
            .current_dir(&self.0)
            .env("LEVERET_SEED", seed.to_string())
            .env_remove("LEVERET_OLD_3DS")
            .env_remove("LEVERET_LISTING")
            .env_remove("LEVERET_REGION")
            .env("LEVERET_TEST", "1")
            .arg("demo.3dsx")
            .args(arguments)
            .output()
            .unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// Ends the program with status 0 after whatever `body` emits.
pub fn install(body: impl FnOnce(&mut Program)) -> Installed {
    let mut program = Program::default();
    body(&mut program);
    Installed::new(program.exit(0))
}

pub fn run(body: impl FnOnce(&mut Program)) -> Outcome {
    install(body).run(0, &["--max-instructions", "5000000"])
}
