//! What each screen shows, and who has it.

use super::pixels::Pixels;
use super::{FRAME, console};
use crate::app::{self, Member, Participant, Suspension, status};
use crate::devices::gpu;
use crate::horizon::seam::require_kernel_thread;
use crate::horizon::services::gsp::{Framebuffer, Interrupt, Side};
use crate::time::Instant;
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

static DISPLAY: Lock<Option<Display>> = Lock::new(None);
static MEMBER: Member = Member::new(&LifeCycleHooks);

/// Its lock is taken before the GPU's.
pub(super) struct Display {
    panels: [Panel; 2],
    /// A failure is being shown, so the program's own pictures are not.
    is_seized: bool,
    /// When the last stand-in for a vblank was given.
    last_stand_in: Instant,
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

/// Lights the screens, with the text console on one and black on the other.
pub(crate) fn open() -> Result<()> {
    open_with(console::open()?).inspect_err(|_| console::close())
}

fn open_with(top: Framebuffer) -> Result<()> {
    let mut bottom = Pixels::new(2 * Side::Bottom.pixels())?;
    bottom.clear();
    gpu::open()?;
    app::join(&MEMBER);
    let mut display = Display {
        panels: Default::default(),
        is_seized: false,
        last_stand_in: Instant::from_ticks(0),
    };
    display.show(Side::Top, top);
    display.show(Side::Bottom, Framebuffer::of(bottom.as_mut()));
    display.panels[Side::Bottom as usize].resting = Some(bottom);
    switch_at_vblank(true);
    *DISPLAY.lock() = Some(display);
    Ok(())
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
        if !display.is_seized {
            // The taker is about to clear it.
            panel.wanted = None;
        }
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

impl Display {
    /// Where the text console can be, and if possible at `last`.
    pub(super) fn side_for_text(&self, last: Side) -> Option<Side> {
        let is_free = |side: &Side| !self.panels[*side as usize].is_taken;
        let free = [last, Side::Top, Side::Bottom].into_iter().find(is_free);
        free.or(self.is_seized.then_some(Side::Top))
    }

    pub(super) fn seize(&mut self) {
        self.is_seized = true;
    }

    /// What `side` is meant to show.
    ///
    /// # Safety
    ///
    /// The text console must be held still for as long as the pixels are used.
    pub(super) unsafe fn picture(&self, side: Side) -> Option<&[u16]> {
        let wanted = self.panels[side as usize].wanted;
        let start = wanted.filter(|_| !self.is_seized)?.as_ptr();
        // SAFETY: a framebuffer stays until the display closes. A `Screen` draws to its other one,
        // and needs the display to exchange the two.
        Some(unsafe { core::slice::from_raw_parts(start, side.pixels()) })
    }

    /// `framebuffer` has changed, or is new to `side`.
    pub(super) fn show(&mut self, side: Side, framebuffer: Framebuffer) {
        let panel = &mut self.panels[side as usize];
        panel.wanted = Some(framebuffer);
        // While an applet has the screens, the change waits for the return.
        gpu::with(|gpu| {
            gpu.session.flush(side, framebuffer);
            if panel.shown.replace(framebuffer) != Some(framebuffer) {
                gpu.queue.present(side, framebuffer, panel.uses_second_set);
                panel.uses_second_set ^= true;
            }
        });
    }

    fn show_again(&mut self) {
        for side in Side::BOTH {
            if let Some(framebuffer) = self.panels[side as usize].wanted {
                self.show(side, framebuffer);
            }
        }
    }
}

fn has_screens() -> bool {
    gpu::with(|_| ()).is_some()
}

fn switch_at_vblank(is_lit: bool) {
    if has_screens() {
        gpu::wait_unserved(Interrupt::TOP_VBLANK);
        gpu::with(|gpu| gpu.session.set_black(!is_lit));
    }
}

struct LifeCycleHooks;

impl Participant for LifeCycleHooks {
    /// A program that was closed from the menu gets no more vblanks, but its frame loop must end.
    fn deadline(&self) -> Option<Instant> {
        if !status::get().is_ordered_to_close || has_screens() {
            return None;
        }
        with(|display| display.last_stand_in + FRAME)
    }

    fn serve(&self) {
        let now = Instant::now();
        with(|display| display.last_stand_in = now);
        gpu::announce(Interrupt::TOP_VBLANK, now);
    }

    fn resume(&self, cause: Suspension) {
        match cause {
            Suspension::Applet => with(Display::show_again),
            Suspension::Sleep => gpu::with(|gpu| gpu.session.set_black(false)),
            Suspension::Sound => None,
        };
    }

    fn close(&self) {
        let display = DISPLAY.lock().take();
        switch_at_vblank(false);
        drop(display);
        console::close();
    }
}
