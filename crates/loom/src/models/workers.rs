//! A request's stages, against its worker. Under loom each urgency has one slot.

use std::pin::pin;

use super::probes::{Counter, poll_once, wait};
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicBool, shared_static};
use crate::explore::explore;
use crate::kernel::spawn;
use crate::shutdown;
use crate::sync::Notify;
use crate::thread::{Builder, Stack};
use crate::worker::{BLOCKING, spawn_blocking};

fn start() {
    shared_static! {
        static STACK: Stack<2048> = Stack::new();
    }
    BLOCKING.add_thread(Builder::new(), &STACK).unwrap();
}

#[test]
fn a_closure_goes_to_its_worker_and_its_result_comes_back() {
    explore(2, || {
        start();
        let drops = Counter::default();
        let token = drops.token().used();
        drop(wait(spawn_blocking(|| token.used())).unwrap());
        assert_eq!(drops.get(), 1);
    });
}

#[test]
fn a_job_that_is_dropped_at_any_stage_drops_its_value_once() {
    explore(2, || {
        start();
        let drops = Counter::default();
        let token = drops.token().used();
        assert!(poll_once(pin!(spawn_blocking(|| token.used()))).is_pending());
        shutdown().unwrap();
        assert_eq!(drops.get(), 1);
    });
}

#[test]
fn the_slot_of_a_dropped_job_goes_to_the_next() {
    explore(2, || {
        start();
        assert!(poll_once(pin!(spawn_blocking(|| 1))).is_pending());
        assert_eq!(wait(spawn_blocking(|| 2)).ok(), Some(2));
    });
}

#[test]
fn a_result_that_gave_its_slot_up_reaches_its_job() {
    explore(2, || {
        start();
        let drops = Counter::default();
        let token = drops.token().used();
        let mut neglected = pin!(spawn_blocking(|| token.used()));
        assert!(poll_once(neglected.as_mut()).is_pending());
        assert_eq!(wait(spawn_blocking(|| 2)).ok(), Some(2));
        drop(wait(neglected).unwrap().used());
        assert_eq!(drops.get(), 1);
    });
}

#[test]
fn a_duty_begins_after_each_request() {
    shared_static! {
        static IS_DUE: AtomicBool = AtomicBool::new(false);
        static DONE: Notify = Notify::new();
    }
    fn duty() {
        if IS_DUE.load(Relaxed) {
            DONE.notify_one();
        }
    }
    explore(2, || {
        start();
        BLOCKING.request_worker(duty).unwrap();
        IS_DUE.store(true, Relaxed);
        BLOCKING.request_worker(duty).unwrap();
        DONE.blocking_notified();
    });
}

#[test]
fn a_shutdown_finishes_a_job_that_was_queued() {
    explore(1, || {
        start();
        let mut job = pin!(spawn_blocking(|| 7));
        assert!(poll_once(job.as_mut()).is_pending());
        let thread = spawn(shutdown);
        assert_eq!(wait(job).ok(), Some(7));
        assert_eq!(thread.join().unwrap(), Ok(()));
    });
}
