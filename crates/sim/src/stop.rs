//! How a run ends.

use std::io::{self, Write};
use std::process;

/// The end of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The program ended by itself, with this status.
    Exit(u8),
    /// The program called Break, or panicked. Holds the report.
    Break(String),
    /// The program did something forbidden, unconfirmed or not modelled. Holds the report.
    Fault(String),
    /// No thread can ever run again. Holds the report.
    Deadlock(String),
    /// The run could not begin, for the reason held.
    Unusable(String),
}

pub(crate) fn warn(text: &str) {
    // Not `eprintln!`: a test harness would capture the text, and lose it at the exit.
    write_to(io::stderr(), format!("leveret-sim: {text}\n").as_bytes());
}

/// Writes past the stream's lock, which a thread of the program may hold between its turns.
///
/// The program cannot tell whether anyone listens, so a closed stream is not its failure.
#[cfg(unix)]
pub(crate) fn write_to(stream: impl std::os::fd::AsRawFd, bytes: &[u8]) {
    use std::os::fd::FromRawFd;
    // SAFETY: a standard stream stays open, and this never closes it.
    let file = unsafe { std::fs::File::from_raw_fd(stream.as_raw_fd()) };
    let _ = std::mem::ManuallyDrop::new(file).write_all(bytes);
}

#[cfg(not(unix))]
pub(crate) fn write_to(mut stream: impl Write, bytes: &[u8]) {
    let _ = stream.write_all(bytes);
}

impl Stop {
    /// The status of a host process that stands for this outcome.
    pub fn status(&self) -> u8 {
        match self {
            Self::Exit(status) => *status,
            Self::Unusable(_) => 2,
            Self::Fault(_) => 70,
            Self::Deadlock(_) => 71,
            Self::Break(_) => 101,
        }
    }

    /// Writes the report, if there is one, to stderr, and ends the host process with its status.
    pub fn exit(self) -> ! {
        self.print_report();
        process::exit(self.status().into())
    }

    pub(crate) fn print_report(&self) {
        match self {
            Self::Exit(_) => {}
            Self::Unusable(report)
            | Self::Fault(report)
            | Self::Deadlock(report)
            | Self::Break(report) => warn(report),
        }
    }
}
