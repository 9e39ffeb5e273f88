//! Embassy on Horizon, as quick as we can make it.
//!
//! It parks as Leveret does, on a semaphore whose timeout is the nearest deadline. A wake from its
//! own thread only sets a flag. Its clock is the system tick unconverted, and its timer queue is
//! searched only when a timer is due.

use core::arch::asm;
use core::cell::RefCell;
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicBool, AtomicU32};
use core::task::Waker;

use critical_section::Mutex;
use embassy_executor::{Spawner, raw};
use embassy_time_driver::{Driver, time_driver_impl};
use embassy_time_queue_utils::Queue;
use leveret::horizon::Semaphore;
use leveret::time::{Duration, Instant};
use static_cell::StaticCell;

const AWAKE: u32 = 0;
const PARKED: u32 = 1;
const RUNG: u32 = 2;

pub struct Port {
    thread: usize,
    has_work: AtomicBool,
    state: AtomicU32,
    doorbell: Semaphore,
}

fn thread_block() -> usize {
    let block;
    // SAFETY: user mode may read this register, which is constant for a thread.
    unsafe { asm!("mrc p15, 0, {}, c13, c0, 3", out(reg) block, options(pure, nomem, nostack)) };
    block
}

impl Port {
    #[inline]
    fn pend(&self) {
        if self.thread == thread_block() {
            self.has_work.store(true, Relaxed);
        } else if self.state.swap(RUNG, AcqRel) == PARKED {
            // It fails only if an earlier ring is still to be heard.
            let _ = self.doorbell.release(1);
        }
    }

    fn idle(&self) {
        let timeout = match DRIVER.nearest() {
            NEVER => Duration::MAX,
            nearest => match DRIVER.now() {
                now if now >= nearest => return DRIVER.expire(now),
                // 3.73 ns a tick, rounded up, with no division.
                now => nanoseconds((nearest - now) * 3_910_965 / (1 << 20) + 1),
            },
        };
        if self.state.swap(PARKED, AcqRel) == AWAKE {
            let _ = self.doorbell.blocking_wait_timeout(timeout);
        }
        self.state.swap(AWAKE, Acquire);
    }
}

fn nanoseconds(count: u64) -> Duration {
    Duration::new(0, count.min(999_999_999) as u32)
}

#[unsafe(no_mangle)]
fn __pender(port: *mut ()) {
    // SAFETY: it is the context that `Executor::new` gave, which is static.
    unsafe { &*port.cast::<Port>() }.pend();
}

pub struct Executor {
    raw: &'static raw::Executor,
    port: &'static Port,
}

impl Executor {
    pub fn new() -> Self {
        static STORAGE: StaticCell<Port> = StaticCell::new();
        static RAW: StaticCell<raw::Executor> = StaticCell::new();
        let port: &Port = STORAGE.init(Port {
            thread: thread_block(),
            has_work: AtomicBool::new(false),
            state: AtomicU32::new(AWAKE),
            doorbell: Semaphore::new(0, 1).unwrap(),
        });
        let raw = RAW.init(raw::Executor::new(ptr::from_ref(port).cast_mut().cast()));
        Self { raw, port }
    }

    pub fn spawner(&self) -> Spawner {
        self.raw.spawner()
    }

    /// Polls the tasks that are ready.
    #[inline]
    pub fn run_ready(&mut self) {
        self.port.has_work.store(false, Relaxed);
        // SAFETY: `&mut self` shows that no poll is under way.
        unsafe { self.raw.poll() };
    }

    /// Runs until `is_done`. Unlike Leveret, it spends nothing on timers while it is busy.
    pub fn run_until(&mut self, is_done: impl Fn() -> bool) {
        loop {
            self.run_ready();
            if !self.port.has_work.load(Relaxed) {
                if is_done() {
                    return;
                }
                self.port.idle();
            }
        }
    }
}

const NEVER: u64 = u64::MAX;

/// The queue, and its nearest deadline. Timers are armed only on the executor's thread.
struct Timers(Mutex<RefCell<(Queue, u64)>>);

time_driver_impl!(static DRIVER: Timers = Timers(Mutex::new(RefCell::new((Queue::new(), NEVER)))));

impl Timers {
    fn nearest(&self) -> u64 {
        critical_section::with(|cs| self.0.borrow_ref(cs).1)
    }

    fn expire(&self, now: u64) {
        critical_section::with(|cs| {
            let (queue, nearest) = &mut *self.0.borrow_ref_mut(cs);
            *nearest = queue.next_expiration(now);
        });
    }
}

impl Driver for Timers {
    fn now(&self) -> u64 {
        Instant::now().ticks()
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        critical_section::with(|cs| {
            let (queue, nearest) = &mut *self.0.borrow_ref_mut(cs);
            queue.schedule_wake(at, waker);
            *nearest = at.min(*nearest);
        });
    }
}
