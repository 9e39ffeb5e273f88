//! Runs a test where a debugger can see it, which is not in a child process.
//!
//! A child still gives the verdict. Coverage tools look like debuggers, and run many tests.

use dbg_breakpoint::{DebuggerPresence, is_debugger_present};

use crate::config::Config;
use crate::native;
use crate::stop::warn;

pub(super) fn run_here_if_watched(test: &str, body: impl FnOnce() + Send + 'static) {
    if !matches!(is_debugger_present(), Some(DebuggerPresence::Detected)) {
        return;
    }
    // The child reports a setting that makes no sense.
    let Ok(config) = Config::for_test() else {
        return;
    };
    let Some(ended) = native::keep_process_alive() else {
        return warn(&format!(
            "{test} runs outside the debugger, since a process has one run: debug one test at a time"
        ));
    };
    native::start(config, None, body);
    let _ = ended.recv();
}
