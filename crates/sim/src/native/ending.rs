//! Ending the host process, from any of its threads.

use std::sync::OnceLock;
#[cfg(unix)]
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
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

#[cfg(unix)]
static IS_HOST_EXITING: AtomicBool = AtomicBool::new(false);

/// Tells the model that the program is in `process::exit`, where a second caller would wait for ever.
#[cfg(unix)]
pub fn note_host_exit() {
    IS_HOST_EXITING.store(true, Relaxed);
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
    #[cfg(unix)]
    if IS_HOST_EXITING.load(Relaxed) {
        // SAFETY: it touches no memory.
        unsafe { libc::_exit(status) }
    }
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
