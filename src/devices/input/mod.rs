//! The buttons, the circle pad, the C-stick and the touch screen.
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
//! While the program is in the menu or asleep, everything reads as released. So does what is
//! still held when it comes back, until that is pressed again. HOME and POWER belong to the
//! [life cycle](crate::app).

pub(crate) mod device;
mod pad;
mod state;

use core::time::Duration;

use embassy_futures::select::{Either, select};
use pad::Forgotten;

use crate::app::{Demand, LifeCycle, status};
use crate::wait::blocking::{block, block_for};
use crate::{Error, ErrorKind, Result};

pub use state::{Button, Event, State};

/// Reads the controls. There can be any number, and each gets every event.
///
/// While there is one, the controls are sampled 234 times a second, whatever the program is doing.
/// Presses and releases wait until they are read. A reader that falls more than 256 of them behind
/// gets [`Event::Missed`] in place of the oldest. Of movements it gets the latest position.
#[derive(Clone, Debug)]
pub struct Input {
    /// What the events so far add up to.
    told: State,
    /// The number of the first change that `told` does not hold.
    next_change: u32,
    _sampling: Demand,
}

impl Input {
    /// A reader whose events start now, so what is held already gives no press. The first blocks for a few short requests.
    ///
    /// # Errors
    ///
    /// Those of [`LifeCycle::get`].
    pub fn new() -> Result<Self> {
        LifeCycle::get()?;
        pad::open()?;
        if !pad::MEMBER.is_in_demand() {
            pad::forget_absences();
        }
        let _sampling = Demand::new(&pad::MEMBER);
        pad::sample();
        let (told, next_change) = pad::latest();
        Ok(Self {
            told,
            next_change,
            _sampling,
        })
    }

    /// Whether ZL, ZR and the C-stick are read. They are on a New 3DS, unless that failed with an
    /// error that was printed.
    pub fn has_extra_controls(&self) -> bool {
        pad::has_extra_controls()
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
        loop {
            match self.next().await {
                Event::Pressed(pressed) if pressed == button => return,
                Event::Missed(count) if pad::was_last_pressed(button, self.next_change, count) => {
                    return;
                }
                _ => {}
            }
        }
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
            let (goal, after) = match pad::change(self.next_change) {
                Ok(change) => change,
                Err(Forgotten(count)) => {
                    self.next_change = self.next_change.wrapping_add(count);
                    return Some(Event::Missed(count));
                }
            };
            let event = self.told.step_towards(&goal);
            if event.is_some() || after == self.next_change {
                return event;
            }
            self.next_change = after;
        }
    }
}
