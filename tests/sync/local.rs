//! The forms for one thread, which must keep the rules of the shared ones.

use core::cell::{Cell, RefCell};
use core::hash::{Hash, Hasher};
use core::pin::pin;
use core::ptr;
use core::task::{RawWaker, RawWakerVTable, Waker};

use fastrand::Rng;
use leveret::future::{Either, join, select};
use leveret::sync::generic::{AnyThread, Channel, Mutex, Notify, OneThread, Semaphore, Sharing};
use leveret::sync::local;
use leveret::task::{Group, yield_now};
use leveret::time::{Instant, timeout};
use leveret::{ErrorKind, Executor, Result, Spawner, task_pool};
use static_cell::StaticCell;

use crate::support::*;

const ACTORS: u64 = 6;
const STEPS: u32 = 120;
const SEATS: usize = 2;

task_pool!(static TASKS: [1024 bytes; ACTORS as usize]);
static ALL: Group = Group::new();

/// What random tasks share, and a digest of all that they saw.
struct Stage<S: Sharing> {
    lock: Mutex<u32, S>,
    seats: Semaphore<S>,
    bell: Notify<S>,
    queue: Channel<u32, 2, S>,
    /// Sent, less received.
    balance: Cell<u32>,
    granted: Cell<u32>,
    digest: RefCell<Digest>,
}

struct Digest(u64);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Gives `wait` a few polls of its task. If it `neglects`, it then keeps it unpolled for a while.
async fn try_for_a_while<F: Future>(wait: F, rng: &mut Rng, neglects: bool) -> Option<F::Output> {
    let mut wait = pin!(wait);
    for _ in 0..2 {
        if let Either::First(output) = select(wait.as_mut(), yield_times(rng.u32(..6))).await {
            return Some(output);
        }
        if neglects {
            yield_times(rng.u32(..12)).await;
        }
    }
    None
}

impl<S: Sharing> Stage<S> {
    fn new() -> Self {
        Self {
            lock: Mutex::new(0),
            seats: Semaphore::new(SEATS),
            bell: Notify::new(),
            queue: Channel::new(),
            balance: Cell::new(0),
            granted: Cell::new(0),
            digest: RefCell::new(Digest(0)),
        }
    }

    async fn act(&self, seed: u64, neglects: bool) {
        let rng = &mut Rng::with_seed(seed);
        for step in 0..STEPS {
            let outcome = self.step(rng, neglects).await;
            self.granted
                .update(|count| count + u32::from(outcome.is_some()));
            (seed, step, outcome).hash(&mut *self.digest.borrow_mut());
        }
    }

    async fn step(&self, rng: &mut Rng, neglects: bool) -> Option<u32> {
        let item = rng.u32(..1000);
        match rng.u8(..8) {
            0 | 1 => {
                let mut count = try_for_a_while(self.lock.lock(), rng, neglects).await?;
                let seen = *count;
                yield_times(item % 3).await;
                assert_eq!(core::mem::replace(&mut *count, seen + 1), seen);
                Some(seen)
            }
            2 => {
                let _seat = try_for_a_while(self.seats.acquire(), rng, neglects).await?;
                yield_times(item % 9).await;
                Some(0)
            }
            3 => {
                let sent = try_for_a_while(self.queue.send(item), rng, neglects).await?;
                self.balance.update(|sum| sum + item);
                sent.ok().map(|()| item)
            }
            4 => {
                let item = try_for_a_while(self.queue.recv(), rng, neglects)
                    .await?
                    .unwrap();
                self.balance.update(|sum| sum - item);
                Some(item)
            }
            5 => try_for_a_while(self.bell.notified(), rng, neglects)
                .await
                .map(|()| 0),
            6 if item.is_multiple_of(4) => {
                self.bell.notify_waiters();
                None
            }
            6 => {
                self.bell.notify_one();
                None
            }
            _ => self.lock.try_lock().ok().map(|count| *count),
        }
    }

    /// Runs the actors, checks that nothing is lost, and gives the digest.
    async fn play(&'static self, spawner: Spawner, neglects: bool) -> Result<u64> {
        let first_seed = if_on_model(|model| model.seed()).unwrap_or(0) * ACTORS;
        for seed in first_seed..first_seed + ACTORS {
            TASKS.spawn(spawner.in_group(&ALL), || self.act(seed, neglects))?;
        }
        ALL.join_all().await;
        assert!(self.granted.get() > STEPS);
        drop(self.lock.try_lock()?);
        assert_eq!(self.seats.available_permits(), SEATS);
        let left = core::iter::from_fn(|| self.queue.try_recv().ok());
        assert_eq!(left.sum::<u32>(), self.balance.get());
        Ok(self.digest.borrow().finish())
    }
}

leveret::tests!(
    async fn random_tasks_see_the_same_with_either_form(spawner: Spawner) -> Result<()> {
        static LOCAL: StaticCell<Stage<OneThread>> = StaticCell::new();
        static SHARED: StaticCell<Stage<AnyThread>> = StaticCell::new();
        let local = LOCAL.init(Stage::new()).play(spawner, false).await?;
        let shared = SHARED.init(Stage::new()).play(spawner, false).await?;
        assert_eq!(local, shared);
        Ok(())
    }

    async fn random_tasks_that_leave_futures_unpolled_lose_nothing(spawner: Spawner) -> Result<()> {
        static LOCAL: StaticCell<Stage<OneThread>> = StaticCell::new();
        static SHARED: StaticCell<Stage<AnyThread>> = StaticCell::new();
        LOCAL.init(Stage::new()).play(spawner, true).await?;
        SHARED.init(Stage::new()).play(spawner, true).await?;
        Ok(())
    }

    async fn eight_waiters_are_served_in_order_with_two_polls_each(spawner: Spawner) -> Result<()> {
        task_pool!(static WAITERS: [384 bytes; 8]);
        static LOCK: StaticCell<local::Mutex<heapless::Vec<u8, 8>>> = StaticCell::new();
        static POLLS: Counter = Counter::new();
        let lock = &*LOCK.init(local::Mutex::default());
        let held = lock.lock().await;
        for number in 0..8 {
            WAITERS.spawn(spawner, || async move {
                let mut order = POLLS.polls_of(lock.lock()).await;
                yield_now().await;
                order.push(number).unwrap();
            })?;
        }
        yield_times(40).await;
        drop(held);
        assert_eq!(lock.try_lock().unwrap_err().kind(), ErrorKind::InUse);
        assert_eq!(*lock.lock().await, [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(POLLS.take(), 16);
        Ok(())
    }

    async fn a_loop_that_is_always_ready_still_times_out() {
        let (lock, queue) = (local::Mutex::new(()), local::Channel::<u8, 1>::new());
        let locking = async {
            loop {
                drop(lock.lock().await);
            }
        };
        let receiving = async { while queue.try_send(1).is_ok() && queue.recv().await.is_ok() {} };
        assert!(timeout(millis(1), join(locking, receiving)).await.is_err());
    }

    async fn closing_hands_back_and_drains_as_on_a_shared_channel() -> Result<()> {
        let queue = local::Channel::<u8, 1>::new();
        queue.send(1).await?;
        let (refused, ()) = join(queue.send(2), async { queue.close() }).await;
        assert_eq!(refused.unwrap_err().into_inner(), 2);
        assert_eq!(queue.recv().await, Ok(1));
        assert_eq!(queue.send(3).await.unwrap_err().kind(), ErrorKind::Closed);
        assert_eq!(queue.recv().await.unwrap_err().kind(), ErrorKind::Closed);
        queue.reopen();
        Ok(queue.send(4).await?)
    }

    fn a_future_that_outlives_its_executor_holds_up_nobody() -> Result<()> {
        let lock = local::Mutex::new(());
        let held = lock.try_lock()?;
        let (mut first, mut second) = (pin!(lock.lock()), pin!(lock.lock()));
        Executor::new()?.block_on(async {
            select(join(first.as_mut(), second.as_mut()), async {}).await;
            drop(held);
        });
        let start = Instant::now();
        drop(leveret::block_on(lock.lock())?);
        assert!(start.elapsed() < millis(40));
        Ok(())
    }

    fn a_waker_whose_clone_sends_to_the_channel_is_woken_for_that_item() {
        static WAKES: Counter = Counter::new();
        static VTABLE: RawWakerVTable =
            RawWakerVTable::new(send_and_clone, |_| WAKES.add(), |_| WAKES.add(), |_| ());
        fn send_and_clone(queue: *const ()) -> RawWaker {
            // SAFETY: the data word is the channel, and the waker is cloned on its thread alone.
            let sent = unsafe { &*queue.cast::<local::Channel<u8, 1>>() }.try_send(7);
            assert!(sent.is_ok());
            RawWaker::new(queue, &VTABLE)
        }

        let queue = local::Channel::<u8, 1>::new();
        // SAFETY: the waker and its clones end before the channel does.
        let waker = unsafe { Waker::new(ptr::from_ref(&queue).cast(), &VTABLE) };
        let mut receiving = pin!(queue.recv());
        assert!(poll_with(&waker, receiving.as_mut()).is_pending());
        assert_eq!(WAKES.take(), 1);
        assert_eq!(poll_once(receiving), core::task::Poll::Ready(Ok(7)));
    }
);
