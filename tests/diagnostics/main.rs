//! The figures of the feature `diagnostics`.
#![no_std]

#[path = "../support/mod.rs"]
mod support;

use leveret::diagnostics::{self, PoolStats, TaskStats};
use leveret::task::yield_now;
use leveret::thread::Priority;
use leveret::time::{Duration, Instant, Ticker};
use leveret::{Result, Spawner, task_pool};
use support::*;

fn pool(name: &str) -> PoolStats {
    diagnostics::pools().find(|pool| pool.name == name).unwrap()
}

fn task(name: &str) -> TaskStats {
    diagnostics::tasks().find(|task| task.name == name).unwrap()
}

async fn hog() {
    yield_now().await;
    compute_for(millis(50));
}

async fn victim() {
    yield_times(2).await;
}

// On an emulator all tests share one process, where earlier tasks stay listed under their names.
async fn awaited() {
    victim().await;
}

async fn program() {
    hog().await;
}

/// The worst lateness in 20 beats.
async fn metronome() -> Duration {
    let mut ticker = Ticker::every(millis(4));
    let mut worst = Duration::ZERO;
    for _ in 0..20 {
        let due = ticker.next().await;
        worst = worst.max(Instant::now() - due);
    }
    worst
}

leveret::tests!(
    async fn a_long_poll_is_named_and_a_better_executor_misses_nothing(
        spawner: Spawner,
    ) -> Result<()> {
        task_pool! {
            static WORK: [256 bytes; 2];
            static METRONOME: [metronome; 1];
        }
        let better = executor_at(Priority::HIGH, &STACKS[0])?;
        let beats = METRONOME.spawn_on(better.spawner(), metronome)?;
        WORK.spawn(spawner, hog)?;
        WORK.spawn(spawner, victim)?.await?;
        assert!(beats.await? < millis(4));

        let (hog, victim) = (task("diagnostics::hog"), task("diagnostics::victim"));
        assert_eq!((hog.pool, hog.polls, hog.is_finished), ("WORK", 2, true));
        assert_eq!(victim.polls, 3);
        assert!(hog.longest_poll >= millis(50) && hog.longest_delay < millis(25));
        assert!(victim.longest_delay >= millis(50) && victim.longest_poll < millis(25));

        // The pool remembers it after other tasks have had the slots.
        let (first, second) = (
            WORK.spawn(spawner, yield_now)?,
            WORK.spawn(spawner, yield_now)?,
        );
        first.await.and(second.await)?;
        assert!(diagnostics::tasks().all(|task| task.name != hog.name));
        let work = pool("WORK");
        assert_eq!(
            (work.slowest_task, work.longest_poll),
            (Some(hog.name), hog.longest_poll)
        );
        Ok(())
    }

    async fn a_pool_counts_its_slots_and_their_peak(spawner: Spawner) -> Result<()> {
        task_pool!(static FIVE: [64 bytes; 5]);
        let [first, second, _third] = [(); 3].map(|()| FIVE.spawn(spawner, yield_now).unwrap());
        first.await.and(second.await)?;
        let stats = pool("FIVE");
        assert_eq!((stats.in_use, stats.peak, stats.capacity), (1, 3, 5));
        assert!(stats.bytes > 5 * 64);
        Ok(())
    }

    async fn the_report_lists_pools_tasks_threads_and_objects(spawner: Spawner) -> Result<()> {
        task_pool!(static LISTED: [victim; 2]);
        LISTED.spawn(spawner, victim)?;
        for _ in 0..2 {
            on_other_core(&STACKS[1], || ()).join();
        }
        let mut others = diagnostics::threads().filter(|thread| thread.name == "other core");
        let stack = others.next().unwrap().stack;
        assert_eq!(others.next(), None);
        assert_eq!(
            stack.map(|stack| stack.size),
            cfg!(target_os = "horizon").then_some(16384)
        );

        let text: heapless::String<4096> = heapless::format!("{}", diagnostics::report()).unwrap();
        for ending in [
            "LISTED",
            "diagnostics::victim",
            "other core",
            "1      8  Semaphores",
        ] {
            assert!(text.lines().any(|line| line.ends_with(ending)), "{text}");
        }
        Ok(())
    }

    fn the_future_of_block_on_and_a_programs_main_have_their_own_names() -> Result<()> {
        leveret::block_on(awaited())?;
        assert_eq!(task("diagnostics::awaited").pool, "BLOCK_ON");
        leveret::test::with_life_cycle(program)?;
        assert!(task("diagnostics::program").longest_poll >= millis(50));
        Ok(())
    }
);
