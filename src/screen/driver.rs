//! The screens as the life cycle sees them.

use core::time::Duration;

use super::{FRAME, console, display};
use crate::app::devices::{self, Device, Kind, Screens};
use crate::app::status;
use crate::horizon::{Platform, RawHandle, notes};
use crate::input::{Button, Input};
use crate::rt::print::Tone;
use crate::time::Instant;
use crate::{Result, thread};

pub(crate) struct Driver;

impl Screens for Driver {
    fn open(&self) -> Result<()> {
        notes::target!(Screen, Driver::print, notes::threads::ANY);
        devices::add(Kind::Screens, &Driver);
        display::open(console::open()?)
    }

    fn save(&self) -> [u32; 2] {
        display::with(|display| display.save()).unwrap_or_default()
    }

    fn release(&self) {
        display::with(|display| display.release());
    }

    fn restore(&self) {
        display::with(|display| display.restore());
    }

    fn turn_on(&self) {
        display::with(|display| display.turn_on());
    }

    fn stand_in_for_vblank(&self) {
        if display::with(|display| display.is_saved()) == Some(true) {
            display::announce_vblank();
        }
    }

    fn print(&self, piece: &str, tone: Tone) {
        console::print(piece, tone);
    }

    fn seize(&self) {
        display::with(|display| display.seize());
        console::start_afresh();
    }

    fn wait_for_reader(&self) {
        let patience = match Platform::current() {
            Platform::Console => Duration::MAX,
            Platform::NativeModel | Platform::ArmModel => Duration::from_secs(1),
            _ => Duration::from_secs(10),
        };
        console::print("\n", Tone::Plain);
        console::print("Press START to exit.\n", Tone::Warning);
        let Ok(input) = Input::new() else { return };
        let deadline = Instant::now() + patience;
        // It polls, since the thread that would wake it may be the one that has panicked.
        let mut was_held = true;
        while Instant::now() < deadline && !status::get().is_ordered_to_close {
            let is_held = input.state().is_held(Button::Start);
            if is_held && !was_held {
                return;
            }
            was_held = is_held;
            thread::sleep(FRAME);
        }
    }
}

impl Device for Driver {
    fn event(&self) -> Option<RawHandle> {
        display::with(|display| display.event())
    }

    fn serve(&self) {
        display::take_interrupts();
    }

    fn close(&self) {
        display::close();
        console::close();
    }
}
