//! Plays the model's sound, on a thread of its own.

#[cfg(target_os = "linux")]
mod alsa;
#[cfg(any(target_os = "macos", windows))]
mod callback;

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use leveret_sim::front_end::Sample;

#[cfg(target_os = "linux")]
use self::alsa::play_to_end;
#[cfg(any(target_os = "macos", windows))]
use self::callback::play_to_end;

/// How much sound is gathered before it starts, so that a late frame leaves no gap.
const LATENCY: Duration = Duration::from_millis(60);
/// In pieces of 5 ms. A device that falls further behind loses sound, and never holds the game up.
const LONGEST_QUEUE: usize = 32;
const TIME_TO_FINISH: Duration = Duration::from_millis(500);

type Pieces = Receiver<Vec<Sample>>;

pub struct Speaker {
    pieces: SyncSender<Vec<Sample>>,
    /// Disconnects when the thread has ended.
    finished: Receiver<()>,
}

impl Speaker {
    pub fn open() -> Self {
        let (pieces, queue) = mpsc::sync_channel(LONGEST_QUEUE);
        let (finishing, finished) = mpsc::channel();
        thread::spawn(move || {
            if let Err(reason) = play_to_end(queue) {
                crate::warn(&format!(
                    "there is no sound device, so the run is silent: {reason}"
                ));
            }
            drop(finishing);
        });
        Self { pieces, finished }
    }

    pub fn play(&self, samples: &[Sample]) {
        let _ = self.pieces.try_send(samples.to_vec());
    }

    /// Lets the last sound be heard.
    pub fn finish(self) {
        drop(self.pieces);
        let _ = self.finished.recv_timeout(TIME_TO_FINISH);
    }
}
