//! How many kernel calls each thing costs.

use core::future::pending;
use core::task::Waker;

use leveret::sync::{Channel, Mutex, Notify, Semaphore, Watch};
use leveret::task::yield_now;
use leveret::test::Model;
use leveret::thread::{self, Priority};
use leveret::time::sleep;
use leveret::{Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static TASKS: [256 bytes; 2]);

static POLLS: Counter = Counter::new();
static WAKER: Shelf<Waker> = Shelf::new();

async fn count_wakes() {
    WAKER.put(own_waker().await);
    POLLS.polls_of(pending()).await
}

leveret::tests!(
    async fn yields_spawns_and_wakes_make_none(spawner: Spawner) -> Result<()> {
        let model = Model::connect()?;
        let before = model.kernel_calls();
        let idler = TASKS.spawn(spawner, count_wakes)?;
        yield_now().await;
        let waker = WAKER.take();
        for _ in 0..100 {
            waker.wake_by_ref();
            TASKS.spawn(spawner, yield_now)?.await?;
            TASKS.spawn_on(spawner.make_send(), yield_now)?.await?;
        }
        idler.abort();
        assert!(idler.await.is_err());
        assert_eq!((model.kernel_calls() - before, POLLS.take()), (0, 101));
        Ok(())
    }

    async fn uncontended_locks_and_channels_make_none() -> Result<()> {
        let (mutex, semaphore, notify) = (Mutex::new(0), Semaphore::new(1), Notify::new());
        let (channel, watch) = (Channel::<u8, 1>::new(), Watch::new(0));
        let model = Model::connect()?;
        let before = model.kernel_calls();

        *mutex.lock().await += 1;
        *mutex.blocking_lock_timeout(millis(1))? += 1;
        drop(semaphore.acquire().await);
        notify.notify_one();
        notify.notified().await;
        channel.send(1).await?;
        channel.recv().await?;
        let mut subscriber = watch.subscribe();
        watch.send(1);
        subscriber.changed().await;
        critical_section::with(|_| critical_section::with(|_| ()));
        assert_eq!(model.kernel_calls(), before);
        Ok(())
    }

    fn a_wake_from_another_thread_is_one_release_and_one_wait() -> Result<()> {
        let model = Model::connect()?;
        let executor = executor_at(Priority::HIGH, &STACKS[0])?;
        TASKS.spawn_on(executor.spawner(), count_wakes)?;
        let waker = WAKER.take();
        let counts = || {
            let of = |number| model.kernel_calls_of(number);
            [
                model.kernel_calls(),
                of(svc::RELEASE_SEMAPHORE),
                of(svc::WAIT),
            ]
        };
        let [all, releases, waits] = counts();
        POLLS.take();
        waker.wake();
        assert_eq!(POLLS.take(), 1);
        assert_eq!(counts(), [all + 2, releases + 1, waits + 1]);
        Ok(())
    }

    fn a_thousand_wakes_from_two_threads_are_one_release_and_one_poll() -> Result<()> {
        static FINISHED: Counter = Counter::new();
        let model = Model::connect()?;
        // It cannot run until the main thread blocks.
        let executor = executor_at(Priority::LOW, &STACKS[0])?;
        TASKS.spawn_on(executor.spawner(), count_wakes)?;
        thread::sleep(millis(2));
        assert_eq!(POLLS.take(), 1);

        let waker = WAKER.take();
        let wake_often = move || {
            (0..500).for_each(|_| waker.wake_by_ref());
            FINISHED.add();
        };
        let before = model.kernel_calls_of(svc::RELEASE_SEMAPHORE);
        let other = on_other_core(&STACKS[1], wake_often.clone());
        wake_often();
        FINISHED.spin_until(2);
        other.join();
        thread::sleep(millis(2));
        assert_eq!(model.kernel_calls_of(svc::RELEASE_SEMAPHORE), before + 1);
        assert_eq!(POLLS.take(), 1);
        Ok(())
    }

    async fn a_sleep_is_one_blocking_call() -> Result<()> {
        let model = Model::connect()?;
        let counts = || {
            let all_but_the_clock =
                model.kernel_calls() - model.kernel_calls_of(svc::GET_SYSTEM_TICK);
            [all_but_the_clock, model.kernel_calls_of(svc::WAIT)]
        };
        let [all, waits] = counts();
        for length in 1..=50 {
            sleep(millis(length * length)).await;
        }
        assert_eq!(counts(), [all + 50, waits + 50]);
        assert_eq!(model.kernel_calls_of(svc::CREATE_TIMER), 0);
        Ok(())
    }

    async fn a_busy_executor_reads_the_clock_as_often_as_it_is_told(
        spawner: Spawner,
    ) -> Result<()> {
        let model = Model::connect()?;
        TASKS.spawn(spawner, || sleep(millis(10_000)))?;
        yield_now().await;
        for (interval, readings) in [(1, 640), (16, 40), (64, 10)] {
            spawner.set_clock_interval(interval);
            // It first finds out that these polls are quick.
            yield_times(256).await;
            let before = model.kernel_calls();
            yield_times(640).await;
            assert_eq!(model.kernel_calls() - before, readings);
        }
        Ok(())
    }
);
