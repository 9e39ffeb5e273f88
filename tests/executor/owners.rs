//! Starting, driving and stopping executors.

use core::future::pending;

use heapless::Vec;
use leveret::horizon::{Resource, Semaphore};
use leveret::task::{self, Aborted, yield_now};
use leveret::test::Model;
use leveret::thread::{self, Priority};
use leveret::time::{Instant, sleep};
use leveret::{ErrorKind, Executor, Result, block_on, task_pool};

use crate::support::*;

task_pool!(static TASKS: [256 bytes; 4]);

async fn hold<F: Future>(_token: Token, future: F) -> F::Output {
    future.await
}

leveret::tests!(
    fn block_on_runs_a_future_that_borrows() -> Result<()> {
        let mut total = 1;
        block_on(async {
            sleep(millis(1)).await;
            total += 1;
        })?;
        assert_eq!(total, 2);
        Ok(())
    }

    async fn block_on_inside_a_task_names_the_mistake() {
        let error = block_on(async {}).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InUse);
        let text: heapless::String<200> = heapless::format!("{error}").unwrap();
        assert!(text.contains("`.await`"), "{text}");
    }

    fn stopping_drops_every_task_and_the_thread_can_start_again() -> Result<()> {
        static DROPS: Counter = Counter::new();
        let semaphores = Resource::Semaphores.usage()?;
        for _ in 0..10 {
            let mut executor = Executor::new()?;
            let spawner = executor.spawner();
            let asleep = TASKS.spawn(spawner, || hold(DROPS.token(), sleep(millis(500))))?;
            TASKS.spawn(spawner, || hold(DROPS.token(), pending::<()>()))?;
            assert_eq!(executor.run_ready(), 2);
            TASKS.spawn(spawner, || hold(DROPS.token(), yield_now()))?;
            let token = DROPS.token();
            TASKS.spawn_on(spawner.make_send(), || hold(token, yield_now()))?;

            drop(executor);
            assert_eq!(DROPS.take(), 4);
            assert_eq!(asleep.try_join().unwrap(), Err(Aborted));
            assert_eq!(TASKS.available(), 4);
        }
        assert_eq!(Resource::Semaphores.usage()?, semaphores);
        Ok(())
    }

    fn a_stopped_executors_spawner_spawns_nothing_on_the_next() -> Result<()> {
        let stale = Executor::new()?.spawner();
        let mut next = Executor::new()?;
        let refused = TASKS.spawn(stale, yield_now).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Closed);
        let refused = TASKS.spawn_on(stale.make_send(), yield_now).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Closed);
        let reserved = TASKS.try_reserve()?.spawn(stale, yield_now);
        assert_eq!(reserved.try_join().unwrap(), Err(Aborted));
        assert_eq!((next.run_ready(), TASKS.available()), (0, 4));
        Ok(())
    }

    fn stopping_while_another_core_spawns_and_wakes_leaks_nothing() -> Result<()> {
        static DROPS: Counter = Counter::new();
        let handles = if_on_model(Model::open_handles);
        for round in 0..20 {
            let mut executor = Executor::new()?;
            let spawner = executor.spawner().make_send();
            let waker = executor.block_on(TASKS.spawn(executor.spawner(), own_waker)?)?;
            let pest = on_other_core(&STACKS[0], move || {
                for made in 1.. {
                    let token = DROPS.token();
                    let spawned = TASKS.spawn_on(spawner, || hold(token, yield_now()));
                    waker.wake_by_ref();
                    if spawned.is_err_and(|refused| refused.kind() == ErrorKind::Closed) {
                        return made;
                    }
                }
                unreachable!()
            });
            executor.run_until(Instant::now() + micros(60 + round));
            drop(executor);
            assert_eq!(pest.join(), DROPS.take());
            assert_eq!(TASKS.available(), 4);
        }
        leveret::shutdown()?;
        assert_eq!(if_on_model(Model::open_handles), handles);
        Ok(())
    }

    fn run_ready_polls_each_ready_task_once() -> Result<()> {
        static POLLS: Counter = Counter::new();
        let mut executor = Executor::new()?;
        assert_eq!(executor.run_ready(), 0);
        for yields in 0..3 {
            TASKS.spawn(executor.spawner(), || POLLS.polls_of(yield_times(yields)))?;
        }
        let rounds = [(); 4].map(|()| (executor.run_ready(), POLLS.take()));
        assert_eq!(rounds, [(3, 3), (2, 2), (1, 1), (0, 0)]);
        assert_eq!(task::current_name(), None);
        Ok(())
    }

    fn run_ready_ends_sleeps_that_are_due() -> Result<()> {
        let mut executor = Executor::new()?;
        let nap = TASKS.spawn(executor.spawner(), || sleep(millis(5)))?;
        assert_eq!([executor.run_ready(), executor.run_ready()], [1, 0]);
        thread::sleep(millis(6));
        assert_eq!(executor.run_ready(), 1);
        assert!(nap.is_finished());
        Ok(())
    }

    fn run_until_returns_at_its_deadline_whether_idle_or_busy() -> Result<()> {
        let mut executor = Executor::new()?;
        let short = TASKS.spawn(executor.spawner(), || sleep(millis(2)))?;
        let long = TASKS.spawn(executor.spawner(), || sleep(millis(500)))?;
        for _ in 0..2 {
            let deadline = Instant::now() + millis(5);
            executor.run_until(deadline);
            assert!(Instant::now() >= deadline);
            assert!(short.is_finished() && !long.is_finished());
            TASKS.spawn(executor.spawner(), || yield_times(u32::MAX))?;
        }
        Ok(())
    }

    async fn a_better_executor_runs_during_a_long_poll() -> Result<()> {
        static BEATS: Counter = Counter::new();
        let better = executor_at(Priority::HIGH, &STACKS[0])?;
        TASKS.spawn_on(better.spawner(), || async {
            for _ in 0..5 {
                sleep(millis(1)).await;
                BEATS.add();
            }
        })?;
        compute_for(millis(10));
        assert_eq!(BEATS.get(), 5);
        Ok(())
    }

    fn there_are_as_many_executors_as_semaphores() -> Result<()> {
        // An emulator does not enforce the limit.
        Model::connect()?;
        let start = |stack| executor_at(Priority::HIGH, stack);
        let mut executors: Vec<_, 8> = STACKS.iter().map(start).collect::<Result<_>>()?;
        assert_eq!(Executor::new().unwrap_err().kind(), ErrorKind::LimitReached);

        executors.pop();
        let users_own = Semaphore::new(0, 1)?;
        assert_eq!(Executor::new().unwrap_err().kind(), ErrorKind::LimitReached);
        drop(users_own);
        for executor in &executors {
            let task = TASKS.spawn_on(executor.spawner(), || async { thread::name() })?;
            assert_eq!(block_on(task)??, Some("same core"));
        }
        Ok(())
    }

    async fn an_executor_thread_stops_and_its_stack_starts_another() -> Result<()> {
        static DROPS: Counter = Counter::new();
        for _ in 0..10 {
            let executor = executor_on_other_core(&STACKS[0])?;
            let token = DROPS.token();
            let task = TASKS.spawn_on(executor.spawner(), || hold(token, pending::<()>()))?;
            drop(executor);
            assert_eq!((DROPS.take(), task.await), (1, Err(Aborted)));
        }
        Ok(())
    }
);
