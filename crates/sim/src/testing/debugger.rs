//! Runs a test where a debugger can see it, which is not in a child process.
//!
//! A child still gives the verdict. Coverage tools look like debuggers, and run many tests.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};
use std::thread;

use dbg_breakpoint::{DebuggerPresence, is_debugger_present};

use crate::config::Config;
use crate::native;
use crate::stop::warn;

/// Tells the test's own thread that the run in this process is over.
static ENDED: OnceLock<Sender<()>> = OnceLock::new();

pub(super) fn run_here_if_watched(test: &str, body: impl FnOnce() + Send + 'static) {
    if !matches!(is_debugger_present(), Some(DebuggerPresence::Detected)) {
        return;
    }
    // The child reports a setting that makes no sense.
    let Ok(config) = Config::for_test() else {
        return;
    };
    let (sender, ended) = mpsc::channel();
    if ENDED.set(sender).is_err() {
        return warn(&format!(
            "{test} runs outside the debugger, since a process has one run: debug one test at a time"
        ));
    }
    native::start(config, body);
    let _ = ended.recv();
}

/// At the end of a run that must leave the process to the test harness, it never returns.
pub(crate) fn stay_if_watched() {
    if let Some(ended) = ENDED.get() {
        let _ = ended.send(());
        loop {
            thread::park();
        }
    }
}
