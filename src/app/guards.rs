//! Values that hold sleep, HOME or the exit back.

use super::participant;
use super::status::{self, Status, Veto};
use crate::wait::blocking::block;

/// Holds sleep or HOME back until it is dropped. There can be any number.
#[derive(Debug)]
#[must_use = "it is allowed again once this is dropped"]
pub struct Forbidden(Veto);

impl Forbidden {
    pub(super) fn new(what: Veto) -> Self {
        count(what, 1);
        Self(what)
    }
}

impl Drop for Forbidden {
    fn drop(&mut self) {
        count(self.0, -1);
    }
}

fn count(what: Veto, change: i32) {
    status::update(|status| {
        let guards = &mut status.vetoes[what as usize];
        *guards = guards.saturating_add_signed(change);
    });
    // The system is told of this one. The others are looked at when they matter.
    if let Veto::Sleep = what {
        participant::wake_thread();
    }
}

/// Time to finish before the program ends. See [`delay_exit`](super::LifeCycle::delay_exit).
#[derive(Debug)]
#[must_use = "the exit is delayed only until this is dropped"]
pub struct ExitGuard {
    _veto: Forbidden,
}

impl ExitGuard {
    pub(super) fn new() -> Self {
        Self {
            _veto: Forbidden::new(Veto::Exit),
        }
    }

    /// Waits until the exit has begun.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn requested(&self) {
        status::until(Status::is_exiting).await;
    }

    /// Blocks the thread until the exit has begun. Panics on a thread that has an executor.
    #[track_caller]
    pub fn blocking_requested(&self) {
        block("ExitGuard::blocking_requested", self.requested());
    }
}
