//! One more run of the test binary, for one test and one seed.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use crate::config::{SEED_VARIABLE, TEST_VARIABLE};

/// Tells the child which call of which test to run.
pub(super) const CALL_VARIABLE: &str = "LEVERET_TEST_CALL";

/// A harness that finds no such test exits with 0, so the child has to show that it got here.
const START_MARKER: &str = "\nleveret-sim: the test starts here\n";

/// Of a longer output, this much is kept from each end.
const KEPT_BYTES: usize = 4 << 20;

pub(super) enum Ending {
    Exited(ExitStatus),
    NeverStarted,
    Killed { after: Duration },
}

pub(super) fn announce_start() {
    let mut stdout = io::stdout();
    // If this fails, the parent reports that the test never started.
    let _ = stdout.write_all(START_MARKER.as_bytes());
    let _ = stdout.flush();
}

/// Also gives what the program wrote to stdout and stderr, in order.
pub(super) fn run(
    test: &str,
    call: &str,
    seed: u64,
    limit: Duration,
) -> io::Result<(Ending, String)> {
    let (reader, writer) = io::pipe()?;
    let mut child = Command::new(env::current_exe()?)
        .args([test, "--exact", "--include-ignored", "--nocapture"])
        .env(CALL_VARIABLE, call)
        .env(SEED_VARIABLE, seed.to_string())
        .env(TEST_VARIABLE, "1")
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(collect(reader)));
    let in_time = receiver.recv_timeout(limit).ok();
    let timed_out = in_time.is_none();
    if timed_out {
        child.kill()?;
    }
    let status = child.wait()?;
    // Bounded, in case a process that the test started still holds the pipe.
    let output = in_time.or_else(|| receiver.recv_timeout(Duration::from_secs(5)).ok());
    let output = output.transpose()?.unwrap_or_default();
    let output = String::from_utf8_lossy(&output);

    let own_output = output.split_once(START_MARKER).map(|(_, rest)| rest);
    let ending = match own_output {
        _ if timed_out => Ending::Killed { after: limit },
        Some(_) => Ending::Exited(status),
        None => Ending::NeverStarted,
    };
    Ok((ending, own_output.unwrap_or(&output).to_owned()))
}

/// Reads to the end, but does not let a program that prints for ever fill the memory.
fn collect(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut output = Vec::new();
    while (&mut reader)
        .take(KEPT_BYTES as u64)
        .read_to_end(&mut output)?
        > 0
    {
        if output.len() > 2 * KEPT_BYTES {
            let middle = KEPT_BYTES..output.len() - KEPT_BYTES;
            output.splice(middle, *b"\n[output left out]\n");
        }
    }
    Ok(output)
}
