//! The screen that shows what a program prints, and why it failed.
//!
//! It is reached through a trait, so that it is linked only if `main!` has screens.

use core::time::Duration;

use crate::app::{LifeCycle, State, status};
use crate::devices::input::{Button, device};
use crate::devices::screen::{self, FRAME, console};
use crate::horizon::clock::Instant;
use crate::horizon::{Platform, notes};
use crate::print::Tone;
use crate::wait::lock::Lock;
use crate::{Result, thread};

static SCREEN: Lock<Option<&'static dyn TextScreen>> = Lock::new(None);

pub(super) trait TextScreen: Sync {
    fn open(&self) -> Result<()>;
    /// Takes a piece of a line. The last ends in `\n`.
    fn print(&self, piece: &str, tone: Tone);
    /// Shows the text from now on, whatever else is drawn.
    fn seize(&self);
    /// Gives whoever holds the console time to read it.
    fn wait_for_reader(&self);
}

pub(super) fn enable() {
    notes::target!(Screen, Console::print, notes::threads::ANY);
    *SCREEN.lock() = Some(&Console);
}

pub(super) fn get() -> Option<&'static dyn TextScreen> {
    *SCREEN.lock()
}

struct Console;

impl TextScreen for Console {
    fn open(&self) -> Result<()> {
        screen::open()
    }

    fn print(&self, piece: &str, tone: Tone) {
        console::print(piece, tone);
    }

    fn seize(&self) {
        console::seize();
    }

    fn wait_for_reader(&self) {
        let patience = match Platform::current() {
            Platform::Console => Duration::MAX,
            Platform::NativeModel | Platform::ArmModel => Duration::from_secs(1),
            _ => Duration::from_secs(10),
        };
        console::print("\n", Tone::Plain);
        console::print("Press START to exit.\n", Tone::Warning);
        if LifeCycle::get().is_err() || device::open().is_err() {
            return;
        }
        let deadline = Instant::now() + patience;
        // It polls, since the thread that would wake it may be the one that has panicked.
        let mut released_after = None;
        loop {
            let (status, is_down) = (status::get(), device::is_down(Button::Start));
            // A press counts only if the program has been in front since START was up.
            let suspensions = (status.state == State::Running).then_some(status.suspensions);
            let is_pressed = is_down && suspensions.is_some() && released_after == suspensions;
            if is_pressed || status.is_ordered_to_close || Instant::now() >= deadline {
                return;
            }
            released_after = suspensions.filter(|_| !is_down);
            thread::sleep(FRAME);
        }
    }
}
