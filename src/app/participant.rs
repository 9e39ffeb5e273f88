//! Whatever takes part in the life cycle: the GPU, the screens, the buttons, the sound.
//!
//! A participant joins on its first use, so that one that is never used is not linked. The life
//! cycle's thread waits on its event only while there is a [`Demand`] for it, so an idle program
//! wakes no thread.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};
use core::{fmt, ptr};

use heapless::Vec;

use crate::horizon::clock::Instant;
use crate::horizon::{Event, RawHandle};
use crate::wait::lock::Lock;

/// More than Leveret has.
pub(super) const MOST_MEMBERS: usize = 8;

static MEMBERS: Lock<Members> = Lock::new(Members {
    joined: Vec::new(),
    wake_event: None,
});

/// What takes the console away from the program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Suspension {
    /// One of the system's own programs, such as the HOME Menu.
    Applet,
    Sleep,
    /// The system wants the sound processor, alone or beside one of the others. See
    /// [`dsp_loan`](super::dsp_loan) for whether it still does after `resume`.
    Sound,
}

/// Only the life cycle's thread calls these, and the system waits for each to return.
///
/// A participant may use those that joined before it. So they are resumed in the order in which
/// they joined, and suspended and closed in the opposite order.
pub(crate) trait Participant: Sync {
    /// What it is to be served on. It must stay open until `close`.
    fn event(&self) -> Option<RawHandle> {
        None
    }

    /// When it is to be served at the latest.
    fn deadline(&self) -> Option<Instant> {
        None
    }

    /// Its event was signalled, or its deadline has come.
    fn serve(&self) {}

    /// The program is about to be suspended.
    fn suspend(&self, _cause: Suspension) {}

    /// Between `suspend` and `release`: saves the picture, and gives each screen's format.
    fn save_picture(&self) -> Option<[u32; 2]> {
        None
    }

    /// The applet has the picture, and is about to take the hardware over.
    fn release(&self) {}

    /// The program is back. If it was closed meanwhile, this is called only for the sound.
    fn resume(&self, _cause: Suspension) {}

    /// The program is leaving. The participant has to join again to take part in a later run.
    fn close(&self);
}

/// A participant's record. Its atomics change under the lock of [`MEMBERS`].
pub(crate) struct Member {
    participant: &'static dyn Participant,
    demands: AtomicU32,
    /// Whether the thread waits on its event.
    is_heard: AtomicBool,
}

struct Members {
    joined: Vec<&'static Member, MOST_MEMBERS>,
    /// Has the thread look at the status and at the members again.
    wake_event: Option<Event>,
}

impl Members {
    fn wake_thread(&self) {
        if let Some(event) = &self.wake_event {
            // It cannot fail: the lock keeps the event open.
            let _ = event.signal();
        }
    }
}

pub(crate) fn join(member: &'static Member) {
    let joined = &mut MEMBERS.lock().joined;
    if !joined.iter().any(|&other| ptr::eq(other, member)) {
        joined.extend([member]);
    }
}

pub(crate) fn wake_thread() {
    MEMBERS.lock().wake_thread();
}

pub(super) fn set_wake_event(event: Event) {
    MEMBERS.lock().wake_event = Some(event);
}

/// In the order in which they joined.
pub(super) fn members() -> Vec<&'static Member, MOST_MEMBERS> {
    MEMBERS.lock().joined.clone()
}

fn last_to_first(mut call: impl FnMut(&dyn Participant)) {
    for member in members().iter().rev() {
        call(member.participant);
    }
}

pub(super) fn suspend(cause: Suspension) {
    last_to_first(|participant| participant.suspend(cause));
}

pub(super) fn save_picture() -> Option<[u32; 2]> {
    (members().iter()).find_map(|member| member.participant.save_picture())
}

pub(super) fn release() {
    last_to_first(|participant| participant.release());
}

pub(super) fn resume(cause: Suspension) {
    for member in members() {
        member.participant.resume(cause);
    }
}

pub(super) fn close() {
    last_to_first(|participant| participant.close());
    let mut members = MEMBERS.lock();
    while let Some(member) = members.joined.pop() {
        member.is_heard.store(false, Relaxed);
    }
    members.wake_event = None;
}

impl Member {
    pub(crate) const fn new(participant: &'static dyn Participant) -> Self {
        Self {
            participant,
            demands: AtomicU32::new(0),
            is_heard: AtomicBool::new(false),
        }
    }

    pub(crate) fn is_in_demand(&self) -> bool {
        self.demands.load(Relaxed) > 0
    }

    /// The event to wait on, if it is in demand or was when it was last served.
    pub(super) fn listen(&self) -> Option<RawHandle> {
        let members = MEMBERS.lock();
        let is_heard = self.is_heard.load(Relaxed) || self.is_in_demand();
        self.is_heard.store(is_heard, Relaxed);
        drop(members);
        is_heard.then(|| self.participant.event())?
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.participant.deadline()
    }

    pub(super) fn serve(&self) {
        let members = MEMBERS.lock();
        // A frame loop is back before the next signal, and so never has to wake the thread.
        self.is_heard.store(self.is_in_demand(), Relaxed);
        drop(members);
        self.participant.serve();
    }
}

/// Has a participant served until it is dropped.
pub(crate) struct Demand(&'static Member);

impl Demand {
    pub(crate) fn new(member: &'static Member) -> Self {
        let members = MEMBERS.lock();
        let demands = member.demands.load(Relaxed).saturating_add(1);
        member.demands.store(demands, Relaxed);
        if !member.is_heard.load(Relaxed) {
            members.wake_thread();
        }
        Self(member)
    }
}

impl Clone for Demand {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Demand {
    fn drop(&mut self) {
        let _members = MEMBERS.lock();
        let demands = self.0.demands.load(Relaxed).saturating_sub(1);
        self.0.demands.store(demands, Relaxed);
    }
}

impl fmt::Debug for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Demand")
    }
}
