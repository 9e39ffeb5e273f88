//! Who is polled, when, and how often.

use core::future::{pending, poll_fn};
use core::task::{Poll, Waker};

use leveret::task::yield_now;
use leveret::thread::Priority;
use leveret::time::sleep;
use leveret::{Executor, Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static TASKS: [512 bytes; 4]);

/// Waits for one wake, whoever it comes from.
async fn one_wake() {
    let mut is_first_poll = true;
    poll_fn(|_| match core::mem::take(&mut is_first_poll) {
        true => Poll::Pending,
        false => Poll::Ready(()),
    })
    .await;
}

leveret::tests!(
    async fn awaiting_an_unfinished_task_gives_its_result(spawner: Spawner) -> Result<()> {
        static POLLS: Counter = Counter::new();
        let task = TASKS.spawn(spawner, || async {
            yield_times(5).await;
            "done"
        })?;
        assert!(!task.is_finished());
        assert_eq!(POLLS.polls_of(task).await, Ok("done"));
        assert_eq!(POLLS.get(), 2);
        Ok(())
    }

    async fn tasks_run_in_the_order_of_their_wakes(spawner: Spawner) -> Result<()> {
        static WAKERS: Log<Waker> = Log::new();
        static RUNS: Log<usize> = Log::new();
        for number in 0..4 {
            TASKS.spawn(spawner, || async move {
                WAKERS.push(own_waker().await);
                one_wake().await;
                RUNS.push(number);
            })?;
        }
        yield_now().await;

        let wakers = WAKERS.take();
        let afar = [wakers[2].clone(), wakers[0].clone()];
        wakers[3].wake_by_ref();
        on_other_core(&STACKS[0], || afar.into_iter().for_each(Waker::wake)).join();
        wakers[1].wake_by_ref();
        wakers[3].wake_by_ref();
        yield_now().await;
        assert_eq!(RUNS.take(), [3, 2, 0, 1]);
        Ok(())
    }

    async fn a_task_that_yields_for_ever_starves_nobody(spawner: Spawner) -> Result<()> {
        static SPINS: Counter = Counter::new();
        static EVENTS: Log<(char, u32)> = Log::new();
        TASKS.spawn(spawner, || async {
            loop {
                SPINS.add();
                yield_now().await;
            }
        })?;
        let two_turns = |name| async move {
            EVENTS.push((name, SPINS.get()));
            yield_now().await;
            EVENTS.push((name, SPINS.get()));
        };
        TASKS.spawn(spawner, || two_turns('a'))?;
        TASKS.spawn(spawner, || two_turns('b'))?.await?;
        assert_eq!(EVENTS.take(), [('a', 1), ('b', 1), ('a', 2), ('b', 2)]);

        let nap = |name, length| async move {
            sleep(length).await;
            EVENTS.push((name, 0));
        };
        let long = TASKS.spawn(spawner, || nap('l', millis(2)))?;
        TASKS.spawn(spawner, || nap('s', millis(1)))?;
        long.await?;
        assert_eq!(EVENTS.take(), [('s', 0), ('l', 0)]);
        Ok(())
    }

    async fn many_wakes_before_a_poll_cost_one_poll(spawner: Spawner) -> Result<()> {
        static POLLS: Counter = Counter::new();
        static WAKER: Shelf<Waker> = Shelf::new();
        TASKS.spawn(spawner, || {
            POLLS.polls_of(async {
                WAKER.put(own_waker().await);
                pending::<()>().await;
            })
        })?;
        yield_now().await;
        assert_eq!(POLLS.take(), 1);

        let waker = WAKER.take();
        let wake_often = move || (0..500).for_each(|_| waker.wake_by_ref());
        let far = on_other_core(&STACKS[0], wake_often.clone());
        let near = at_priority(Priority::HIGH, &STACKS[1], wake_often.clone());
        wake_often();
        far.join();
        near.join();
        yield_times(3).await;
        assert_eq!(POLLS.get(), 1);
        Ok(())
    }

    async fn no_wake_from_another_core_is_lost() {
        const ROUNDS: u32 = 300;
        static SENT: Counter = Counter::new();
        static SEEN: Counter = Counter::new();
        let waker = own_waker().await;
        let sender = on_other_core(&STACKS[0], move || {
            for round in 0..ROUNDS {
                SEEN.spin_until(round);
                // So that wakes meet the executor at every point on its way to sleep.
                (0..round % 97).for_each(|step| _ = core::hint::black_box(step));
                SENT.add();
                waker.wake_by_ref();
            }
        });
        while SEEN.get() < ROUNDS {
            while SENT.get() == SEEN.get() {
                one_wake().await;
            }
            SEEN.add();
        }
        sender.join();
        assert_eq!(SENT.get(), ROUNDS);
    }

    async fn a_stale_waker_costs_the_next_task_one_poll(spawner: Spawner) -> Result<()> {
        task_pool!(static ONE: [128 bytes; 1]);
        static POLLS: Counter = Counter::new();
        let stale = ONE.spawn(spawner, own_waker)?.await?;
        let wake_from_afar = || {
            let stale = stale.clone();
            on_other_core(&STACKS[0], || stale.wake()).join();
        };

        stale.wake_by_ref();
        wake_from_afar();
        yield_now().await;
        assert_eq!(ONE.available(), 1);

        let next = ONE.spawn(spawner, || POLLS.polls_of(pending::<()>()))?;
        yield_times(2).await;
        assert_eq!(POLLS.take(), 1);
        stale.wake_by_ref();
        wake_from_afar();
        yield_times(2).await;
        assert_eq!(POLLS.take(), 1);
        assert!(!next.is_finished());
        Ok(())
    }

    async fn a_stale_waker_on_another_core_never_makes_a_free_slot_busy(
        spawner: Spawner,
    ) -> Result<()> {
        task_pool!(static ONE: [128 bytes; 1]);
        static STOP: Counter = Counter::new();
        let stale = ONE.spawn(spawner, own_waker)?.await?;
        let pest = on_other_core(&STACKS[0], move || {
            while STOP.get() == 0 {
                stale.wake_by_ref();
            }
        });
        for round in 0..200 {
            let task = ONE.spawn(spawner, || async move {
                yield_times(round % 3).await;
                round
            })?;
            assert_eq!(task.await, Ok(round));
        }
        STOP.add();
        pest.join();
        Ok(())
    }

    fn a_join_handle_wakes_the_latest_waker() -> Result<()> {
        let mut executor = Executor::new()?;
        let task = TASKS.spawn(executor.spawner(), || async { 7 })?;
        let result = check_that_the_latest_waker_is_woken(task, || _ = executor.run_ready());
        assert_eq!(result, Ok(7));
        Ok(())
    }
);
