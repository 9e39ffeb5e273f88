//! What each screen shows, and who has it.

use core::time::Duration;

use super::pixels::Pixels;
use crate::horizon::RawHandle;
use crate::horizon::lock::Lock;
use crate::horizon::seam::require_kernel_thread;
use crate::horizon::services::gsp::{Framebuffer, Gpu, Queue, Side};
use crate::primitives::shared_static;
use crate::sync::{Subscriber, Watch};
use crate::time::Instant;
use crate::{Error, ErrorKind, Result};

shared_static! {
    static DISPLAY: Lock<Option<Display>> = Lock::new(None);
    static VBLANKS: Watch<Instant> = Watch::new(Instant::from_ticks(0));
}

/// The fields are in the order in which libctru gives them up.
pub(super) struct Display {
    panels: [Panel; 2],
    queue: Queue,
    gpu: Gpu,
    /// The picture is with the HOME Menu, so changes wait for the return.
    is_saved: bool,
    /// A failure is being shown, so the program's own pictures are not.
    is_seized: bool,
}

#[derive(Default)]
struct Panel {
    is_taken: bool,
    /// The framebuffers of a screen that nobody has, one of which may still be shown.
    resting: Option<Pixels>,
    wanted: Option<Framebuffer>,
    shown: Option<Framebuffer>,
    /// The screen has two sets of registers, which take turns.
    uses_second_set: bool,
}

/// Runs `action` if the screens are open.
pub(super) fn with<T>(action: impl FnOnce(&mut Display) -> T) -> Option<T> {
    DISPLAY.lock().as_mut().map(action)
}

/// Lights the screens, with `top` on one and black on the other.
pub(super) fn open(top: Framebuffer) -> Result<()> {
    let mut bottom = Pixels::new(2 * Side::Bottom.pixels())?;
    bottom.clear();
    let (gpu, queue) = Gpu::connect()?;
    let mut display = Display {
        panels: Default::default(),
        queue,
        gpu,
        is_saved: false,
        is_seized: false,
    };
    display.show(Side::Top, top);
    display.show(Side::Bottom, Framebuffer::of(bottom.as_mut()));
    display.panels[Side::Bottom as usize].resting = Some(bottom);
    display.switch_at_vblank(true);
    *DISPLAY.lock() = Some(display);
    Ok(())
}

pub(super) fn close() {
    let display = DISPLAY.lock().take();
    if let Some(display) = display.filter(|display| display.gpu.has_right()) {
        display.switch_at_vblank(false);
    }
}

/// The two framebuffers of `side`.
pub(super) fn take(side: Side) -> Result<Pixels> {
    require_kernel_thread();
    let taken = with(|display| {
        let panel = &mut display.panels[side as usize];
        if panel.is_taken {
            let message = "cannot take the screen: another `Screen` has it";
            return Err(Error::new(ErrorKind::InUse, message));
        }
        let resting = panel.resting.take();
        let pixels = resting.map_or_else(|| Pixels::new(2 * side.pixels()), Ok)?;
        panel.is_taken = true;
        Ok(pixels)
    });
    let message = "cannot take the screen: `leveret::main!` was given `screens = false`";
    taken.unwrap_or(Err(Error::new(ErrorKind::Unsupported, message)))
}

pub(super) fn give_back(side: Side, pixels: Option<Pixels>) {
    with(|display| {
        let panel = &mut display.panels[side as usize];
        panel.is_taken = false;
        panel.resting = pixels;
    });
}

/// Says whether it is shown. The framebuffer that is shown may be read at any time.
pub(super) fn show_drawing(side: Side, framebuffer: Framebuffer) -> bool {
    require_kernel_thread();
    let show =
        |display: &mut Display| (!display.is_seized).then(|| display.show(side, framebuffer));
    with(show).flatten().is_some()
}

pub(super) fn subscribe() -> Subscriber<'static, Instant> {
    // A vblank from before the call may still be queued, and is no use to the caller.
    take_interrupts();
    VBLANKS.subscribe()
}

/// Vblanks that arrive while the HOME Menu has the screens are not the program's.
pub(super) fn take_interrupts() {
    if with(|display| display.queue.drain() && !display.is_saved) == Some(true) {
        announce_vblank();
    }
}

pub(super) fn announce_vblank() {
    VBLANKS.send(Instant::now());
}

impl Display {
    pub(super) fn event(&self) -> RawHandle {
        self.queue.event.as_raw()
    }

    pub(super) fn is_saved(&self) -> bool {
        self.is_saved
    }

    /// Where the text console can be, and if possible at `last`.
    pub(super) fn side_for_text(&self, last: Side) -> Option<Side> {
        let is_free = |side: &Side| !self.panels[*side as usize].is_taken;
        let free = [last, Side::Top, Side::Bottom].into_iter().find(is_free);
        free.or(self.is_seized.then_some(Side::Top))
    }

    pub(super) fn seize(&mut self) {
        self.is_seized = true;
    }

    /// `framebuffer` has changed, or is new to `side`.
    pub(super) fn show(&mut self, side: Side, framebuffer: Framebuffer) {
        let panel = &mut self.panels[side as usize];
        panel.wanted = Some(framebuffer);
        if self.is_saved {
            return;
        }
        self.gpu.flush(side, framebuffer);
        if panel.shown.replace(framebuffer) != Some(framebuffer) {
            self.queue.present(side, framebuffer, panel.uses_second_set);
            panel.uses_second_set ^= true;
        }
    }

    pub(super) fn save(&mut self) -> [u32; 2] {
        self.is_saved = true;
        self.gpu.save_picture()
    }

    pub(super) fn release(&mut self) {
        self.gpu.release_right();
    }

    pub(super) fn restore(&mut self) {
        if self.gpu.acquire_right().is_err() {
            return;
        }
        self.gpu.restore_picture();
        self.is_saved = false;
        for side in Side::BOTH {
            if let Some(framebuffer) = self.panels[side as usize].wanted {
                self.show(side, framebuffer);
            }
        }
    }

    pub(super) fn turn_on(&self) {
        if !self.is_saved {
            self.gpu.set_black(false);
        }
    }

    /// Only while the life cycle's thread is not waiting on the event.
    fn switch_at_vblank(&self, is_lit: bool) {
        const PATIENCE: Duration = Duration::from_millis(100);
        self.queue.drain();
        while self.queue.event.blocking_wait_timeout(PATIENCE).is_ok() && !self.queue.drain() {}
        self.gpu.set_black(!is_lit);
    }
}
