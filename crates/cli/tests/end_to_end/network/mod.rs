//! The network examples on the ARM model, with real clients at 127.0.0.1. `tests/tls.sh` tests `fetch`.

mod echo;
mod http;

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use crate::project::leveret_on_examples;

/// Held until an example has been loaded, since each run packs it anew.
static STARTING: Mutex<()> = Mutex::new(());

fn example(name: &str, card: &Path) -> Command {
    let mut command = leveret_on_examples(&format!("run --example {name} --"));
    command.env("LEVERET_SDMC", card);
    command.env("LEVERET_NETWORK", "loopback");
    command.env_remove("LEVERET_TEST");
    command
}

/// A running example, which is stopped when this is dropped.
struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
    port: u16,
}

impl Server {
    /// Waits for the line that names the port.
    fn start(command: &mut Command) -> Self {
        let _alone = STARTING.lock();
        // In a group of its own, so that the model can be stopped with the tool that started it.
        command.process_group(0).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        let port = line.trim_end_matches(['/', '\n']).rsplit(':').next();
        let mut server = Self {
            child,
            output,
            port: 0,
        };
        server.port = (port.unwrap().parse()).unwrap_or_else(|_| panic!("it printed `{line}`"));
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let kill = format!("kill -KILL -{}", self.child.id());
        Command::new("sh").args(["-c", &kill]).status().unwrap();
        self.child.wait().unwrap();
    }
}

/// Bytes that do not repeat, so that a chunk that is lost, doubled or moved shows.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let step = |state: &u64| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    };
    let states = std::iter::successors(Some(seed), step).skip(2);
    let words = states.map(|state| ((state >> 32) as u32).to_le_bytes());
    let mut bytes = words
        .take(length.div_ceil(4))
        .collect::<Vec<_>>()
        .into_flattened();
    bytes.truncate(length);
    bytes
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let name = |entry: std::fs::DirEntry| entry.file_name().into_string().unwrap();
    let mut names: Vec<_> = entries.map(|entry| name(entry.unwrap())).collect();
    names.sort();
    names
}
