//! The parker, on which every blocking wait sleeps.

use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicBool, shared_static};
use crate::explore::explore;
use crate::horizon::clock::KernelTimeout;
use crate::kernel::{join_all, spawn};
use crate::wait::parker::Parker;
use crate::wait::shared_objects::close_unused;

shared_static! {
    static PARKER: Parker = Parker::new();
    static IS_READY: AtomicBool = AtomicBool::new(false);
}

fn make_ready() {
    IS_READY.store(true, Relaxed);
    PARKER.unpark();
}

fn park_until_ready() {
    while !IS_READY.load(Relaxed) {
        PARKER.park(KernelTimeout::FOREVER);
    }
}

#[test]
fn an_unpark_is_never_lost_and_shows_what_came_before() {
    explore(5, || {
        let thread = spawn(make_ready);
        park_until_ready();
        thread.join().unwrap();
    });
}

#[test]
fn a_shutdown_does_not_take_the_arbiter_from_under_a_park_or_an_unpark() {
    explore(2, || {
        // Makes the arbiter.
        PARKER.park(KernelTimeout::ZERO);
        let threads = [spawn(make_ready), spawn(close_unused)];
        park_until_ready();
        join_all(threads);
    });
}
