//! The wait list, through the locks and channels that are built on it.

use std::pin::pin;

use super::probes::{Counter, poll_once, wait};
use crate::base::primitives::Ordering::Relaxed;
use crate::base::primitives::{AtomicBool, shared_static};
use crate::explore::explore;
use crate::kernel::{join_all, spawn};
use crate::sync::oneshot::Oneshot;
use crate::sync::{Channel, Mutex, Notify, Semaphore, Watch};
use crate::time::Duration;
use crate::{ErrorKind, Executor};

shared_static! {
    static MUTEX: Mutex<u32> = Mutex::new(0);
    static SEMAPHORE: Semaphore = Semaphore::new(1);
    static NOTIFY: Notify = Notify::new();
    static CHANNEL: Channel<u32, 1> = Channel::new();
    static ONESHOT: Oneshot<super::probes::Token> = Oneshot::new();
    static WATCH: Watch<u32> = Watch::new(0);
}

#[test]
fn a_mutex_passes_between_threads() {
    explore(3, || {
        let thread = spawn(|| *MUTEX.blocking_lock() += 1);
        *MUTEX.blocking_lock() += 1;
        thread.join().unwrap();
        assert_eq!(*MUTEX.try_lock().unwrap(), 2);
    });
}

#[test]
fn a_mutex_passes_between_a_thread_and_a_task() {
    explore(2, || {
        let mut executor = Executor::new().unwrap();
        let mut held = MUTEX.try_lock().unwrap();
        let thread = spawn(move || *held += 1);
        assert_eq!(executor.block_on(async { *MUTEX.lock().await }), 1);
        thread.join().unwrap();
    });
}

#[test]
fn a_mutex_that_went_through_the_list_is_taken_without_it() {
    explore(3, || {
        let mut held = MUTEX.try_lock().unwrap();
        let mut waiter = Box::pin(MUTEX.lock());
        assert!(poll_once(waiter.as_mut()).is_pending());
        let thread = spawn(|| MUTEX.try_lock().map(|count| *count).unwrap_or(1));
        *held += 1;
        drop((held, waiter));
        assert_eq!(thread.join().unwrap(), 1);
    });
}

#[test]
fn a_waiter_that_leaves_as_it_is_chosen_passes_the_mutex_on() {
    explore(2, || {
        let mut held = MUTEX.try_lock().unwrap();
        let mut first = Box::pin(MUTEX.lock());
        assert!(poll_once(first.as_mut()).is_pending());
        let mut second = pin!(MUTEX.lock());
        assert!(poll_once(second.as_mut()).is_pending());
        let threads = [spawn(move || *held += 1), spawn(|| drop(first))];
        assert_eq!(*wait(second), 1);
        join_all(threads);
    });
}

#[test]
fn a_wait_that_times_out_leaves_the_mutex_free() {
    explore(2, || {
        let mut held = MUTEX.try_lock().unwrap();
        let thread = spawn(move || *held += 1);
        match MUTEX.blocking_lock_timeout(Duration::from_millis(1)) {
            Ok(count) => assert_eq!(*count, 1),
            Err(error) => assert_eq!(error.kind(), ErrorKind::TimedOut),
        }
        thread.join().unwrap();
        assert_eq!(*MUTEX.try_lock().unwrap(), 1);
    });
}

#[test]
fn a_permit_orders_its_holders() {
    explore(3, || {
        let count = Counter::default();
        let add = |count: Counter| {
            let _permit = SEMAPHORE.blocking_acquire();
            count.add();
        };
        let theirs = count.clone();
        let thread = spawn(move || add(theirs));
        add(count.clone());
        thread.join().unwrap();
        assert_eq!((count.get(), SEMAPHORE.available_permits()), (2, 1));
    });
}

#[test]
fn a_permit_that_is_added_shows_what_came_before() {
    shared_static! {
        static IS_ADDED: AtomicBool = AtomicBool::new(false);
    }
    explore(3, || {
        SEMAPHORE.try_acquire().unwrap().forget();
        let count = Counter::default();
        let theirs = count.clone();
        let thread = spawn(move || {
            theirs.add();
            SEMAPHORE.add_permits(1).unwrap();
            IS_ADDED.store(true, Relaxed);
        });
        // So that the permit is taken without the lock, which would order it.
        while !IS_ADDED.load(Relaxed) {
            loom::thread::yield_now();
        }
        let _permit = SEMAPHORE.try_acquire().unwrap();
        assert_eq!(count.get(), 1);
        thread.join().unwrap();
    });
}

#[test]
fn permits_that_are_added_reach_every_waiter() {
    explore(2, || {
        SEMAPHORE.try_acquire().unwrap().forget();
        let mut first = pin!(SEMAPHORE.acquire());
        assert!(poll_once(first.as_mut()).is_pending());
        let thread = spawn(|| SEMAPHORE.add_permits(2).unwrap());
        let permits = (SEMAPHORE.blocking_acquire(), wait(first));
        thread.join().unwrap();
        drop(permits);
        assert_eq!(SEMAPHORE.available_permits(), 2);
    });
}

#[test]
fn a_notification_is_kept_if_its_waiter_leaves() {
    explore(2, || {
        let thread = spawn(|| NOTIFY.notify_one());
        if poll_once(pin!(NOTIFY.notified())).is_pending() {
            NOTIFY.blocking_notified();
        }
        thread.join().unwrap();
        assert!(NOTIFY.try_notified().is_err());
    });
}

#[test]
fn a_release_of_all_passes_over_a_waiter_that_leaves() {
    explore(3, || {
        let mut waiters = [(); 3].map(|()| Box::pin(NOTIFY.notified()));
        for waiter in &mut waiters {
            assert!(poll_once(waiter.as_mut()).is_pending());
        }
        let [first, second, third] = waiters;
        let thread = spawn(|| NOTIFY.notify_waiters());
        drop(second);
        wait(third);
        assert!(poll_once(pin!(first)).is_ready());
        thread.join().unwrap();
    });
}

#[test]
fn a_full_channel_delivers_in_order_and_then_closes() {
    explore(2, || {
        let sender = CHANNEL.closing_sender();
        let thread = spawn(move || [1, 2].map(|item| sender.blocking_send(item).unwrap()));
        let received = [(); 3].map(|()| CHANNEL.blocking_recv().map_err(|error| error.kind()));
        assert_eq!(received, [Ok(1), Ok(2), Err(ErrorKind::Closed)]);
        thread.join().unwrap();
    });
}

#[test]
fn a_cancelled_send_arrives_or_stays_with_its_sender() {
    explore(3, || {
        CHANNEL.try_send(1).unwrap();
        let thread = spawn(|| CHANNEL.try_recv().unwrap());
        let mut send = pin!(CHANNEL.send(2));
        let _ = poll_once(send.as_mut());
        let kept = send.take_back();
        assert_eq!(thread.join().unwrap(), 1);
        assert_eq!(kept.xor(CHANNEL.try_recv().ok()), Some(2));
        assert!(CHANNEL.try_send(3).is_ok());
    });
}

#[test]
fn a_oneshot_s_value_is_dropped_once_if_its_receiver_leaves() {
    explore(3, || {
        let (drops, (sender, mut receiver)) = (Counter::default(), ONESHOT.split().unwrap());
        let token = drops.token();
        let thread = spawn(|| drop(sender.send(token.used())));
        drop(poll_once(pin!(receiver.recv())));
        drop(receiver);
        thread.join().unwrap();
        assert_eq!(drops.get(), 1);
    });
}

#[test]
fn a_subscriber_ends_with_the_latest_value() {
    explore(2, || {
        let mut subscriber = WATCH.subscribe();
        let thread = spawn(|| [1, 2].map(|value| WATCH.send(value)));
        if subscriber.blocking_changed() == 1 {
            assert_eq!(subscriber.blocking_changed(), 2);
        }
        assert_eq!(thread.join().unwrap(), [0, 1]);
    });
}
