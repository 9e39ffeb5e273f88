//! Events, timers, semaphores and mutexes, and waits on several at once.

use crate::horizon::*;

fn spawn_waiter(priority: u32, object: Handle, name: &'static str) {
    spawn(priority, 0, move || {
        join(object);
        note(name);
    });
}

fn set_timer(timer: Handle, delay: i64, period: i64) {
    let ([delay_low, delay_high], [period_low, period_high]) = (halves(delay), halves(period));
    ok(
        0x1B,
        &[timer, period_low, delay_low, delay_high, period_high],
    );
}

#[test]
fn a_one_shot_event_serves_the_best_waiter_and_merges_signals() {
    succeeds(|| {
        let gate = event(ONE_SHOT);
        spawn_waiter(0x22, gate, "first");
        spawn_waiter(0x22, gate, "second");
        spawn_waiter(0x21, gate, "best");
        signal(gate);
        assert_eq!(history(), ["best"]);
        (0..4).for_each(|_| signal(gate));
        assert_eq!(history(), ["best", "first", "second"]);
        assert_eq!([wait(gate, 0), wait(gate, 0)], [0, TIMEOUT]);
    });
}

#[test]
fn a_sticky_event_releases_everyone_until_cleared() {
    succeeds(|| {
        let gate = event(STICKY);
        spawn_waiter(0x22, gate, "one");
        spawn_waiter(0x22, gate, "two");
        signal(gate);
        assert_eq!(history(), ["one", "two"]);
        assert_eq!(wait(gate, 0), 0);
        ok(0x19, &[gate]);
        assert_eq!(wait(gate, 0), TIMEOUT);
    });
}

#[test]
fn a_pulse_is_kept_or_lost_as_the_switch_says() {
    succeeds(|| {
        let gate = event(PULSE);
        set_switch(5, false);
        signal(gate);
        assert_eq!([wait(gate, 0), wait(gate, 0)], [0, TIMEOUT]);
        set_switch(5, true);
        spawn_waiter(0x22, gate, "one");
        spawn_waiter(0x22, gate, "two");
        signal(gate);
        assert_eq!(history(), ["one", "two"]);
        signal(gate);
        assert_eq!(wait(gate, 0), TIMEOUT);
    });
}

#[test]
fn a_semaphore_refuses_to_pass_its_maximum() {
    succeeds(|| {
        assert_eq!(svc(0x15, &[0, 3, 2])[0], 0xD900_07EE);
        let semaphore = ok(0x15, &[0, 1, 2]);
        assert_eq!(svc(0x16, &[0, semaphore, 2])[0], 0xD8E0_07FD);
        assert_eq!(ok(0x16, &[0, semaphore, 1]), 1);
        assert_eq!([0; 3].map(|_| wait(semaphore, 0)), [0, 0, TIMEOUT]);
    });
}

#[test]
fn a_mutex_is_recursive_and_only_its_holder_releases_it() {
    succeeds(|| {
        let mutex = ok(0x13, &[0, 1]);
        join(mutex);
        spawn(0x20, 0, move || {
            assert_eq!(svc(0x14, &[mutex])[0], 0xD8E0_041F);
            join(mutex);
            note("locked");
        });
        ok(0x14, &[mutex]);
        assert_eq!(history(), [""; 0]);
        ok(0x14, &[mutex]);
        assert_eq!(history(), ["locked"]);
        assert_eq!(wait(mutex, 0), 0, "a thread's exit frees its mutexes");
    });
}

#[test]
fn a_periodic_timer_does_not_drift_and_keeps_its_signal_when_cancelled() {
    succeeds(|| {
        let timer = ok(0x1A, &[0, ONE_SHOT]);
        let taken = ticks_taken(|| {
            set_timer(timer, 7 * MILLISECOND, 2 * MILLISECOND);
            (0..=100).for_each(|_| join(timer));
        });
        assert_eq!(taken / TICKS_PER_MILLISECOND, 207);
        sleep(5 * MILLISECOND);
        ok(0x1C, &[timer]);
        assert_eq!([wait(timer, 0), wait(timer, 9 * MILLISECOND)], [0, TIMEOUT]);
        set_timer(timer, 0, 0);
        sleep(MILLISECOND);
        ok(0x1D, &[timer]);
        assert_eq!(wait(timer, 9 * MILLISECOND), TIMEOUT);
    });
}

#[test]
fn a_forgotten_periodic_timer_does_not_hide_a_deadlock() {
    stops_with("deadlock", || {
        set_timer(ok(0x1A, &[0, PULSE]), 0, 1000);
        sleep(3_600_000 * MILLISECOND);
        sleep(FOR_EVER);
    });
}

#[test]
fn a_wait_for_any_takes_the_lowest_ready_index_alone() {
    succeeds(|| {
        let events = [0; 3].map(|_| event(ONE_SHOT));
        signal(events[2]);
        signal(events[1]);
        assert_eq!(wait_many(&events, false, 0), (0, 1));
        assert_eq!(wait_many(&events, false, 0), (0, 2));
        assert_eq!(wait_many(&events, false, 1000), (TIMEOUT, u32::MAX));
        spawn(0x31, 0, move || signal(events[0]));
        let twice = [events[0], events[1], events[0]];
        assert_eq!(wait_many(&twice, false, FOR_EVER), (0, 2));
    });
}

#[test]
fn a_wait_for_all_takes_nothing_until_it_can_take_everything() {
    succeeds(|| {
        let events = [0; 2].map(|_| event(ONE_SHOT));
        signal(events[0]);
        assert_eq!(wait_many(&events, true, 1000).0, TIMEOUT);
        spawn(0x31, 0, move || signal(events[1]));
        assert_eq!(wait_many(&events, true, FOR_EVER).0, 0);
        assert_eq!(wait_many(&events, false, 0).0, TIMEOUT);
    });
}

#[test]
fn bad_lists_fail_and_empty_ones_sleep() {
    succeeds(|| {
        let ready = event(STICKY);
        signal(ready);
        let arbiter = ok(0x21, &[]);
        assert_eq!(wait_many(&[ready, 0x1234], false, 0).0, INVALID_HANDLE);
        assert_eq!(wait_many(&[ready, arbiter], false, 0).0, INVALID_HANDLE);
        assert_eq!(svc(0x25, &[0, 0, 0, 0, 0])[0], 0xD8E0_07F6);
        assert_eq!(svc(0x25, &[0, address(&ready), u32::MAX])[0], 0xE0E0_1BFD);
        assert_eq!(wait_many(&[], true, FOR_EVER).0, 0);
        let taken = ticks_taken(|| assert_eq!(wait_many(&[], false, MILLISECOND).0, TIMEOUT));
        assert!(taken > TICKS_PER_MILLISECOND);
    });
}

#[test]
fn an_object_outlives_a_closed_handle_through_a_duplicate() {
    succeeds(|| {
        let original = event(ONE_SHOT);
        let duplicate = ok(0x27, &[0, original]);
        spawn_waiter(0x20, original, "woken");
        close(original);
        assert_eq!(svc(0x18, &[original])[0], INVALID_HANDLE);
        assert_eq!(svc(0x23, &[original])[0], INVALID_HANDLE);
        signal(duplicate);
        assert_eq!(history(), ["woken"]);
    });
}

#[test]
fn unconfirmed_arguments_stop_the_run() {
    stops_with("the timeout is -2 ns", || sleep(-2));
    stops_with("the delay is -1 ns", || set_timer(ok(0x1A, &[]), -1, 0));
    stops_with("no reset type 3", || _ = event(3));
    stops_with("257 handles", || _ = wait_many(&[0; 257], false, 0));
    stops_with("lists an object twice", || {
        wait_many(&[event(STICKY); 2], true, 0);
    });
}
