//! What passes between the model's threads and the window's.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use leveret_sim::front_end::{Event, FrontEnd, Sample, View};

use crate::speaker::Speaker;

/// A window that is hidden may get no turn to draw, and so none in which to stop.
const TIME_TO_STOP: Duration = Duration::from_secs(1);

#[derive(Clone, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Unwanted,
    Wanted,
    Open,
    /// The run is over, and the window's thread may still be in the graphics driver.
    Stopping,
    /// The window's thread has stopped for good, for this reason.
    Stopped(String),
}

#[derive(Default)]
struct State {
    stage: Stage,
    /// The latest, until the window takes it.
    view: Option<View>,
    events: VecDeque<Event>,
}

/// The window's end.
#[derive(Clone, Default)]
pub struct Link(Arc<(Mutex<State>, Condvar)>);

/// The model's end.
pub struct Remote {
    link: Link,
    /// From the first sound on.
    speaker: Option<Speaker>,
}

pub fn new() -> (Remote, Link) {
    let link = Link::default();
    let remote = Remote {
        link: link.clone(),
        speaker: None,
    };
    (remote, link)
}

impl Link {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.0.1.notify_all();
    }

    fn wait(&self, limit: Duration, is_done: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = (self.0.1).wait_timeout_while(self.lock(), limit, |state| !is_done(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn wait_until_wanted(&self) {
        drop(self.wait(Duration::MAX, |state| state.stage == Stage::Wanted));
    }

    pub fn announce_opening(&self) {
        self.change(|state| state.stage = Stage::Open);
    }

    /// Gives the window up. The model ends the process, at once or when the program has closed.
    pub fn fail(&self, reason: String) -> ! {
        self.change(|state| {
            if state.stage == Stage::Open {
                crate::warn(&format!("the window is lost: {reason}"));
                state.events.push_back(Event::Close);
            }
            state.stage = Stage::Stopped(reason);
        });
        loop {
            thread::park();
        }
    }

    /// The next view, unless none comes within `limit`. Once the run is over it does not return.
    pub fn next_view(&self, limit: Duration) -> Option<View> {
        let mut state = self.wait(limit, |it| it.view.is_some() || it.stage == Stage::Stopping);
        if state.stage == Stage::Stopping {
            drop(state);
            self.fail("the run is over".to_owned());
        }
        state.view.take()
    }

    pub fn send(&self, events: impl IntoIterator<Item = Event>) {
        self.lock().events.extend(events);
    }

    /// Whether the model has yet to take a request to close.
    pub fn is_close_ignored(&self) -> bool {
        self.lock().events.contains(&Event::Close)
    }
}

impl FrontEnd for Remote {
    fn open(&mut self) -> Result<(), String> {
        self.link.change(|state| state.stage = Stage::Wanted);
        let state = self
            .link
            .wait(Duration::MAX, |it| it.stage != Stage::Wanted);
        match &state.stage {
            Stage::Stopped(reason) => Err(reason.clone()),
            _ => Ok(()),
        }
    }

    fn show(&mut self, view: View) {
        self.link.change(|state| state.view = Some(view));
    }

    fn play(&mut self, samples: &[Sample]) {
        self.speaker.get_or_insert_with(Speaker::open).play(samples);
    }

    fn take_event(&mut self) -> Option<Event> {
        self.link.lock().events.pop_front()
    }

    // A graphics driver's exit handlers crash if another thread is still drawing.
    fn close(&mut self) {
        self.link.change(|state| {
            if state.stage == Stage::Open {
                state.stage = Stage::Stopping;
            }
        });
        if let Some(speaker) = self.speaker.take() {
            speaker.finish();
        }
        drop(
            self.link
                .wait(TIME_TO_STOP, |it| it.stage != Stage::Stopping),
        );
    }
}
