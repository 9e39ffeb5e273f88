//! The program's life cycle: HOME, POWER, the lid, and the exit.
//!
//! [`main!`](crate::main) answers the system on a thread of its own, however busy the program is.
//! A program needs this module only to take part.
//!
//! ```
//! use leveret::app::{ExitGuard, LifeCycle};
//! use leveret::{Result, Spawner, println, task_pool};
//!
//! # static SAVED: leveret::sync::Channel<(), 1> = leveret::sync::Channel::new();
//! async fn save_at_exit(guard: ExitGuard) {
//!     guard.requested().await;
//!     println!("saving");
//!     # SAVED.try_send(()).unwrap();
//! }
//!
//! task_pool!(static SAVE: [save_at_exit; 1]);
//!
//! async fn app(spawner: Spawner) -> Result<()> {
//!     let guard = LifeCycle::get()?.delay_exit();
//!     SAVE.spawn(spawner, move || save_at_exit(guard))?;
//!     // Play here. `SAVE` runs when this returns, or when the player closes the program.
//!     Ok(())
//! }
//! # leveret::test::run(|| {
//! #     leveret::test::with_life_cycle(app).unwrap();
//! #     assert!(SAVED.try_recv().is_ok());
//! # });
//! ```

mod applet;
pub(crate) mod dsp_loan;
mod exit_route;
mod guards;
pub(crate) mod launcher;
pub(crate) mod library_applet;
pub(crate) mod link;
mod menu;
pub(crate) mod participant;
pub(crate) mod program;
pub(crate) mod status;
pub(crate) mod thread;

pub(crate) use applet::Applet;
pub use guards::{ExitGuard, Forbidden};
pub(crate) use participant::{Demand, Member, Participant, Suspension, join};
use status::Veto;

use crate::{Error, ErrorKind, Result};

pub(crate) const NOT_LEVERETS: Error = Error::new(
    ErrorKind::Unsupported,
    "Leveret does not run this program's life cycle, screens or buttons: that takes \
     `leveret::main!` without `life_cycle = false`, or in a test `leveret::test::with_life_cycle`",
);

/// Where the program stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// It has the screens and the buttons.
    Running,
    /// The HOME Menu has them. Tasks and threads run on, but there is no vblank and no input.
    InMenu,
    /// The lid is shut. No thread runs, from a few milliseconds after this state begins.
    Asleep,
    /// The [keyboard](crate::keyboard) has the screens and the buttons. It is like the menu, except
    /// that sound plays on.
    InKeyboard,
}

/// Proof that Leveret runs the program's life cycle. Any thread may use it.
#[derive(Clone, Copy, Debug)]
pub struct LifeCycle(());

impl LifeCycle {
    /// The program's life cycle.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](ErrorKind::Unsupported) if Leveret does not run it: in a program on
    /// libctru, after `life_cycle = false`, and in a test outside
    /// [`with_life_cycle`](crate::test::with_life_cycle).
    pub fn get() -> Result<Self> {
        let is_started = status::get().is_started;
        is_started.then_some(Self(())).ok_or(NOT_LEVERETS)
    }

    /// The present state.
    pub fn state(self) -> State {
        status::get().state
    }

    /// Waits until the program is in the menu, asleep or behind the keyboard, and says which.
    ///
    /// The system does not wait for the task. A suspension counts from this call on, even if it
    /// is over by the time the task runs.
    ///
    /// # Cancellation
    ///
    /// A new future counts from its own call, as [`notified`](crate::sync::Notify::notified) does.
    /// So in a loop around a `select`, pin one outside and replace it when it has ended.
    pub fn suspended(self) -> impl Future<Output = State> {
        let seen = status::get().suspensions;
        async move {
            let is_news = |now: &status::Status| now.suspensions != seen;
            let now = status::until(|now| now.state != State::Running || is_news(now)).await;
            now.last_suspension
        }
    }

    /// Waits until the program is [`Running`](State::Running). It never is again once it has been
    /// closed from the menu.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn resumed(self) {
        status::until(|now| now.state == State::Running).await;
    }

    /// Begins the exit, as the player does by closing the program.
    pub fn exit(self) {
        status::update(status::Status::ask_for_exit);
        participant::wake_thread();
    }

    /// Whether the exit has begun. A `main` that is not `async` must then return.
    pub fn is_exiting(self) -> bool {
        status::get().is_exiting()
    }

    /// Keeps tasks and threads running after the exit has begun, until the guard is dropped, and
    /// for 3 s at most. Time in which the console sleeps, or a write to the card makes progress,
    /// does not count. An exit that goes ahead without a guard prints an error.
    ///
    /// Take it before spawning the task that is to hold it. The exit does not wait for a task
    /// that has yet to run, and so to take its own.
    pub fn delay_exit(self) -> ExitGuard {
        ExitGuard::new()
    }

    /// Keeps the console awake with its lid shut, until the guard is dropped. It still sleeps
    /// while the HOME Menu is in front.
    pub fn forbid_sleep(self) -> Forbidden {
        Forbidden::new(Veto::Sleep)
    }

    /// Declines presses of HOME, until the guard is dropped. POWER still works.
    pub fn forbid_home(self) -> Forbidden {
        Forbidden::new(Veto::Home)
    }
}
