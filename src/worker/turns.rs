//! Taking turns at something that serves one job at a time, without keeping a worker waiting.
//!
//! Nothing is granted to a waiter, and nothing is held while waiting, so a future that is left
//! unpolled holds up no other.

use heapless::Vec;

use super::job::Vacancy;
use super::{SERVICES, Urgency};
use crate::base::primitives::shared_static;
use crate::base::settings::REQUESTS;
use crate::horizon::RawHandle;
use crate::horizon::probes::Wait;
use crate::wait::queue::{Entered, Monitor, Queue, WaitState, Waiter};

/// The most turns that go to sessions which their server does not seem to have accepted yet.
pub(crate) const MOST_UNACCEPTED: usize = 2;

shared_static! {
    static TURNS: Monitor<Taken> = Monitor::new(Taken { turns: Vec::new() });
}

/// What serves one job of the [`SERVICES`] workers at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    NameServer,
    Session(RawHandle),
}

struct Taken {
    turns: Vec<Claim, REQUESTS>,
}

#[derive(Clone, Copy)]
struct Claim {
    subject: Subject,
    is_unaccepted: bool,
}

impl Taken {
    fn allows(&self, claim: Claim) -> bool {
        let unaccepted = self.turns.iter().filter(|turn| turn.is_unaccepted).count();
        !self.turns.is_full()
            && self.turns.iter().all(|turn| turn.subject != claim.subject)
            && (!claim.is_unaccepted || unaccepted < MOST_UNACCEPTED)
    }
}

/// It goes to the worker with its job, so a job that is dropped keeps it until the call has ended.
pub(crate) struct Turn(Subject);

impl Turn {
    /// Waits for the turn, and for a slot in which the caller must send its job at once.
    ///
    /// `is_unaccepted` runs under the lock. Call [`reconsider`](Self::reconsider) when it changes.
    pub(crate) async fn take(
        subject: Subject,
        is_unaccepted: impl Fn() -> bool,
    ) -> (Self, Option<Vacancy>) {
        let allowed = |taken: &mut Entered<'_, Taken>| {
            let claim = Claim {
                subject,
                is_unaccepted: is_unaccepted(),
            };
            taken.allows(claim).then_some(claim)
        };
        loop {
            Waiter::<Monitor<Taken>>::new(&TURNS).until(allowed).await;
            let vacancy = match SERVICES.includes_this_thread() {
                true => None,
                false => Some(Vacancy::wait(&SERVICES, Urgency::Normal).await),
            };
            let mut taken = TURNS.enter();
            if let Some(claim) = allowed(&mut taken) {
                // There is room, or it would not be allowed.
                let _ = taken.turns.push(claim);
                return (Self(subject), vacancy);
            }
        }
    }

    /// How many are taken.
    pub(crate) fn count() -> usize {
        TURNS.enter().turns.len()
    }

    /// Has those who wait look again.
    pub(crate) fn reconsider() {
        TURNS.release_all(TURNS.enter());
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut taken = TURNS.enter();
        taken.turns.retain(|turn| turn.subject != self.0);
        TURNS.release_all(taken);
    }
}

impl WaitState for Taken {
    const WAIT: Wait = Wait::ServiceTurn;
}
