//! Ending the host process, from any of its threads.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{process, thread};

use super::is_model_thread;
use crate::stop::Stop;

static ENDED: OnceLock<Sender<()>> = OnceLock::new();

/// Has the end of the run send a message, and leave the process alive. Only the first call can.
pub(crate) fn keep_process_alive() -> Option<Receiver<()>> {
    let (sender, ended) = mpsc::channel();
    ENDED.set(sender).ok().map(|()| ended)
}

pub(super) fn exit(stop: Stop) -> ! {
    stop.print_report();
    if let Some(ended) = ENDED.get() {
        let _ = ended.send(());
        loop {
            thread::park();
        }
    }
    let status = stop.status().into();
    if !is_model_thread() {
        process::exit(status);
    }
    // The host's `exit` drops its caller's thread-locals, and the program may be in the middle
    // of using those. So a thread that has none calls it.
    let _ = thread::Builder::new()
        .spawn(move || process::exit(status))
        .map(thread::JoinHandle::join);
    process::abort()
}
