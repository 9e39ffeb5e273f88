//! Priorities, cores and time.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use leveret_sim::native;

use crate::horizon::*;

#[test]
fn a_better_thread_runs_at_once_and_others_wait_their_turn() {
    succeeds(|| {
        quiet();
        let worse = spawn(0x31, 0, || note("worse"));
        spawn(0x30, 0, || note("equal"));
        spawn(0x2F, 0, || note("better"));
        compute(50);
        note("main");
        join(worse);
        assert_eq!(history(), ["better", "main", "equal", "worse"]);
    });
}

#[test]
fn a_sleep_of_zero_yields_to_equals_alone_unless_switched() {
    succeeds(|| {
        quiet();
        spawn(0x31, 0, || note("worse"));
        spawn(0x30, 0, || note("equal"));
        sleep(0);
        sleep(0);
        assert_eq!(history(), ["equal"]);
        set_switch(7, true);
        sleep(0);
        assert_eq!(history(), ["equal", "worse"]);
    });
}

fn wake_behind_a_ready_equal() -> Vec<&'static str> {
    let gate = event(ONE_SHOT);
    let woken = spawn(0x31, 0, move || {
        join(gate);
        note("woken");
    });
    sleep(MILLISECOND);
    let ready = spawn(0x31, 0, || note("ready"));
    signal(gate);
    wait_many(&[woken, ready], true, FOR_EVER);
    history()
}

#[test]
fn a_woken_thread_queues_behind_its_equals_unless_switched() {
    succeeds(|| assert_eq!(wake_behind_a_ready_equal(), ["ready", "woken"]));
    succeeds(|| {
        set_switch(6, true);
        assert_eq!(wake_behind_a_ready_equal(), ["woken", "ready"]);
    });
}

#[test]
fn a_deadline_pre_empts_and_the_victim_resumes_ahead_of_its_equals() {
    succeeds(|| {
        spawn(0x20, 0, || {
            sleep(5 * MILLISECOND);
            note("better");
        });
        let equal = spawn(0x30, 0, || note("equal"));
        compute(10);
        note("main");
        join(equal);
        assert_eq!(history(), ["better", "main", "equal"]);
    });
}

#[test]
fn lowering_a_priority_gives_the_core_away() {
    succeeds(|| {
        spawn(0x32, 0, || note("other"));
        ok(0x0C, &[THIS_THREAD, 0x32]);
        assert_eq!(history(), [""; 0]);
        ok(0x0C, &[THIS_THREAD, 0x33]);
        assert_eq!(history(), ["other"]);
    });
}

#[test]
fn priority_is_inherited_along_a_chain_of_mutexes() {
    succeeds(|| {
        let inner = ok(0x13, &[0, 1]);
        let outer = ok(0x13, &[0, 0]);
        spawn(0x2A, 0, move || {
            join(outer);
            join(inner);
            note("middle");
        });
        spawn(0x20, 0, move || {
            join(outer);
            note("high");
        });
        spawn(0x25, 0, || note("bystander"));
        assert_eq!(ok(0x0B, &[0, THIS_THREAD]), 0x20);
        ok(0x14, &[inner]);
        assert_eq!(history(), ["middle", "high", "bystander"]);
        assert_eq!(ok(0x0B, &[0, THIS_THREAD]), 0x30);
    });
}

#[test]
fn two_cores_compute_in_parallel() {
    succeeds(|| {
        let taken = ticks_taken(|| {
            let other = spawn(0x30, 2, || {
                assert_eq!(svc(0x11, &[])[0], 2);
                (0..1000).for_each(|_| _ = svc(0x11, &[]));
            });
            (0..1000).for_each(|_| assert_eq!(svc(0x11, &[])[0], 0));
            join(other);
        });
        assert!((1_000_000..1_300_000).contains(&taken), "{taken}");
    });
}

#[test]
fn the_tick_never_runs_backwards_between_cores() {
    static LATEST: AtomicU64 = AtomicU64::new(0);
    fn publish_ticks(pause: i64) {
        for _ in 0..300 {
            let seen = LATEST.load(SeqCst);
            let now = tick();
            assert!(now >= seen);
            LATEST.fetch_max(now, SeqCst);
            sleep(pause);
        }
    }
    succeeds(|| {
        let other = spawn(0x30, 2, || publish_ticks(7000));
        publish_ticks(0);
        join(other);
    });
}

#[test]
fn a_wake_on_another_core_is_seen_when_the_signal_has_been_paid_for() {
    static WOKE_AT: AtomicU64 = AtomicU64::new(0);
    succeeds(|| {
        quiet();
        let gate = event(ONE_SHOT);
        let other = spawn(0x30, 2, move || {
            join(gate);
            WOKE_AT.store(tick(), SeqCst);
        });
        compute(1);
        let start = tick();
        signal(gate);
        join(other);
        assert_eq!(WOKE_AT.load(SeqCst) - start, 3285 + 340);
    });
}

#[test]
fn a_sleep_costs_its_call_and_its_time_rounded_down() {
    succeeds(|| {
        quiet();
        assert_eq!(ticks_taken(|| sleep(MILLISECOND)), 946 + 268_111);
        let hour = ticks_taken(|| sleep(3_600_000 * MILLISECOND));
        assert_eq!(hour, 946 + 3600 * 268_111_856);
    });
}

#[test]
fn noise_only_ever_makes_a_sleep_a_little_late() {
    succeeds(|| {
        control(&[0x0006_0040, 1]);
        let taken: Vec<_> = (0..500)
            .map(|_| ticks_taken(|| sleep(MILLISECOND)))
            .collect();
        let bounds = 946 + TICKS_PER_MILLISECOND..2 * TICKS_PER_MILLISECOND;
        assert!(taken.iter().all(|ticks| bounds.contains(ticks)));
        assert!(taken.iter().any(|&ticks| ticks != taken[0]));
    });
}

#[test]
fn setting_the_clock_keeps_a_deadline_at_its_distance() {
    succeeds(|| {
        let sleeper = spawn(0x20, 0, || sleep(10 * MILLISECOND));
        control(&[0x0003_0080, 0, 0x100]);
        join(sleeper);
        let milliseconds = (tick() - (0x100 << 32)) as f64 / TICKS_PER_MILLISECOND as f64;
        assert_eq!(milliseconds.round(), 10.0);
    });
}

#[test]
fn a_loop_that_makes_no_call_does_not_freeze_other_threads() {
    static DONE: AtomicBool = AtomicBool::new(false);
    succeeds(|| {
        quiet();
        spawn(0x20, 0, || {
            sleep(10 * MILLISECOND);
            DONE.store(true, SeqCst);
        });
        let mut lookups = 0;
        while !DONE.load(SeqCst) {
            native::thread_block();
            lookups += 1;
        }
        assert_eq!(lookups, 21 * 4096);
    });
}

#[test]
fn control_calls_take_no_time_and_are_not_counted() {
    succeeds(|| {
        quiet();
        let me = ok(0x37, &[0, THIS_THREAD]);
        let other = spawn(0x20, 0, || sleep(0));
        let count = |number, thread| control(&[0x0001_0080, number, thread])[0];
        assert_eq!(
            [count(0x0A, 0), count(0x0A, me), count(0x08, me)],
            [1, 0, 1]
        );
        assert_eq!([count(0x32, 0), count(0x2D, 0), count(0x23, 0)], [0; 3]);
        assert_eq!(count(u32::MAX, 0), 5);
        assert_eq!(ticks_taken(|| assert_eq!(control(&[0x0002_0000]), [1])), 0);
        close(other);
        assert_eq!(control(&[0x0002_0000]), [0]);
        let calls_and_ticks = [6, 0, 3 * 340 + 677 + 5214 + 2937, 0];
        assert_eq!(control(&[0x0007_0000]), [[0; 4], calls_and_ticks].concat());
    });
}

#[test]
fn registers_that_hold_no_result_are_scrambled() {
    succeeds(|| {
        let [result, handle, r2, r3, r4, r5] = svc(0x17, &[0, 0, 2, 3, 4, 5]);
        assert_eq!((result, r4, r5), (0, 4, 5));
        assert!(r2 != 2 && r3 != 3);
        let [result, r1, ..] = svc(0x37, &[0, handle]);
        assert_eq!(result, INVALID_HANDLE);
        assert_ne!(r1, handle);
        assert_eq!(svc(0x2A, &[0, 0x2_0000, 0])[..3], [0, 0x4C56_0001, 0]);
    });
}

#[test]
fn thread_blocks_start_dirty_unless_switched() {
    succeeds(|| {
        set_switch(4, false);
        join(spawn(0x20, 0, || assert!(!read_block().contains(&0))));
        set_switch(4, true);
        join(spawn(0x20, 0, || assert_eq!(read_block(), [0; 0x80])));
    });
}
