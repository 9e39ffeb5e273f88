//! Waking tasks from the host's callbacks.

use core::fmt;

use crate::sync::{Subscriber, Watch};

/// Something that happens again and again, such as a vertical blank, and that tasks wait for.
///
/// Any thread may raise it, and any number of [`Listener`]s are each told of every time.
///
/// ```
/// use core::ffi::c_void;
/// use leveret::host::EventSource;
///
/// static FRAMES: EventSource = EventSource::new();
///
/// /// For a C library to call, on any of its threads.
/// extern "C" fn on_frame(_: *mut c_void) {
///     FRAMES.raise();
/// }
///
/// # leveret::test::run(async || {
/// let mut frames = FRAMES.listen();
/// # on_frame(core::ptr::null_mut());
/// let passed = frames.wait().await;
/// assert!(passed >= 1);
/// # });
/// ```
pub struct EventSource(Watch<()>);

impl EventSource {
    /// One that has not been raised.
    pub const fn new() -> Self {
        Self(Watch::new(()))
    }

    /// Counts one event, and wakes all who wait.
    ///
    /// It makes no service call, and needs less than 1 KiB of stack in an optimised build. It
    /// blocks only while another thread updates this source, to which it then lends its priority.
    pub fn raise(&self) {
        self.0.send(());
    }

    /// A listener for the events from now on.
    pub fn listen(&self) -> Listener<'_> {
        Listener(self.0.subscribe())
    }
}

/// Remembers how many events of an [`EventSource`] it has been told of.
#[derive(Clone)]
pub struct Listener<'a>(Subscriber<'a, ()>);

impl Listener<'_> {
    /// Waits until there are events that it has not been told of, and gives their number.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn wait(&mut self) -> u64 {
        let before = self.0.changes_seen();
        self.0.changed().await;
        self.0.changes_seen() - before
    }

    /// As [`wait`](Self::wait), but gives 0 at once if there are none.
    pub fn take(&mut self) -> u64 {
        let before = self.0.changes_seen();
        self.0.latest();
        self.0.changes_seen() - before
    }
}

impl Default for EventSource {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for EventSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventSource").finish_non_exhaustive()
    }
}

impl fmt::Debug for Listener<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").finish_non_exhaustive()
    }
}
