//! The memory that a worker may touch.
//!
//! It is always a `&'static mut [u8]` that has been moved into the request. So no leak and no
//! cancellation can leave a worker with memory that someone else uses.

use core::future::pending;
use core::mem;

use embassy_futures::select::{Either, select};
use heapless::Vec;
use static_cell::ConstStaticCell;

use super::config::{FILE_BUFFER_BYTES, FILE_BUFFERS};
use crate::horizon::lock::Lock;
use crate::primitives::{const_fn, shared_static};
use crate::sync::permits::Permits;
use crate::worker::Urgency;

shared_static! {
    static SHARED: Pool<FILE_BUFFERS, FILE_BUFFER_BYTES> = Pool::new();
    static URGENT: Pool<1, FILE_BUFFER_BYTES> = Pool::new();
    /// Bulk transfers line up here first, so that only one of them is ever ahead of a normal one.
    static BULK_TURN: Permits<1> = Permits::new(1);
}

/// A buffer that goes back to its pool when it is dropped, which may wake a task. So it must not
/// be dropped under a lock.
pub(super) struct Memory {
    pub(super) bytes: &'static mut [u8],
    pub(super) role: Role,
    pool: Option<&'static dyn TakeBack>,
    _turn: Option<BulkTurn>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The caller's own buffer.
    Owned,
    /// It stands in for a borrowed buffer, for one transfer. Others may be waiting for it.
    StandIn,
    /// A listing's or a buffered writer's. Its transfer cannot be repeated, so it is never cut.
    Kept,
}

impl Memory {
    pub(super) fn owned(bytes: &'static mut [u8]) -> Self {
        Self {
            bytes,
            role: Role::Owned,
            pool: None,
            _turn: None,
        }
    }

    /// Only for what was made by [`owned`](Self::owned).
    pub(super) fn into_owned(mut self) -> &'static mut [u8] {
        mem::take(&mut self.bytes)
    }

    /// Waits for a buffer to stand in for a borrowed one.
    pub(super) async fn stand_in(urgency: Urgency) -> Self {
        let mut turn = None;
        if urgency == Urgency::Low {
            BULK_TURN.take().await;
            turn = Some(BulkTurn);
        }
        // Another urgent read may hold the one buffer until this very task polls it.
        let reserved = async {
            match urgency {
                Urgency::High => URGENT.permits.take().await,
                _ => pending().await,
            }
        };
        let mut memory = match select(reserved, SHARED.permits.take()).await {
            Either::First(()) => URGENT.hand_out(Role::StandIn),
            Either::Second(()) => SHARED.hand_out(Role::StandIn),
        };
        memory._turn = turn;
        memory
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(pool) = self.pool {
            pool.take_back(mem::take(&mut self.bytes));
        }
    }
}

struct BulkTurn;

impl Drop for BulkTurn {
    fn drop(&mut self) {
        BULK_TURN.give();
    }
}

trait TakeBack: Sync {
    fn take_back(&self, bytes: &'static mut [u8]);
}

/// Aligned, so that it is copied by words.
#[repr(align(8))]
struct Buffer<const BYTES: usize>([u8; BYTES]);

/// `COUNT` buffers of `BYTES` each.
pub(super) struct Pool<const COUNT: usize, const BYTES: usize> {
    /// Moved to `free` on first use, since a static that held the addresses would not be zeros.
    buffers: ConstStaticCell<[Buffer<BYTES>; COUNT]>,
    free: Lock<Vec<&'static mut [u8], COUNT>>,
    permits: Permits<COUNT>,
}

impl<const COUNT: usize, const BYTES: usize> Pool<COUNT, BYTES> {
    const_fn! {
        pub(super) const fn new() -> Self {
            Self {
                buffers: ConstStaticCell::new([const { Buffer([0; BYTES]) }; COUNT]),
                free: Lock::new(Vec::new()),
                permits: Permits::new(COUNT),
            }
        }
    }

    pub(super) fn try_take(&'static self) -> Option<Memory> {
        self.permits.try_take().then(|| self.hand_out(Role::Kept))
    }

    /// Only with a permit.
    fn hand_out(&'static self, role: Role) -> Memory {
        let mut free = self.free.lock();
        if free.is_empty()
            && let Some(buffers) = self.buffers.try_take()
        {
            free.extend(buffers.iter_mut().map(|buffer| &mut buffer.0[..]));
        }
        let Some(bytes) = free.pop() else {
            unreachable!("each permit stands for a free buffer");
        };
        Memory {
            bytes,
            role,
            pool: Some(self),
            _turn: None,
        }
    }
}

impl<const COUNT: usize, const BYTES: usize> TakeBack for Pool<COUNT, BYTES> {
    fn take_back(&self, bytes: &'static mut [u8]) {
        // There is room: it came from here.
        let _ = self.free.lock().push(bytes);
        self.permits.give();
    }
}
