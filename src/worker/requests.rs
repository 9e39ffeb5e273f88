//! The slots in which closures wait for a worker, and results for their jobs.
//!
//! ```text
//! Free --> Queued --> Running --> Done ------> Free   (the job takes or drops the result)
//!            |           '------> Abandoned -> Free   (the worker drops the result)
//!            '-------------------------------> Free   (the job drops the closure)
//! ```

use core::mem::MaybeUninit;
use core::task::Waker;

use super::{Crew, Urgency};
use crate::config::{REQUEST_WORDS, REQUESTS};
use crate::primitives::{Cell, UnsafeCell, array_of, const_fn};
use crate::sync::permits::Permits;

/// Each urgency has slots of its own, so that bulk work cannot keep an urgent job out.
const LANES: usize = 3;
const SLOTS: usize = LANES * REQUESTS;

#[derive(Clone, Copy)]
pub(super) struct SlotId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Free,
    /// The slot holds the closure, and belongs to whoever holds the lock.
    Queued,
    /// The slot belongs to a worker.
    Running,
    /// The slot belongs to a worker, and the job is gone.
    Abandoned,
    /// The slot holds the result, and belongs to the job.
    Done,
}

/// Runs the closure in a slot, and settles the slot.
///
/// # Safety
///
/// Only for the worker that has just taken the request.
pub(super) type Run = unsafe fn(&'static Crew, SlotId);

pub(super) struct Request {
    pub(super) stage: Stage,
    pub(super) waker: Cell<Option<Waker>>,
    ticket: u32,
    run: Option<Run>,
}

/// The state of every slot. It lies under the crew's lock.
pub(super) struct Requests {
    requests: [Request; SLOTS],
    queued: usize,
    next_ticket: u32,
}

impl Requests {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                requests: array_of!(Request {
                    stage: Stage::Free,
                    waker: Cell::new(None),
                    ticket: 0,
                    run: None,
                }),
                queued: 0,
                next_ticket: 0,
            }
        }
    }

    pub(super) fn get(&mut self, slot: SlotId) -> &mut Request {
        &mut self.requests[slot.0]
    }

    /// Only with a permit of that urgency. The caller must fill the slot before it unlocks.
    pub(super) fn enqueue(&mut self, urgency: Urgency, run: Run) -> SlotId {
        let is_free = |&index: &usize| self.requests[index].stage == Stage::Free;
        let Some(index) = (urgency as usize * REQUESTS..SLOTS)
            .take(REQUESTS)
            .find(is_free)
        else {
            unreachable!("each permit stands for a free slot");
        };
        let request = &mut self.requests[index];
        (request.stage, request.ticket, request.run) = (Stage::Queued, self.next_ticket, Some(run));
        self.next_ticket = self.next_ticket.wrapping_add(1);
        self.queued += 1;
        SlotId(index)
    }

    /// Takes a request out of the queue. Its slot is then the caller's.
    pub(super) fn dequeue(&mut self, slot: SlotId) {
        self.get(slot).stage = Stage::Running;
        self.queued -= 1;
    }

    /// Takes the oldest of the most urgent requests.
    pub(super) fn take_next(&mut self) -> Option<(SlotId, Run)> {
        if self.queued == 0 {
            return None;
        }
        let all = self.requests.iter().enumerate();
        let queued = all.filter(|(_, request)| request.stage == Stage::Queued);
        let age = |request: &Request| self.next_ticket.wrapping_sub(request.ticket);
        let (index, request) =
            queued.max_by_key(|&(index, request)| (index / REQUESTS, age(request)))?;
        let run = request.run?;
        self.dequeue(SlotId(index));
        Some((SlotId(index), run))
    }
}

/// Beside the closure lie the function that runs it, and padding.
#[repr(C, align(8))]
struct Memory(MaybeUninit<[usize; REQUEST_WORDS + 2]>);

/// The memory of every slot, and the right to use one.
pub(super) struct Slots {
    memory: [UnsafeCell<Memory>; SLOTS],
    lanes: [Permits<REQUESTS>; LANES],
}

// SAFETY: a slot's stage gives its memory to one thread at a time, and holds only `Send` values.
unsafe impl Sync for Slots {}

impl Slots {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                memory: array_of!(UnsafeCell::new(Memory(MaybeUninit::uninit()))),
                lanes: array_of!(Permits::new(REQUESTS)),
            }
        }
    }

    pub(super) fn lane(&self, urgency: Urgency) -> &Permits<REQUESTS> {
        &self.lanes[urgency as usize]
    }

    pub(super) fn lane_of(&self, slot: SlotId) -> &Permits<REQUESTS> {
        &self.lanes[slot.0 / REQUESTS]
    }

    /// Where a `V` lies in the slot. It fails the build if it does not fit.
    pub(super) fn place_of<V>(&self, slot: SlotId) -> *mut V {
        const {
            assert!(
                size_of::<V>() <= size_of::<Memory>() && align_of::<V>() <= align_of::<Memory>(),
                "a worker's closure and its result must each fit in LEVERET_REQUEST_WORDS words, \
                 aligned to 8 bytes at most: keep large data in a static, and pass a reference"
            );
        }
        self.memory[slot.0].get().cast()
    }
}
