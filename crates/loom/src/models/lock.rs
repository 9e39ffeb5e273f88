//! The internal lock, the critical section on it, and the parker under both.

use critical_section::Impl;

use super::probes::Counter;
use crate::critical::CriticalSection;
use crate::explore::explore;
use crate::horizon::clock::KernelTimeout;
use crate::horizon::lock::Lock;
use crate::horizon::parker::Parker;
use crate::horizon::shared_objects::close_unused;
use crate::kernel::{self, join_all, spawn};
use crate::primitives::Ordering::Relaxed;
use crate::primitives::{AtomicBool, shared_static};
use crate::thread::{Builder, Priority, Stack, adopt};

shared_static! {
    static COUNT: Lock<u32> = Lock::new(0);
    static PARKER: Parker = Parker::new();
    static IS_READY: AtomicBool = AtomicBool::new(false);
    static STACK: Stack<2048> = Stack::new();
}

fn add() {
    *COUNT.lock() += 1;
}

#[test]
fn two_threads_take_turns() {
    explore(4, || {
        let thread = spawn(add);
        add();
        add();
        thread.join().unwrap();
        assert_eq!(*COUNT.lock(), 3);
    });
}

#[test]
fn a_release_wakes_two_sleepers() {
    explore(2, || {
        let held = COUNT.lock();
        let threads = [spawn(add), spawn(add)];
        drop(held);
        join_all(threads);
        assert_eq!(*COUNT.lock(), 2);
    });
}

#[test]
fn the_holder_finds_the_last_kernel_mutex_that_the_sleeper_made() {
    explore(3, || {
        kernel::limit_mutexes(1);
        let thread = spawn(add);
        add();
        thread.join().unwrap();
        assert_eq!(*COUNT.lock(), 2);
    });
}

#[test]
fn it_works_with_no_kernel_mutex() {
    explore(3, || {
        kernel::limit_mutexes(0);
        let thread = spawn(add);
        add();
        thread.join().unwrap();
        assert_eq!(*COUNT.lock(), 2);
    });
}

#[test]
fn a_shutdown_closes_nothing_that_a_sleeper_uses() {
    explore(2, || {
        let held = COUNT.lock();
        let threads = [spawn(add), spawn(close_unused)];
        drop(held);
        join_all(threads);
        assert_eq!(*COUNT.lock(), 1);
    });
}

#[test]
fn a_holder_has_its_waiter_s_priority_until_it_releases() {
    explore(2, || {
        let high = Builder::new().priority(Priority::HIGH);
        let thread = high.spawn(&STACK, add);
        let _known = adopt().unwrap();
        let held = COUNT.lock();
        // If the other thread is yet to add, it will have to wait for this one.
        while *held == 0 && kernel::priority() != 0x28 {
            loom::thread::yield_now();
        }
        drop(held);
        assert_eq!(kernel::priority(), 0x30);
        thread.unwrap().join();
    });
}

#[test]
fn a_place_in_the_roster_passes_to_the_next_thread() {
    explore(2, || {
        let known = adopt().unwrap();
        let low = Builder::new().priority(Priority::LOW);
        let thread = low.spawn(&STACK, || {
            add();
            (kernel::priority(), crate::thread::name())
        });
        drop(known);
        add();
        assert_eq!(thread.unwrap().join(), (0x38, Some("unnamed")));
    });
}

fn in_critical_section(body: impl FnOnce()) {
    // SAFETY: the calls are paired, on one thread.
    unsafe {
        #[allow(clippy::let_unit_value, reason = "features choose its type")]
        let state = CriticalSection::acquire();
        body();
        CriticalSection::release(state);
    }
}

#[test]
fn a_critical_section_ends_with_the_outermost() {
    explore(3, || {
        let count = Counter::default();
        let nest = |count: Counter| {
            in_critical_section(|| {
                in_critical_section(|| count.add());
                count.add();
            });
        };
        let theirs = count.clone();
        let thread = spawn(move || nest(theirs));
        nest(count.clone());
        thread.join().unwrap();
        assert_eq!(count.get(), 4);
    });
}

fn park_until_ready() {
    while !IS_READY.load(Relaxed) {
        PARKER.park(KernelTimeout::FOREVER);
    }
}

#[test]
fn an_unpark_is_never_lost_and_shows_what_came_before() {
    explore(5, || {
        let thread = spawn(|| {
            IS_READY.store(true, Relaxed);
            PARKER.unpark();
        });
        park_until_ready();
        thread.join().unwrap();
    });
}

#[test]
fn a_shutdown_does_not_take_the_arbiter_from_under_an_unpark() {
    explore(2, || {
        let waking = spawn(|| {
            IS_READY.store(true, Relaxed);
            PARKER.unpark();
        });
        let closing = spawn(close_unused);
        park_until_ready();
        join_all([waking, closing]);
    });
}
