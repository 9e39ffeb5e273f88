//! The mutex and the semaphore.

use core::hint::black_box;
use core::pin::pin;

use leveret::sync::{Mutex, Semaphore};
use leveret::task::{Group, yield_now};
use leveret::thread::{self, Priority};
use leveret::time::Instant;
use leveret::{ErrorKind, Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static TASKS: [384 bytes; 8]);
static ALL: Group = Group::new();

leveret::tests!(
    async fn eight_waiters_are_not_polled_until_their_turn(spawner: Spawner) -> Result<()> {
        static LOCK: Mutex<heapless::Vec<u8, 8>> = Mutex::new(heapless::Vec::new());
        static POLLS: Counter = Counter::new();
        let held = LOCK.lock().await;
        for number in 0..8 {
            TASKS.spawn(spawner.in_group(&ALL), || async move {
                let mut order = POLLS.polls_of(LOCK.lock()).await;
                yield_now().await;
                order.push(number).unwrap();
            })?;
        }
        yield_times(20).await;
        assert_eq!(POLLS.take(), 8);

        drop(held);
        assert_eq!(LOCK.try_lock().unwrap_err().kind(), ErrorKind::InUse);
        assert_eq!(*LOCK.lock().await, [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(POLLS.take(), 8);
        Ok(())
    }

    async fn tasks_and_threads_on_two_cores_lose_no_increment(spawner: Spawner) -> Result<()> {
        const EACH: u32 = 100;
        static TOTAL: Mutex<u32> = Mutex::new(0);
        async fn add_in_a_task() {
            for round in 0..EACH {
                let mut total = TOTAL.lock().await;
                let seen = *total;
                yield_times(round % 2).await;
                *total = seen + 1;
            }
        }
        fn add_in_a_thread() {
            for round in 0..EACH {
                let mut total = match round % 3 {
                    0 => TOTAL.try_lock().unwrap_or_else(|_| TOTAL.blocking_lock()),
                    _ => TOTAL.blocking_lock(),
                };
                let seen = *total;
                black_box(Instant::now());
                *total = seen + 1;
                drop(total);
                thread::sleep(micros((round % 7 * 10).into()));
            }
        }

        require_core_2()?;
        let other = executor_on_other_core(&STACKS[0])?;
        for _ in 0..2 {
            TASKS.spawn(spawner.in_group(&ALL), add_in_a_task)?;
            TASKS.spawn_on(other.spawner().in_group(&ALL), add_in_a_task)?;
        }
        let threads = [
            on_other_core(&STACKS[1], add_in_a_thread),
            at_priority(Priority::HIGH, &STACKS[2], add_in_a_thread),
            at_priority(Priority::LOW, &STACKS[3], add_in_a_thread),
        ];
        ALL.join_all().await;
        for thread in threads {
            thread.join();
        }
        assert_eq!(*TOTAL.lock().await, 7 * EACH);
        Ok(())
    }

    async fn threads_and_tasks_stand_in_one_line(spawner: Spawner) -> Result<()> {
        static LOCK: Mutex<heapless::Vec<&str, 3>> = Mutex::new(heapless::Vec::new());
        let task = |name| async move { LOCK.lock().await.push(name).unwrap() };
        let held = LOCK.lock().await;
        TASKS.spawn(spawner, || task("first"))?;
        yield_now().await;
        let push = || LOCK.blocking_lock().push("thread").unwrap();
        let thread = at_priority(Priority::HIGH, &STACKS[0], push);
        TASKS.spawn(spawner, || task("last"))?;
        yield_now().await;
        drop(held);
        assert_eq!(*LOCK.lock().await, ["first", "thread", "last"]);
        thread.join();
        Ok(())
    }

    fn a_lock_granted_to_a_dropped_waiter_goes_to_the_next() -> Result<()> {
        let lock = Mutex::new(7);
        let held = lock.try_lock()?;
        let mut first = pin!(Some(lock.lock()));
        assert!(poll_once(first.as_mut().as_pin_mut().unwrap()).is_pending());
        let guard = check_that_the_latest_waker_is_woken(lock.lock(), || {
            drop(held);
            first.set(None);
        });
        assert_eq!(*guard, 7);
        drop(guard);
        lock.try_lock().map(drop)
    }

    fn a_permit_granted_to_a_dropped_waiter_goes_to_the_next() -> Result<()> {
        let semaphore = Semaphore::new(0);
        let mut first = pin!(Some(semaphore.acquire()));
        assert!(poll_once(first.as_mut().as_pin_mut().unwrap()).is_pending());
        drop(check_that_the_latest_waker_is_woken(
            semaphore.acquire(),
            || {
                semaphore.add_permits(1).unwrap();
                first.set(None);
            },
        ));
        assert_eq!(semaphore.available_permits(), 1);
        Ok(())
    }

    fn a_waiter_that_leaves_the_middle_of_the_line_holds_up_nobody() -> Result<()> {
        let lock = Mutex::new(());
        let held = lock.try_lock()?;
        let (mut first, mut last) = (pin!(lock.lock()), pin!(lock.lock()));
        assert!(poll_once(first.as_mut()).is_pending());
        {
            let mut middle = pin!(lock.lock());
            assert!(poll_once(middle.as_mut()).is_pending());
            assert!(poll_once(last.as_mut()).is_pending());
        }
        drop(held);
        assert!(poll_once(last.as_mut()).is_pending());
        assert!(poll_once(first).is_ready());
        assert!(poll_once(last).is_ready());
        Ok(())
    }

    fn a_timed_wait_ends_on_time_or_with_the_lock() -> Result<()> {
        static LOCK: Mutex<()> = Mutex::new(());
        let held = LOCK.try_lock()?;
        let start = Instant::now();
        let late = LOCK.blocking_lock_timeout(millis(3));
        assert_eq!(late.unwrap_err().kind(), ErrorKind::TimedOut);
        assert!(start.elapsed() >= millis(3));

        let holder = at_priority(Priority::LOW, &STACKS[0], || drop(held));
        drop(LOCK.blocking_lock_timeout(millis(5000))?);
        assert!(start.elapsed() < millis(5000));
        holder.join();
        Ok(())
    }

    async fn a_semaphore_admits_as_many_as_it_has_permits(spawner: Spawner) -> Result<()> {
        static SEATS: Semaphore = Semaphore::new(3);
        static INSIDE: Counter = Counter::new();
        for _ in 0..8 {
            TASKS.spawn(spawner.in_group(&ALL), || async {
                SEATS.acquire().await.forget();
                INSIDE.add();
            })?;
        }
        for (added, admitted) in [(0, 3), (2, 2), (0, 0), (10, 3)] {
            SEATS.add_permits(added)?;
            yield_times(2).await;
            assert_eq!(INSIDE.take(), admitted);
        }
        assert_eq!(SEATS.available_permits(), 7);
        let too_many = SEATS.add_permits(Semaphore::MAX_PERMITS - 6);
        assert_eq!(too_many.unwrap_err().kind(), ErrorKind::Full);
        SEATS.add_permits(Semaphore::MAX_PERMITS - 7)
    }

    #[should_panic(expected = "`Mutex::blocking_lock` would stop this thread's executor")]
    async fn blocking_on_an_executors_thread_names_the_mistake() {
        let lock = Mutex::new(());
        let _held = lock.lock().await;
        drop(lock.blocking_lock());
    }
);
