//! The buttons, the circle pad and the touch screen.
//!
//! ```no_run
//! use leveret::input::{Button, Event, Input};
//! use leveret::println;
//!
//! async fn app() -> leveret::Result<()> {
//!     let mut input = Input::new()?;
//!     loop {
//!         match input.next().await {
//!             Event::Pressed(Button::Start) => return Ok(()),
//!             Event::Touched { x, y } => println!("touched at {x}, {y}"),
//!             _ => {}
//!         }
//!     }
//! }
//! ```
//!
//! While the program is in the menu, everything reads as released. HOME and POWER belong to the
//! [life cycle](crate::app).

mod pad;
mod state;

use core::time::Duration;

pub use state::{Button, Event, State};

use crate::app::devices::{Demand, Kind};
use crate::app::{LifeCycle, status};
use crate::future::{Either, select};
use crate::sync::{block, block_for};
use crate::{Error, ErrorKind, Result};

/// Reads the controls. There can be any number, and each gets every event.
///
/// The controls are sampled 234 times a second while anybody waits for an event, and otherwise at
/// each call. The last 32 presses and releases are kept for a reader that is slow. Movements are
/// not: it gets the latest position.
#[derive(Clone, Debug)]
pub struct Input {
    /// What the events so far add up to.
    told: State,
    /// The number of the first change that `told` does not hold.
    next_change: u32,
}

impl Input {
    /// A reader whose events start now. The first blocks for a few short requests.
    ///
    /// # Errors
    ///
    /// Those of [`LifeCycle::get`].
    pub fn new() -> Result<Self> {
        LifeCycle::get()?;
        pad::open()?;
        pad::sample();
        let (told, next_change) = pad::latest();
        Ok(Self { told, next_change })
    }

    /// The controls as they are now. It makes no kernel call, and takes no event away.
    pub fn state(&self) -> State {
        pad::sample();
        pad::latest().0
    }

    /// The next event, if there is one. A frame loop calls it until there is none.
    pub fn try_next(&mut self) -> Option<Event> {
        pad::sample();
        self.take_event()
    }

    /// Waits for the next event.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses no event.
    pub async fn next(&mut self) -> Event {
        let mut changes = pad::subscribe();
        if let Some(event) = self.try_next() {
            return event;
        }
        let _demand = Demand::new(Kind::Buttons);
        loop {
            changes.changed().await;
            if let Some(event) = self.take_event() {
                return event;
            }
        }
    }

    /// Waits for a press of `button`, and discards the events before it.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses no press of `button`.
    pub async fn pressed(&mut self, button: Button) {
        while self.next().await != Event::Pressed(button) {}
    }

    /// Blocks the thread until the next event. Panics on a thread that has an executor.
    ///
    /// # Errors
    ///
    /// [`Closed`](ErrorKind::Closed) once the exit has begun, since nothing else could end the wait.
    #[track_caller]
    pub fn blocking_next(&mut self) -> Result<Event> {
        block("Input::blocking_next", self.next_before_exit())
    }

    /// As [`blocking_next`](Self::blocking_next), for any thread. It also fails with
    /// [`TimedOut`](ErrorKind::TimedOut).
    pub fn blocking_next_timeout(&mut self, timeout: Duration) -> Result<Event> {
        block_for(timeout, self.next_before_exit())?
    }

    async fn next_before_exit(&mut self) -> Result<Event> {
        match select(status::until(status::Status::is_exiting), self.next()).await {
            Either::First(_) => Err(Error::new(ErrorKind::Closed, "the program is exiting")),
            Either::Second(event) => Ok(event),
        }
    }

    fn take_event(&mut self) -> Option<Event> {
        loop {
            let (goal, after) = pad::change(self.next_change);
            let event = self.told.step_towards(&goal);
            if event.is_some() || after == self.next_change {
                return event;
            }
            self.next_change = after;
        }
    }
}
