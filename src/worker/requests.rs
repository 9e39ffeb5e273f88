//! The slots in which closures wait for a worker, and results for their jobs.
//!
//! ```text
//! Free --> Queued --> Running --> Done ------> Free   (the result is taken, dropped or moved)
//!            |           '------> Abandoned -> Free   (the worker drops the result)
//!            '-------------------------------> Free   (the job drops the closure)
//! ```
//!
//! A slot that is done counts as vacant: a job that needs it moves the result into the job that it
//! is for. So a job that is left unpolled keeps no other waiting.

use core::marker::PhantomPinned;
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::task::Waker;

use super::{Urgency, WorkerPool};
use crate::base::const_text::ConstText;
use crate::base::primitives::{Cell, UnsafeCell, array_of, const_fn};
use crate::base::settings::{REQUEST_WORDS, REQUESTS};
use crate::wait::permits::Permits;

/// Each urgency has slots of its own, so that bulk work cannot keep an urgent job out.
const LANES: usize = 3;
pub(super) const SLOTS: usize = LANES * REQUESTS;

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
    /// The slot holds the result, and belongs to whoever holds the lock.
    Done,
}

/// Runs the closure in a slot, and settles the slot.
///
/// # Safety
///
/// Only for the worker that has just taken the request.
pub(super) type Run = unsafe fn(&'static WorkerPool, SlotId);

/// Where a result goes if its slot is needed. It lies in the job, under the pool's lock.
pub(super) struct Home<T>(UnsafeCell<Option<T>>, PhantomPinned);

// SAFETY: only the holder of the pool's lock reaches the value.
unsafe impl<T: Send> Sync for Home<T> {}

impl<T> Home<T> {
    pub(super) fn new() -> Self {
        Self(UnsafeCell::new(None), PhantomPinned)
    }

    /// # Safety
    ///
    /// Only under the pool's lock.
    pub(super) unsafe fn take(&self) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { (*self.0.get()).take() }
    }

    pub(super) fn address(&self) -> HomeAddress {
        HomeAddress {
            home: NonNull::from(self).cast(),
            // SAFETY: `enqueue` calls it under the lock, with this home and a slot that has a `T`.
            move_in: |home, slots, slot| unsafe {
                let result = slots.place_of::<T>(slot).read();
                home.cast::<Self>().as_ref().0.get().write(Some(result));
            },
        }
    }
}

/// A [`Home`] of any type.
pub(super) struct HomeAddress {
    home: NonNull<()>,
    move_in: unsafe fn(NonNull<()>, &Slots, SlotId),
}

// SAFETY: results are `Send`, and the home is reached only under the pool's lock.
unsafe impl Send for HomeAddress {}

pub(super) struct Request {
    pub(super) stage: Stage,
    pub(super) waker: Cell<Option<Waker>>,
    ticket: u32,
    run: Option<Run>,
    home: Option<HomeAddress>,
}

/// The state of every slot. It lies under the pool's lock.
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
    home: None,
                    }),
                    queued: 0,
                    next_ticket: 0,
                }
            }
        }

    pub(super) fn get(&mut self, slot: SlotId) -> &mut Request {
        &mut self.requests[slot.0]
    }

    /// Queues a request in a vacant slot.
    ///
    /// # Safety
    ///
    /// The caller must have a permit of that urgency, and fill the slot before it unlocks. `home`
    /// must be for the result of `run`, and stay in place until the request is free or abandoned,
    /// or the result has moved in.
    pub(super) unsafe fn enqueue(
        &mut self,
        slots: &Slots,
        urgency: Urgency,
        run: Run,
        home: HomeAddress,
    ) -> SlotId {
        let lane = (urgency as usize * REQUESTS..SLOTS).take(REQUESTS);
        let first_at = |stage| lane.clone().find(|&at| self.requests[at].stage == stage);
        let Some(index) = first_at(Stage::Free).or_else(|| first_at(Stage::Done)) else {
            unreachable!("each permit stands for a vacant slot");
        };
        let request = &mut self.requests[index];
        if let (Stage::Done, Some(earlier)) = (request.stage, request.home.replace(home)) {
            // SAFETY: the slot holds the result, and the promise made for that request stands.
            unsafe { (earlier.move_in)(earlier.home, slots, SlotId(index)) };
        }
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

    /// The waker of a request that no worker has taken. Each is given once.
    pub(super) fn take_queued_waker(&mut self) -> Option<Waker> {
        let requests = self.requests.iter();
        let mut queued = requests.filter(|request| request.stage == Stage::Queued);
        queued.find_map(|request| request.waker.take())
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

/// Beside the closure lie the functions that run and report it, a call's session, and padding.
#[repr(C, align(8))]
struct Memory(MaybeUninit<[usize; REQUEST_WORDS + 8]>);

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
        const { assert_fits(size_of::<V>(), align_of::<V>()) };
        self.memory[slot.0].get().cast()
    }
}

const fn assert_fits(bytes: usize, alignment: usize) {
    let message = if bytes > size_of::<Memory>() {
        let missing = (bytes - size_of::<Memory>()).div_ceil(size_of::<usize>());
        ConstText::new()
            .text("a job's closure or result needs a request of ")
            .number(bytes)
            .text(" bytes, but one has ")
            .number(size_of::<Memory>())
            .text(": keep large data in a static and pass a reference, ")
            .text("or raise LEVERET_REQUEST_WORDS to ")
            .number(REQUEST_WORDS + missing)
    } else if alignment > align_of::<Memory>() {
        ConstText::new()
            .text("a job's closure or result is aligned to ")
            .number(alignment)
            .text(" bytes, but a request to 8: keep it in a static and pass a reference")
    } else {
        return;
    };
    panic!("{}", message.as_str());
}
