//! Futures that stand in a line, and are then left unpolled.

use core::future::{pending, poll_fn};
use core::pin::{Pin, pin};
use core::task::Poll;

use leveret::future::{join, select};
use leveret::horizon::{Event, Reset};
use leveret::reactor::Watcher;
use leveret::sync::generic::{self, AnyThread, OneThread, Sharing};
use leveret::sync::{Channel, Mutex, Notify, Semaphore, local};
use leveret::task::{Group, yield_now};
use leveret::test::Model;
use leveret::thread::{self, Priority};
use leveret::time::{Instant, sleep};
use leveret::{Executor, Result, Spawner, task_pool};
use static_cell::StaticCell;

use crate::support::*;

task_pool!(static TASKS: [512 bytes; 8]);
task_pool!(static ONE: [64 bytes; 1]);
static ALL: Group = Group::new();

/// Has `future` line up and lose a `select`.
async fn line_up(future: Pin<&mut impl Future>) {
    assert!(select(future, async {}).await.is_second());
}

/// Lines `future` up, and never polls it again.
async fn neglect(future: impl Future) {
    let mut future = pin!(future);
    line_up(future.as_mut()).await;
    pending().await
}

/// `supply` must add one unit, and `wait` use one up. Checks that a wait gets the unit of an unpolled
/// one, whether it comes before or after that unit, and that the unpolled one gets the next.
async fn check_that_it_passes_on<F: Future>(wait: impl Fn() -> F, supply: impl Fn()) {
    for polls_before_the_unit in [None, Some(0), Some(40)] {
        let mut unpolled = pin!(wait());
        line_up(unpolled.as_mut()).await;
        if let Some(polls) = polls_before_the_unit {
            supply();
            yield_times(polls).await;
            wait().await;
        } else {
            join(wait(), async { supply() }).await;
        }
        line_up(unpolled.as_mut()).await;
        join(unpolled, async { supply() }).await;
    }
}

async fn check_locks_and_channels<S: Sharing>() -> Result<()> {
    let lock = generic::Mutex::<_, S>::new(());
    let held = Shelf::new();
    held.put(lock.try_lock()?);
    let hold = async || held.put(lock.lock().await);
    check_that_it_passes_on(hold, || drop(held.take())).await;

    let seats = generic::Semaphore::<S>::new(0);
    let sit = async || seats.acquire().await.forget();
    check_that_it_passes_on(sit, || seats.add_permits(1).unwrap()).await;
    assert_eq!(seats.available_permits(), 0);

    let notify = generic::Notify::<S>::new();
    check_that_it_passes_on(|| notify.notified(), || notify.notify_one()).await;

    let channel = generic::Channel::<u8, 1, S>::new();
    check_that_it_passes_on(|| channel.recv(), || channel.try_send(1).unwrap()).await;
    channel.try_send(1)?;
    let make_room = || assert_eq!(channel.try_recv(), Ok(1));
    check_that_it_passes_on(|| channel.send(1), make_room).await;
    let send = async || {
        channel
            .reserve()
            .await?
            .send(1)
            .map_err(leveret::Error::from)
    };
    check_that_it_passes_on(send, make_room).await;

    Ok(())
}

leveret::tests!(
    async fn every_kind_of_line_passes_over_an_unpolled_future() -> Result<()> {
        check_locks_and_channels::<AnyThread>().await?;
        check_locks_and_channels::<OneThread>().await?;

        let slot = Shelf::new();
        slot.put(ONE.try_reserve()?);
        let reserve = async || slot.put(ONE.reserve().await);
        check_that_it_passes_on(reserve, || drop(slot.take())).await;

        let event = Event::new(Reset::OneShot)?;
        let watcher = Watcher::new(&event)?;
        check_that_it_passes_on(|| watcher.wait(), || event.signal().unwrap()).await;
        Ok(())
    }

    async fn polled_waiters_keep_their_order_and_are_not_polled_in_vain(
        spawner: Spawner,
    ) -> Result<()> {
        static LOCK: Mutex<heapless::Vec<u8, 4>> = Mutex::new(heapless::Vec::new());
        static POLLS: Counter = Counter::new();
        let held = LOCK.lock().await;
        for number in 0..4 {
            TASKS.spawn(spawner.in_group(&ALL), || async {
                join(neglect(LOCK.lock()), neglect(LOCK.lock())).await;
            })?;
            TASKS.spawn(spawner.in_group(&ALL), || async move {
                POLLS.polls_of(LOCK.lock()).await.push(number).unwrap();
            })?;
        }
        yield_now().await;
        assert_eq!(POLLS.take(), 4);
        drop(held);
        assert_eq!(*LOCK.lock().await, [0, 1, 2, 3]);
        assert_eq!(POLLS.take(), 4);
        ALL.shutdown().await;
        LOCK.try_lock().map(drop)
    }

    async fn one_that_was_passed_over_keeps_its_place() -> Result<()> {
        let channel = Channel::<u8, 1>::new();
        let (mut first, mut last) = (pin!(channel.recv()), pin!(channel.recv()));
        line_up(first.as_mut()).await;
        let others = async {
            line_up(last.as_mut()).await;
            channel.try_send(1)
        };
        assert_eq!(join(channel.recv(), others).await.0, Ok(1));
        line_up(first.as_mut()).await;
        channel.try_send(2)?;
        line_up(last).await;
        assert_eq!(first.await, Ok(2));
        Ok(())
    }

    async fn one_that_nobody_passes_keeps_what_it_was_offered() -> Result<()> {
        let notify = Notify::new();
        let mut unpolled = pin!(notify.notified());
        line_up(unpolled.as_mut()).await;
        {
            let gives_up = pin!(notify.notified());
            line_up(gives_up).await;
            notify.notify_one();
        }
        sleep(millis(1)).await;
        assert!(poll_once(unpolled).is_ready());
        assert!(notify.try_notified().is_err());
        Ok(())
    }

    async fn one_that_was_passed_over_hears_a_closing_and_a_broadcast() {
        let (channel, notify) = (Channel::<u8, 1>::new(), Notify::new());
        let mut unpolled = pin!(join(channel.recv(), notify.notified()));
        line_up(unpolled.as_mut()).await;
        channel.try_send(1).unwrap();
        notify.notify_one();
        assert_eq!(join(channel.recv(), notify.notified()).await.0, Ok(1));
        channel.close();
        notify.notify_waiters();
        assert!(unpolled.await.0.is_err());
    }

    async fn calls_that_do_not_wait_pass_it_too(spawner: Spawner) -> Result<()> {
        let (lock, notify) = (Mutex::new(()), Notify::new());
        let (empty, full) = (Channel::<u8, 1>::new(), Channel::<u8, 1>::new());
        full.try_send(1)?;
        let held = (lock.try_lock()?, ONE.try_reserve()?);
        let others = join(join(lock.lock(), ONE.reserve()), notify.notified());
        let mut unpolled = pin!(join(join(empty.recv(), full.send(2)), others));
        line_up(unpolled.as_mut()).await;
        drop(held);
        notify.notify_one();
        empty.try_send(full.try_recv()?)?;
        assert!(lock.try_lock().is_err(), "its task has not had its turn");

        yield_now().await;
        drop(lock.try_lock()?);
        ONE.spawn(spawner, || async {})?.await?;
        notify.try_notified()?;
        assert_eq!((empty.try_recv(), full.force_send(3)?), (Ok(1), None));
        Ok(())
    }

    async fn an_executor_that_never_idles_passes_it_on(spawner: Spawner) -> Result<()> {
        static LOCK: Mutex<()> = Mutex::new(());
        let held = LOCK.lock().await;
        let busy = TASKS.spawn(spawner, || async {
            let mut unpolled = pin!(LOCK.lock());
            line_up(unpolled.as_mut()).await;
            yield_times(1000).await;
        })?;
        yield_now().await;
        drop(held);
        drop(LOCK.lock().await);
        assert!(!busy.is_finished());
        Ok(())
    }

    async fn an_executor_that_never_idles_passes_on_a_local_offer_among_several(
        spawner: Spawner,
    ) -> Result<()> {
        static LOCK: StaticCell<local::Mutex<()>> = StaticCell::new();
        let lock = &*LOCK.init(local::Mutex::new(()));
        let held = lock.lock().await;
        let busy = TASKS.spawn(spawner, || select(neglect(lock.lock()), yield_times(1000)))?;
        yield_now().await;
        drop(join(lock.lock(), async { drop(held) }).await);
        assert!(!busy.is_finished());
        Ok(())
    }

    fn a_frame_loop_passes_it_on() -> Result<()> {
        static LOCK: Mutex<()> = Mutex::new(());
        let frames: [fn(&mut Executor); 2] = [
            |executor| while executor.run_ready() > 0 {},
            |executor| executor.run_until(Instant::now() + millis(16)),
        ];
        for frame in frames {
            let (mut executor, held) = (Executor::new()?, LOCK.try_lock()?);
            TASKS.spawn(executor.spawner(), || neglect(LOCK.lock()))?;
            let waiter = TASKS.spawn(executor.spawner(), || async { drop(LOCK.lock().await) })?;
            frame(&mut executor);
            drop(held);
            frame(&mut executor);
            assert!(waiter.is_finished());
        }
        Ok(())
    }

    fn a_thread_passes_one_whose_executor_is_asleep() -> Result<()> {
        static LOCK: Mutex<()> = Mutex::new(());
        let other = executor_on_other_core(&STACKS[0])?;
        let waits: [fn(); 2] = [
            || drop(LOCK.blocking_lock()),
            || {
                assert!((0..100).any(|_| {
                    thread::sleep(millis(1));
                    LOCK.try_lock().is_ok()
                }));
            },
        ];
        for wait in waits {
            let held = LOCK.try_lock()?;
            TASKS.spawn_on(other.spawner(), || neglect(LOCK.lock()))?;
            thread::sleep(millis(5));
            drop(held);
            thread::sleep(millis(5));
            wait();
        }
        Ok(())
    }

    fn slow_waiters_that_are_polled_are_not_passed() -> Result<()> {
        static LOCK: Mutex<heapless::Vec<&str, 2>> = Mutex::new(heapless::Vec::new());
        let held = LOCK.try_lock()?;
        let slow = executor_at(Priority::MAIN, &STACKS[0])?;
        TASKS.spawn_on(slow.spawner(), || async {
            LOCK.lock().await.push("task").unwrap();
        })?;
        thread::sleep(millis(5));
        let push = || LOCK.blocking_lock().push("thread").unwrap();
        let thread = at_priority(Priority::LOWEST, &STACKS[1], push);
        thread::sleep(millis(5));
        let last = on_other_core(&STACKS[2], || LOCK.blocking_lock().clone());
        // It keeps the thread from its poll, as this one keeps the task from its.
        let hog = at_priority(Priority::LOW, &STACKS[3], || compute_for(millis(100)));
        drop(held);
        compute_for(millis(100));
        assert_eq!(last.join(), ["task", "thread"]);
        thread.join();
        hog.join();
        Ok(())
    }

    fn one_that_outlives_its_task_holds_up_nobody() -> Result<()> {
        static LOCK: Mutex<()> = Mutex::new(());
        let mut executor = Executor::new()?;
        for is_offered_in_the_task in [true, false] {
            let mut held = Some(LOCK.try_lock()?);
            let mut unpolled = pin!(LOCK.lock());
            let waiter = executor.block_on(async {
                line_up(unpolled.as_mut()).await;
                let waiter = at_priority(Priority::HIGH, &STACKS[0], || drop(LOCK.blocking_lock()));
                held.take_if(|_| is_offered_in_the_task);
                waiter
            });
            drop(held);
            waiter.join();
            drop(executor.block_on(unpolled));
        }
        Ok(())
    }

    async fn one_with_a_foreign_waker_is_passed_after_its_grace() -> Result<()> {
        static WAKES: Counter = Counter::new();
        let lock = Mutex::new(());
        let held = lock.lock().await;
        let mut unpolled = [pin!(lock.lock()), pin!(lock.lock())];
        for locking in &mut unpolled {
            assert!(poll_with(&WAKES.waker(), locking.as_mut()).is_pending());
        }
        let start = Instant::now();
        drop(held);
        drop(lock.lock().await);
        assert!(start.elapsed() >= millis(80));
        assert_eq!(WAKES.take(), 2);
        for locking in unpolled {
            assert!(poll_once(locking).is_ready());
        }
        Ok(())
    }

    async fn a_line_of_unpolled_futures_lets_the_program_sleep(spawner: Spawner) -> Result<()> {
        static LOCK: Mutex<()> = Mutex::new(());
        let (model, held) = (Model::connect()?, LOCK.lock().await);
        let mut foreign = pin!(LOCK.lock());
        assert!(poll_once(foreign.as_mut()).is_pending());
        for _ in 0..2 {
            TASKS.spawn(spawner.in_group(&ALL), || neglect(LOCK.lock()))?;
        }
        yield_now().await;
        drop(held);
        sleep(millis(200)).await;

        let calls = || model.kernel_calls() - model.kernel_calls_of(svc::GET_SYSTEM_TICK);
        let before = calls();
        sleep(millis(60_000)).await;
        assert_eq!(calls(), before + 1);
        ALL.shutdown().await;
        Ok(())
    }

    async fn lines_on_two_cores_lose_no_permit_among_unpolled_futures(
        spawner: Spawner,
    ) -> Result<()> {
        static SEATS: Semaphore = Semaphore::new(2);
        static SEATED: Counter = Counter::new();
        async fn come_and_go() {
            for round in 0..40 {
                let mut first = pin!(SEATS.acquire());
                let attempt = poll_fn(|context| Poll::Ready(first.as_mut().poll(context))).await;
                let is_waiting = attempt.is_pending();
                drop(attempt);
                let seat = SEATS.acquire().await;
                yield_times(round % 3).await;
                drop(seat);
                if is_waiting && round % 2 == 0 {
                    drop(first.await);
                }
                SEATED.add();
            }
        }
        let other = executor_on_other_core(&STACKS[0])?;
        for _ in 0..3 {
            TASKS.spawn(spawner.in_group(&ALL), come_and_go)?;
            TASKS.spawn_on(other.spawner().in_group(&ALL), come_and_go)?;
        }
        ALL.join_all().await;
        assert_eq!((SEATED.get(), SEATS.available_permits()), (240, 2));
        Ok(())
    }
);
