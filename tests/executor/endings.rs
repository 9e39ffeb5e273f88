//! What happens as a task, a shutdown or an executor ends.

use core::future::{pending, poll_fn};
use core::pin::pin;
use core::task::Poll;

use leveret::horizon::Resource;
use leveret::task::{Aborted, Group, yield_now};
use leveret::thread::{self, Priority};
use leveret::time::{Instant, sleep, timeout};
use leveret::{ErrorKind, Executor, Result, Spawner, block_on, task_pool};

use crate::support::*;

task_pool!(static TASKS: [256 bytes; 4]);
static LEVEL: Group = Group::new();

leveret::tests!(
    fn block_on_returns_without_polling_those_behind_its_future() -> Result<()> {
        static POLLS: Counter = Counter::new();
        let mut executor = Executor::new()?;
        TASKS.spawn(executor.spawner(), || POLLS.polls_of(yield_times(100)))?;
        executor.block_on(async {});
        assert_eq!(POLLS.get(), 1);
        Ok(())
    }

    fn a_task_that_wakes_itself_as_it_ends_leaves_the_others_queued() -> Result<()> {
        static RUNS: Log<char> = Log::new();
        let mut executor = Executor::new()?;
        let spawner = executor.spawner();
        let run = |name| async move { RUNS.push(name) };
        let ending = poll_fn(move |context| {
            TASKS.spawn(spawner, || run('b')).unwrap();
            context.waker().wake_by_ref();
            TASKS.spawn(spawner, || run('c')).unwrap();
            Poll::Ready(())
        });
        TASKS.spawn(spawner, || ending)?;
        TASKS.spawn(spawner, || run('a'))?;
        assert_eq!([executor.run_ready(), executor.run_ready()], [2, 2]);
        assert_eq!(RUNS.take(), ['a', 'b', 'c']);
        assert_eq!(TASKS.available(), 4);
        Ok(())
    }

    fn a_shutdown_aborts_newcomers_only_until_it_is_dropped() -> Result<()> {
        let mut executor = Executor::new()?;
        let spawner = executor.spawner().in_group(&LEVEL);
        let before = TASKS.spawn(spawner, yield_now)?;
        let during = {
            let mut shutdown = pin!(LEVEL.shutdown());
            assert!(poll_once(shutdown.as_mut()).is_pending());
            TASKS.spawn(spawner, yield_now)?
        };
        let after = TASKS.spawn(spawner, yield_now)?;
        let results = [before, during, after].map(|task| executor.block_on(task));
        assert_eq!(results, [Err(Aborted), Err(Aborted), Ok(())]);
        Ok(())
    }

    fn joining_goes_on_if_the_group_has_filled_again() -> Result<()> {
        let mut executor = Executor::new()?;
        let spawner = executor.spawner().in_group(&LEVEL);
        TASKS.spawn(spawner, || async {})?;
        let mut joining = pin!(LEVEL.join_all());
        assert!(poll_once(joining.as_mut()).is_pending());
        executor.run_ready();
        TASKS.spawn(spawner, || async {})?;
        check_that_the_latest_waker_is_woken(joining, || _ = executor.run_ready());
        Ok(())
    }

    fn a_destructor_finds_no_spawner_on_an_executor_that_is_stopping() -> Result<()> {
        static FOUND: Log<bool> = Log::new();
        struct Seeker;
        impl Drop for Seeker {
            fn drop(&mut self) {
                FOUND.push(Spawner::current().is_some());
            }
        }

        let executor = Executor::new()?;
        drop(Seeker);
        let seeker = Seeker;
        TASKS.spawn(executor.spawner(), || async {
            let _seeker = seeker;
            pending::<()>().await;
        })?;
        drop(executor);
        assert_eq!(FOUND.take(), [true, false]);
        Ok(())
    }

    fn an_executor_whose_thread_cannot_start_keeps_nothing() -> Result<()> {
        let occupant = thread::spawn(&STACKS[0], || ())?;
        let semaphores = Resource::Semaphores.usage()?;
        for _ in 0..10 {
            let refused = executor_at(Priority::HIGH, &STACKS[0]).unwrap_err();
            assert_eq!(refused.kind(), ErrorKind::InUse);
        }
        assert_eq!(Resource::Semaphores.usage()?, semaphores);
        occupant.join();
        Ok(())
    }

    fn a_sleep_does_not_pass_to_the_next_thread_that_starts_an_executor() -> Result<()> {
        let start = Instant::now();
        let mut nap = pin!(sleep(millis(10)));
        assert!(block_on(timeout(millis(1), nap.as_mut()))?.is_err());
        let idler = at_priority(Priority::HIGH, &STACKS[0], || {
            let _never_run = Executor::new().unwrap();
            thread::sleep(millis(100));
        });
        block_on(nap)?;
        assert!((millis(10)..millis(100)).contains(&start.elapsed()));
        idler.join();
        Ok(())
    }

    fn a_waker_that_a_dropped_handle_left_is_not_woken_by_the_next_task() -> Result<()> {
        task_pool!(static ONE: [64 bytes; 1]);
        static WAKES: Counter = Counter::new();
        let mut executor = Executor::new()?;
        let given_up = ONE.spawn(executor.spawner(), || async {})?;
        assert!(poll_with(&WAKES.waker(), pin!(given_up)).is_pending());
        executor.run_ready();

        let next = ONE.spawn(executor.spawner(), || async {})?;
        executor.run_ready();
        assert_eq!((next.is_finished(), WAKES.get()), (true, 0));
        Ok(())
    }
);
