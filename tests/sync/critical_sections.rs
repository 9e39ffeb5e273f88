//! The process-wide lock, and `embassy-sync` on top of it.

use core::cell::Cell;

use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;
use embassy_sync::signal::Signal;
use leveret::Result;
use leveret::sync::Watch;
use leveret::thread::{self, Priority};
use leveret::time::{Duration, Instant};

use crate::support::*;

const HOLD: Duration = millis(3);
const HOG: Duration = millis(100);

static HOLDING: Counter = Counter::new();

fn hold() {
    HOLDING.add();
    compute_for(HOLD);
}

/// How long a high thread takes to `need` a lock that a low one holds while a middle one computes.
fn wait_behind_a_hog(low: fn(), need: fn()) -> Duration {
    HOLDING.take();
    let low = at_priority(Priority::LOW, &STACKS[0], low);
    HOLDING.block_until(1);
    let high = at_priority(Priority::HIGH, &STACKS[1], move || {
        let start = Instant::now();
        need();
        start.elapsed()
    });
    compute_for(HOG);
    low.join();
    high.join()
}

leveret::tests!(
    fn a_low_holder_of_the_critical_section_is_raised() {
        let low = || critical_section::with(|_| hold());
        let wait = wait_behind_a_hog(low, || critical_section::with(|_| ()));
        assert!((HOLD / 2..HOG / 2).contains(&wait), "{wait:?}");
    }

    fn a_low_holder_of_an_internal_lock_is_raised() {
        /// A watch clones its value under its lock.
        struct Slow;
        impl Clone for Slow {
            fn clone(&self) -> Self {
                hold();
                Self
            }
        }
        static WATCH: Watch<Slow> = Watch::new(Slow);
        let wait = wait_behind_a_hog(|| _ = WATCH.get(), || _ = WATCH.send(Slow));
        assert!((HOLD / 2..HOG / 2).contains(&wait), "{wait:?}");
    }

    fn a_raised_holder_goes_back_to_its_priority() {
        static ORDER: Log<&str> = Log::new();
        HOLDING.take();
        let low = at_priority(Priority::LOW, &STACKS[0], || {
            critical_section::with(|_| hold());
            ORDER.push("low");
        });
        HOLDING.block_until(1);
        critical_section::with(|_| ());
        compute_for(HOLD);
        ORDER.push("main");
        low.join();
        assert_eq!(ORDER.take(), ["main", "low"]);
    }

    fn nested_sections_on_two_cores_lose_no_increment() {
        static TOTAL: critical_section::Mutex<Cell<u32>> =
            critical_section::Mutex::new(Cell::new(0));
        fn add() {
            for round in 0..100 {
                critical_section::with(|cs| {
                    let seen = critical_section::with(|cs| TOTAL.borrow(cs).get());
                    Instant::now();
                    TOTAL.borrow(cs).set(seen + 1);
                });
                thread::sleep(micros(round % 5 * 7));
            }
        }
        let threads = [
            on_other_core(&STACKS[0], add),
            at_priority(Priority::HIGH, &STACKS[1], add),
            at_priority(Priority::LOW, &STACKS[2], add),
        ];
        add();
        for thread in threads {
            thread.join();
        }
        assert_eq!(critical_section::with(|cs| TOTAL.borrow(cs).get()), 400);
    }

    async fn embassy_sync_works_between_executors_on_two_cores() -> Result<()> {
        static NUMBERS: Channel<CriticalSectionRawMutex, u32, 2> = Channel::new();
        static SUM: Signal<CriticalSectionRawMutex, u32> = Signal::new();
        async fn add_up() {
            let mut sum = 0;
            for _ in 0..100 {
                sum += NUMBERS.receive().await;
            }
            SUM.signal(sum);
        }
        leveret::task_pool!(static ADD_UP: [add_up; 1]);

        let other = executor_on_other_core(&STACKS[0])?;
        ADD_UP.spawn_on(other.spawner(), add_up)?;
        for number in 1..=100 {
            NUMBERS.send(number).await;
        }
        assert_eq!(SUM.wait().await, 5050);
        Ok(())
    }
);
