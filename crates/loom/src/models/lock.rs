//! The internal lock, and the critical section on it.

use critical_section::Impl;

use super::probes::Counter;
use crate::base::primitives::shared_static;
use crate::explore::explore;
use crate::kernel::{self, join_all, spawn};
use crate::sync::critical::CriticalSection;
use crate::thread::{Builder, JoinHandle, Priority, Stack, adopt};
use crate::wait::lock::Lock;
use crate::wait::shared_objects::close_unused;

shared_static! {
    static COUNT: Lock<u32> = Lock::new(0);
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
        let thread = spawn(add);
        kernel::refuse(kernel::CREATE_MUTEX);
        add();
        thread.join().unwrap();
        assert_eq!(*COUNT.lock(), 2);
    });
}

#[test]
fn it_works_with_no_kernel_mutex() {
    explore(3, || {
        let add_with_none = || {
            kernel::refuse(kernel::CREATE_MUTEX);
            add();
        };
        let thread = spawn(add_with_none);
        add_with_none();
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

/// Holds the lock until `waiter`, which is high and adds, has lent its priority or been first.
fn expect_a_loan(waiter: JoinHandle<()>) {
    let held = COUNT.lock();
    while *held == 0 && kernel::priority() != 0x28 {
        loom::thread::yield_now();
    }
    drop(held);
    assert_eq!(kernel::priority(), 0x30);
    waiter.join();
}

fn spawn_high(body: fn()) -> JoinHandle<()> {
    let high = Builder::new().priority(Priority::HIGH);
    high.spawn(&STACK, body).unwrap()
}

#[test]
fn a_holder_has_its_waiter_s_priority_until_it_releases() {
    explore(2, || {
        let waiter = spawn_high(add);
        let _known = adopt().unwrap();
        expect_a_loan(waiter);
    });
}

#[test]
fn a_place_in_the_registry_keeps_nothing_of_its_last_thread() {
    explore(2, || {
        let last = spawn_high(|| ());
        let _known = adopt().unwrap();
        last.join();
        assert_eq!(crate::thread::name(), None);
        expect_a_loan(spawn_high(add));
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
