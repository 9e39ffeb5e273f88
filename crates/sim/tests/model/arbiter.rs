//! ArbitrateAddress.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use crate::horizon::*;

static WORD: AtomicI32 = AtomicI32::new(-1);

fn arbitrate(arbiter: Handle, kind: u32, value: i32, nanos: i64) -> u32 {
    let [low, high] = halves(nanos);
    svc(
        0x22,
        &[arbiter, address(&WORD), kind, value as u32, low, high],
    )[0]
}

#[test]
fn sleepers_wake_best_first_and_only_through_their_own_arbiter() {
    succeeds(|| {
        let (arbiter, other) = (ok(0x21, &[]), ok(0x21, &[]));
        for (priority, name) in [(0x22, "first"), (0x22, "second"), (0x21, "best")] {
            spawn(priority, 0, move || {
                assert_eq!(arbitrate(arbiter, 1, 0, 0), 0);
                note(name);
            });
        }
        arbitrate(other, 0, -1, 0);
        arbitrate(arbiter, 0, 1, 0);
        assert_eq!(history(), ["best"]);
        arbitrate(arbiter, 0, -1, 0);
        assert_eq!(history(), ["best", "first", "second"]);
    });
}

#[test]
fn the_word_is_signed_and_is_decremented_only_before_a_sleep() {
    succeeds(|| {
        let arbiter = ok(0x21, &[]);
        assert_eq!(arbitrate(arbiter, 2, -1, 0), 0);
        assert_eq!(arbitrate(arbiter, 4, -1, FOR_EVER), TIMEOUT);
        assert_eq!(WORD.load(SeqCst), -1);
        let taken = ticks_taken(|| assert_eq!(arbitrate(arbiter, 4, 0, MILLISECOND), TIMEOUT));
        assert!(taken > TICKS_PER_MILLISECOND);
        assert_eq!(WORD.load(SeqCst), -2);
    });
}

#[test]
fn a_woken_timed_sleeper_gets_the_code_that_the_switch_says() {
    succeeds(|| {
        let arbiter = ok(0x21, &[]);
        for (switch, code) in [(false, 0), (true, TIMEOUT)] {
            set_switch(2, switch);
            spawn(0x31, 0, move || _ = arbitrate(arbiter, 0, 1, 0));
            assert_eq!(arbitrate(arbiter, 3, 0, FOR_EVER), code);
        }
    });
}

#[test]
fn waking_nobody_costs_a_worse_thread_more() {
    succeeds(|| {
        quiet();
        let arbiter = ok(0x21, &[]);
        assert_eq!(ticks_taken(|| _ = arbitrate(arbiter, 0, 1, 0)), 5664);
        ok(0x0C, &[THIS_THREAD, 0x31]);
        assert_eq!(ticks_taken(|| _ = arbitrate(arbiter, 0, 1, 0)), 5664 + 1614);
    });
}

#[test]
fn a_bad_word_stops_the_run() {
    stops_with("not aligned", || {
        svc(0x22, &[ok(0x21, &[]), address(&WORD) + 1, 1]);
    });
    stops_with("may not read the 4 bytes at 0x00000000", || {
        svc(0x22, &[ok(0x21, &[]), 0, 1]);
    });
}
