//! Deadlines and other tasks, beside a task whose waits are always ready.

use core::cell::Cell;
use core::pin::pin;

use leveret::future::{Either, Either3, join_array, select, select3};
use leveret::sync::oneshot::Oneshot;
use leveret::sync::{Channel, Mutex, Notify, Semaphore, Watch};
use leveret::task::{Group, yield_now};
use leveret::thread::Priority;
use leveret::time::{Duration, Elapsed, Instant, Ticker, sleep, sleep_until, timeout, timeout_at};
use leveret::{Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static TASKS: [256 bytes; 2]);

const PERIOD: Duration = millis(10);
/// Each item takes this long, so that a loop that never sees its deadline ends too.
const WORK: Duration = micros(20);
const MOST_ITEMS: u32 = 20_000;

/// Runs each way to write "items until the deadline", and checks that the deadline ends it.
async fn check_that_deadlines_win(item: impl AsyncFn()) {
    async fn run(mut is_item: impl AsyncFnMut(Instant) -> bool) {
        let (deadline, mut items) = (Instant::now() + PERIOD, 0);
        while is_item(deadline).await {
            compute_for(WORK);
            items += 1;
            assert!(items < MOST_ITEMS, "the deadline never won");
        }
        assert!(items > 0 && Instant::now() >= deadline);
    }

    run(async |deadline| select(item(), sleep_until(deadline)).await.is_first()).await;
    run(async |deadline| select(sleep_until(deadline), item()).await.is_second()).await;
    run(async |deadline| timeout_at(deadline, item()).await.is_ok()).await;
    run(async |deadline| timeout(deadline - Instant::now(), item()).await.is_ok()).await;

    let mut pinned = pin!(sleep(PERIOD * 2));
    run(async |_| select(item(), pinned.as_mut()).await.is_first()).await;
    let mut ticker = Ticker::every(PERIOD * 2);
    run(async |_| select(item(), ticker.next()).await.is_first()).await;
    let mut ticker = Ticker::every(PERIOD * 2);
    run(async |_| select(ticker.next(), item()).await.is_second()).await;

    // The budget may run out in any of a loop's waits, and only one of them is in the `select`.
    let lock = Mutex::new(());
    for other_waits in 1..4 {
        run(async |deadline| {
            for _ in 0..other_waits {
                drop(lock.lock().await);
            }
            select(item(), sleep_until(deadline)).await.is_first()
        })
        .await;
    }
}

/// Counts the ticks of ten periods. Each item takes `work`.
async fn ticks_beside(item: impl AsyncFn(), work: Duration) -> u32 {
    let mut ticker = Ticker::every(PERIOD);
    let (last, mut ticks) = (Instant::now() + PERIOD * 10, 0);
    for _ in 0..MOST_ITEMS {
        match select(item(), ticker.next()).await {
            Either::First(()) => compute_for(work),
            Either::Second(due) if due > last => break,
            Either::Second(_) => ticks += 1,
        }
    }
    ticks
}

/// Checks that another task runs while this one repeats `step`.
async fn check_that_it_yields(spawner: Spawner, mut step: impl AsyncFnMut()) -> Result<()> {
    let other = TASKS.spawn(spawner, || async {})?;
    for _ in 0..200 {
        step().await;
    }
    assert!(other.is_finished());
    Ok(())
}

async fn refill_and_receive(channel: &Channel<(), 1>) {
    let _ = channel.try_send(());
    channel.recv().await.unwrap();
}

leveret::tests!(
    async fn a_deadline_wins_beside_a_steady_producer(spawner: Spawner) -> Result<()> {
        static ITEMS: Channel<(), 4> = Channel::new();
        let producer = TASKS.spawn(spawner, || async {
            while ITEMS.send(()).await.is_ok() {
                yield_now().await;
            }
        })?;
        let item = async || ITEMS.recv().await.unwrap();
        assert_eq!(ticks_beside(item, WORK).await, 10);
        check_that_deadlines_win(item).await;
        producer.abort();
        Ok(())
    }

    async fn a_deadline_wins_beside_a_channel_that_is_always_ready() {
        let channel = Channel::new();
        let item = async || refill_and_receive(&channel).await;
        assert_eq!(ticks_beside(item, WORK).await, 10);
        check_that_deadlines_win(item).await;
    }

    async fn a_ticker_gives_all_its_ticks_between_long_runs_of_items() {
        let channel = Channel::new();
        let items = Cell::new(0);
        let item = async || {
            refill_and_receive(&channel).await;
            items.set(items.get() + 1);
        };
        assert_eq!(ticks_beside(item, millis(1)).await, 10);
        assert!(items.get() < 400);
    }

    async fn a_deadline_that_passes_during_a_long_poll_wins_at_once() {
        let (mut armed, unpolled) = (pin!(sleep(PERIOD)), sleep(PERIOD));
        assert!(select(armed.as_mut(), async {}).await.is_second());
        compute_for(PERIOD);
        assert!(select(armed, async {}).await.is_first());
        assert!(select(unpolled, async {}).await.is_first());
    }

    async fn a_sleep_is_noticed_after_one_poll_that_uses_up_its_budget(
        spawner: Spawner,
    ) -> Result<()> {
        let sleeper = TASKS.spawn(spawner, || sleep(PERIOD))?;
        yield_now().await;
        compute_for(PERIOD);
        let lock = Mutex::new(());
        for _ in 0..100 {
            drop(lock.lock().await);
        }
        assert!(sleeper.is_finished());
        Ok(())
    }

    fn a_deadline_wins_on_a_foreign_executor() {
        let channel = Channel::<(), 1>::new();
        let mut counting = pin!(ticks_beside(async || channel.recv().await.unwrap(), WORK));
        let ticks = loop {
            if let core::task::Poll::Ready(ticks) = poll_once(counting.as_mut()) {
                break ticks;
            }
            channel.try_send(()).unwrap();
        };
        assert_eq!(ticks, 10);
    }

    async fn a_drain_times_out_though_a_better_thread_keeps_the_channel_full(
        spawner: Spawner,
    ) -> Result<()> {
        static ITEMS: Channel<(), 2> = Channel::new();
        let fill = || while ITEMS.blocking_send(()).is_ok() {};
        let producer = at_priority(Priority::HIGH, &STACKS[0], fill);
        let other = TASKS.spawn(spawner, || yield_times(2))?;
        let drain = async {
            for _ in 0..MOST_ITEMS {
                ITEMS.recv().await.unwrap();
            }
        };
        assert_eq!(timeout(millis(20), drain).await, Err(Elapsed));
        assert!(other.is_finished());
        ITEMS.close();
        producer.join();
        Ok(())
    }

    async fn a_timeout_wins_over_any_number_of_drains() {
        let channel = Channel::new();
        let drain = async || {
            for _ in 0..MOST_ITEMS {
                refill_and_receive(&channel).await;
            }
        };
        let drains = join_array([(); 20].map(|()| drain()));
        assert!(timeout(millis(1), drains).await.is_err());
    }

    async fn every_wait_that_is_always_ready_lets_other_tasks_run(spawner: Spawner) -> Result<()> {
        let channel = Channel::<(), 1>::new();
        check_that_it_yields(spawner, async || refill_and_receive(&channel).await).await?;
        check_that_it_yields(spawner, async || drop(channel.reserve().await)).await?;
        check_that_it_yields(spawner, async || {
            channel.send(()).await.unwrap();
            channel.try_recv().unwrap();
        })
        .await?;
        channel.close();
        check_that_it_yields(spawner, async || assert!(channel.recv().await.is_err())).await?;

        let (lock, seats, notify) = (Mutex::new(()), Semaphore::new(1), Notify::new());
        check_that_it_yields(spawner, async || drop(lock.lock().await)).await?;
        check_that_it_yields(spawner, async || drop(seats.acquire().await)).await?;
        for ring in [Notify::notify_one, Notify::notify_waiters] {
            check_that_it_yields(spawner, async || {
                let notified = notify.notified();
                ring(&notify);
                notified.await;
            })
            .await?;
        }

        let (watch, oneshot, group) = (Watch::new(()), Oneshot::<()>::new(), Group::new());
        let mut subscriber = watch.subscribe();
        check_that_it_yields(spawner, async || {
            watch.send(());
            subscriber.changed().await;
        })
        .await?;
        let (_, mut receiver) = oneshot.split()?;
        check_that_it_yields(spawner, async || assert!(receiver.recv().await.is_err())).await?;
        check_that_it_yields(spawner, async || group.join_all().await).await?;
        check_that_it_yields(spawner, async || drop(TASKS.reserve().await)).await?;

        let better = executor_at(Priority::HIGH, &STACKS[0])?;
        let spawn = || TASKS.spawn_on(better.spawner(), || async {}).unwrap();
        check_that_it_yields(spawner, async || spawn().await.unwrap()).await?;

        let (mut over, mut ticker) = (pin!(sleep(micros(1))), Ticker::every(Duration::ZERO));
        over.as_mut().await;
        check_that_it_yields(spawner, async || over.as_mut().await).await?;
        check_that_it_yields(spawner, async || sleep(Duration::ZERO).await).await?;
        check_that_it_yields(spawner, async || _ = ticker.next().await).await
    }

    async fn each_arm_of_a_select_gets_a_share_and_the_task_still_yields(
        spawner: Spawner,
    ) -> Result<()> {
        let other = TASKS.spawn(spawner, || async {})?;
        let (lock, mut wins) = (Mutex::new(()), [0; 3]);
        for _ in 0..1500 {
            match select3(lock.lock(), lock.lock(), lock.lock()).await {
                Either3::First(_) => wins[0] += 1,
                Either3::Second(_) => wins[1] += 1,
                Either3::Third(_) => wins[2] += 1,
            }
        }
        assert!(wins.iter().all(|&wins| wins > 300), "{wins:?}");
        assert!(other.is_finished());
        Ok(())
    }

    async fn the_budget_refuses_no_call_that_cannot_yield() -> Result<()> {
        let lock = Mutex::new(());
        for _ in 0..500 {
            drop(lock.try_lock()?);
            drop(lock.blocking_lock_timeout(Duration::ZERO)?);
            assert!(poll_once(pin!(lock.lock())).is_ready());
        }
        Ok(())
    }

    async fn waits_that_have_to_wait_line_up_in_one_poll_whatever_the_budget() {
        static POLLS: Counter = Counter::new();
        let notify = Notify::new();
        let waits = POLLS.polls_of(join_array([(); 120].map(|()| notify.notified())));
        let ring = async { (0..120).for_each(|_| notify.notify_one()) };
        leveret::future::join(waits, ring).await;
        assert_eq!(POLLS.get(), 2);
    }
);
