//! Counting the frames that were shown, and those that were not.

use leveret::screen::FRAME;
use leveret::time::Instant;

#[derive(Default)]
pub struct Frames {
    pub shown: u32,
    pub missed: u32,
    last_vblank: Option<Instant>,
}

impl Frames {
    /// Frames that pass in the menu or in sleep are not missed.
    pub fn pause(&mut self) {
        self.last_vblank = None;
    }

    pub fn count(&mut self, vblank: Instant) {
        self.shown += 1;
        if let Some(last) = self.last_vblank.replace(vblank) {
            let passed = (vblank - last + FRAME / 2).as_micros() / FRAME.as_micros();
            self.missed += (passed as u32).saturating_sub(1);
        }
    }
}
