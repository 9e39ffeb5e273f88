//! How long an exit waits for something.
//!
//! A limit is there for what is stuck. So it stands still while the console sleeps, and while the
//! card is taking the program's writes.

use core::mem;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use super::clock::{Instant, KernelTimeout};
use crate::base::settings::SHUTDOWN_MILLIS;

/// The time is counted in steps, of which a sleep of any length makes only one longer.
/// To loom, a wait of a second or more is endless.
const STEP: Duration = Duration::from_millis(if cfg!(leveret_loom) { 1000 } else { 10 });

/// A program that never stops writing must end too, after so many times the limit.
const MOST_EXTENSION: u32 = 100;

static CARD_WRITES: AtomicU32 = AtomicU32::new(0);
static CARD_REPLIES: AtomicU32 = AtomicU32::new(0);

/// Exists while a thread is changing something on the card.
pub(crate) struct CardWrite(());

impl CardWrite {
    pub(crate) fn begin() -> Self {
        CARD_WRITES.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for CardWrite {
    fn drop(&mut self) {
        CARD_WRITES.fetch_sub(1, Relaxed);
    }
}

/// Shows that the card is not stuck.
pub(crate) fn note_card_reply() {
    CARD_REPLIES.fetch_add(1, Relaxed);
}

pub(crate) struct ExitLimit {
    limit: Duration,
    last_step: Instant,
    card_replies: u32,
    awake: Duration,
    without_write: Duration,
    /// Of the write that is under way.
    without_reply: Duration,
}

impl ExitLimit {
    pub(crate) fn start(limit: Duration) -> Self {
        Self {
            limit,
            last_step: Instant::now(),
            card_replies: CARD_REPLIES.load(Relaxed),
            awake: Duration::ZERO,
            without_write: Duration::ZERO,
            without_reply: Duration::ZERO,
        }
    }

    /// For the threads of one part of Leveret to end.
    pub(crate) fn for_shutdown() -> Self {
        Self::start(Duration::from_millis(SHUTDOWN_MILLIS as u64))
    }

    /// How long to wait at most before asking again. `None` once the limit is reached.
    pub(crate) fn next_wait(&mut self) -> Option<KernelTimeout> {
        let now = Instant::now();
        let passed = (now - mem::replace(&mut self.last_step, now)).min(2 * STEP);
        let replies = CARD_REPLIES.load(Relaxed);
        let has_replied = mem::replace(&mut self.card_replies, replies) != replies;
        let is_writing = CARD_WRITES.load(Relaxed) > 0;

        self.awake += passed;
        if !is_writing {
            self.without_write += passed;
        }
        self.without_reply = match is_writing && !has_replied {
            true => self.without_reply + passed,
            false => Duration::ZERO,
        };

        let is_reached = self.without_write >= self.limit
            || self.without_reply >= self.limit
            || self.awake >= MOST_EXTENSION * self.limit;
        (!is_reached).then_some(KernelTimeout::from_duration(STEP))
    }
}
