//! Runs a program with a card of its own: on the desktop, or with `TLS_TESTS_ON=arm` on the ARM model.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::certificates::{ECDSA_CHAIN, RSA_CHAIN};

pub struct Console {
    card: TempDir,
    /// As the variable `TZ` has it.
    pub zone: &'static str,
}

impl Console {
    /// Its card has the roots of both chains in `roots.pem`.
    pub fn new() -> Self {
        let console = Self {
            card: tempfile::tempdir().unwrap(),
            zone: "UTC",
        };
        let roots = [&RSA_CHAIN.root, &ECDSA_CHAIN.root].map(|root| root.text("cert.pem"));
        console.put("roots.pem", roots.concat());
        console
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.card.path().join(name), bytes).unwrap();
    }

    pub fn file(&self, name: &str) -> Vec<u8> {
        fs::read(self.card.path().join(name)).unwrap()
    }

    pub fn count_files(&self) -> usize {
        fs::read_dir(&self.card).unwrap().count()
    }

    /// Runs `programs/probe.rs` as a client of `localhost` that trusts `roots.pem`.
    pub fn probe(&self, port: u16, steps: &[&str]) -> Ran {
        let start = ["localhost", &port.to_string(), "root=roots.pem"];
        self.run("probe", &[&start[..], steps].concat())
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Ran {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        // A program that hangs fails its test.
        let mut command = Command::new("timeout");
        command.arg("100");
        if env::var("TLS_TESTS_ON").as_deref() == Ok("arm") {
            command.arg(env::var_os("LEVERET_SIM_ARM").unwrap());
            command.arg(target.join(format!("3dsx/{program}.3dsx")));
            command.arg("--");
        } else {
            command.arg(target.join("debug/examples").join(program));
        }
        command.args(arguments).stdin(Stdio::null());
        command.env("LEVERET_SDMC", self.card.path());
        command.env("LEVERET_NETWORK", "loopback");
        command.env("TZ", self.zone);
        command
            .env_remove("LEVERET_SEED")
            .env_remove("LEVERET_TEST");
        let output = command.output().unwrap();
        let printed = [output.stdout, output.stderr].concat();
        Ran {
            code: output.status.code(),
            printed: format!("{arguments:?}\n{}", String::from_utf8_lossy(&printed)),
        }
    }
}

pub struct Ran {
    code: Option<i32>,
    /// The arguments on one line, and then the output.
    printed: String,
}

impl Ran {
    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{}", self.printed);
        self
    }

    #[track_caller]
    pub fn fails_with(&self, message: &str) -> &Self {
        assert_eq!(self.code, Some(1), "{}", self.printed);
        self.prints(message)
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        let (_, output) = self.printed.split_once('\n').unwrap();
        assert!(output.contains(text), "no `{text}` in {}", self.printed);
        self
    }
}
