//! Runs [`egui`] on both screens, with the stylus as its pointer and the system's keyboard for text.
//!
//! ```no_run
//! use leveret_egui::Gui;
//!
//! fn draw() -> leveret::Result<()> {
//!     let (mut gui, mut hops) = (Gui::new()?, 0);
//!     while gui.wait()? {
//!         gui.bottom(|ui| hops += u32::from(ui.button("Hop").clicked()));
//!         gui.top(|ui| _ = ui.heading(format!("{hops} hops")));
//!     }
//!     Ok(())
//! }
//! ```
//!
//! A [`Gui`] blocks, so give it a thread with no executor, a priority below that of the tasks, and a
//! stack of 128 KiB. It draws only when something has changed, and then only the part that has.

mod canvas;
mod damage;
mod panel;
mod scroll;
mod touch;
mod typing;

use std::future::pending;

use egui::{Context, Ui};
use leveret::Result;
use leveret::app::{ExitGuard, LifeCycle};
use leveret::future::{Either4, select4};
use leveret::input::{Button, Event, Input};
use leveret::screen::Screen;
use leveret::sync::Notify;
use leveret::time::{Instant, sleep_until};
use leveret_std as _;

pub use egui;

use crate::panel::Panel;
use crate::touch::Stylus;
use crate::typing::Typing;

static REPAINT: Notify = Notify::new();

/// Ends the present or the next [`Gui::wait`]. Call it after changing what is shown.
///
/// Any task or thread may call it. Unlike egui's own method, it never waits for the drawing thread.
pub fn request_repaint() {
    REPAINT.notify_one();
}

/// Both screens, each with an egui [`Context`] of its own.
///
/// The program's exit waits for it to be dropped, for up to 3 s.
pub struct Gui {
    top: Panel,
    bottom: Panel,
    input: Input,
    stylus: Stylus,
    typing: Typing,
    pressed: Vec<Button>,
    /// Last, so that the exit goes on only when the rest is gone.
    exit: ExitGuard,
}

impl Gui {
    /// Takes both screens.
    ///
    /// # Errors
    ///
    /// Those of [`Screen::top`] and [`Input::new`].
    pub fn new() -> Result<Self> {
        Ok(Self {
            exit: LifeCycle::get()?.delay_exit(),
            top: Panel::new(Screen::top()?),
            bottom: Panel::new(Screen::bottom()?),
            input: Input::new()?,
            stylus: Stylus::default(),
            typing: Typing::default(),
            pressed: Vec::new(),
        })
    }

    /// Blocks until a frame is due, and gives `false` once the program is exiting.
    ///
    /// A frame is due at the start, after a touch, a press or [`request_repaint`], and while egui
    /// animates. If a text field was touched, this first shows the keyboard.
    ///
    /// # Errors
    ///
    /// If the thread has an executor, or the keyboard cannot be shown.
    pub fn wait(&mut self) -> Result<bool> {
        self.pressed.clear();
        // One vblank serves both screens.
        if self.top.take_presented() | self.bottom.take_presented() {
            leveret::block_on(self.top.vblank())?;
        }
        if !self.stylus.is_down() {
            self.typing.ask_if_wanted(&mut self.bottom)?;
        }
        leveret::block_on(self.next_change())?;
        while let Some(event) = self.input.try_next() {
            self.note(event);
        }
        // What has changed so far will be in this frame.
        let _ = REPAINT.try_notified();
        Ok(!LifeCycle::get()?.is_exiting())
    }

    async fn next_change(&mut self) {
        let due = [self.top.take_due(), self.bottom.take_due()];
        let due = due.into_iter().flatten().min();
        loop {
            let (exit, repaint) = (self.exit.requested(), REPAINT.notified());
            let first = select4(exit, repaint, until(due), self.input.next()).await;
            let Either4::Fourth(event) = first else {
                return;
            };
            if self.note(event) {
                return;
            }
        }
    }

    /// Tells whether the event calls for a frame.
    fn note(&mut self, event: Event) -> bool {
        if let Event::Pressed(button) = event {
            self.pressed.push(button);
            return true;
        }
        let zoom = self.bottom.context().zoom_factor();
        self.stylus.translate(event, zoom, &mut self.bottom.events)
    }

    /// Whether the button was pressed since the frame before.
    pub fn was_pressed(&self, button: Button) -> bool {
        self.pressed.contains(&button)
    }

    /// Draws the bottom screen, which takes the touches. Call it once in a frame, before
    /// [`top`](Self::top), so that the top one shows what they have changed.
    pub fn bottom(&mut self, contents: impl FnMut(&mut Ui)) {
        let output = self.bottom.draw(contents);
        self.typing.observe(&output, self.bottom.context());
    }

    /// Draws the top screen. Call it once in a frame.
    pub fn top(&mut self, contents: impl FnMut(&mut Ui)) {
        self.top.draw(contents);
    }

    /// The top screen's context, for its style, fonts and textures.
    pub fn top_context(&self) -> &Context {
        self.top.context()
    }

    /// The bottom screen's context.
    pub fn bottom_context(&self) -> &Context {
        self.bottom.context()
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => pending().await,
    }
}

/// Compiles and runs the snippets of the manual's page on `std`.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide/std.md")]
mod manual {}
