//! Offers that are passed on while their futures are polled, dropped or joined by others.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use super::probes::{poll_once, wait};
use crate::Executor;
use crate::base::primitives::shared_static;
use crate::explore::explore;
use crate::kernel::{join_all, spawn};
use crate::sync::{Channel, Mutex, Notify};
use crate::wait::queue::offers::end_grace;

shared_static! {
    static MUTEX: Mutex<u32> = Mutex::new(0);
    static CHANNEL: Channel<u32, 2> = Channel::new();
    static DONE: Notify = Notify::new();
}

/// Polls `future` once, with the task's own waker.
async fn line_up<F: Future + Unpin>(future: &mut F) {
    let poll = poll_fn(|context| Poll::Ready(pin!(&mut *future).poll(context)));
    assert!(poll.await.is_pending());
}

#[test]
fn an_offer_that_is_accepted_as_it_is_passed_on_has_one_taker() {
    explore(3, || {
        let held = MUTEX.try_lock().unwrap();
        let (mut first, mut second) = (Box::pin(MUTEX.lock()), Box::pin(MUTEX.lock()));
        assert!(poll_once(first.as_mut()).is_pending());
        assert!(poll_once(second.as_mut()).is_pending());
        drop(held);
        let review = spawn(|| end_grace(false));
        let taken = [first.as_mut(), second.as_mut()].map(poll_once);
        assert!(taken.iter().filter(|it| it.is_ready()).count() <= 1);
        review.join().unwrap();
        drop((taken, first, second));
        assert!(MUTEX.try_lock().is_ok());
    });
}

#[test]
fn an_offer_reaches_the_last_waiter_while_those_ahead_leave() {
    explore(2, || {
        let mut held = MUTEX.try_lock().unwrap();
        let mut line = [(); 3].map(|()| Box::pin(MUTEX.lock()));
        for locking in &mut line {
            assert!(poll_once(locking.as_mut()).is_pending());
        }
        let [first, second, last] = line;
        *held += 1;
        drop(held);
        let threads = [spawn(|| end_grace(false)), spawn(|| drop((second, first)))];
        assert_eq!(*wait(last), 1);
        join_all(threads);
    });
}

#[test]
fn a_newcomer_gets_an_offer_that_lapses_as_it_comes() {
    explore(3, || {
        let held = MUTEX.try_lock().unwrap();
        let mut unpolled = Box::pin(MUTEX.lock());
        assert!(poll_once(unpolled.as_mut()).is_pending());
        drop(held);
        assert!(MUTEX.try_lock().is_err());
        let review = spawn(|| end_grace(false));
        *MUTEX.blocking_lock() += 1;
        review.join().unwrap();
        assert_eq!(*wait(unpolled), 1);
    });
}

#[test]
fn an_item_that_comes_as_an_offer_is_passed_on_is_received() {
    explore(3, || {
        let (mut first, mut second) = (Box::pin(CHANNEL.recv()), Box::pin(CHANNEL.recv()));
        assert!(poll_once(first.as_mut()).is_pending());
        assert!(poll_once(second.as_mut()).is_pending());
        CHANNEL.try_send(1).unwrap();
        let review = spawn(|| end_grace(false));
        CHANNEL.try_send(2).unwrap();
        assert_eq!((wait(first), wait(second)), (Ok(1), Ok(2)));
        review.join().unwrap();
    });
}

#[test]
fn a_thread_passes_a_future_that_a_sleeping_task_left_unpolled() {
    explore(2, || {
        let mut executor = Executor::new().unwrap();
        let held = MUTEX.try_lock().unwrap();
        let thread = executor.block_on(async {
            let mut unpolled = pin!(MUTEX.lock());
            line_up(&mut unpolled).await;
            let thread = spawn(|| {
                drop(held);
                *MUTEX.blocking_lock() += 1;
                DONE.notify_one();
            });
            DONE.notified().await;
            assert_eq!(*unpolled.await, 1);
            thread
        });
        thread.join().unwrap();
    });
}

#[test]
fn a_thread_passes_a_future_whose_task_is_ending() {
    explore(2, || {
        let mut executor = Executor::new().unwrap();
        let held = MUTEX.try_lock().unwrap();
        let mut unpolled = pin!(MUTEX.lock());
        let thread = executor.block_on(async {
            line_up(&mut unpolled).await;
            spawn(|| {
                drop(held);
                *MUTEX.blocking_lock() += 1;
            })
        });
        thread.join().unwrap();
        assert_eq!(*executor.block_on(unpolled), 1);
    });
}

#[test]
fn a_task_that_polls_its_future_is_not_passed() {
    explore(2, || {
        let mut executor = Executor::new().unwrap();
        let held = MUTEX.try_lock().unwrap();
        let thread = executor.block_on(async {
            let mut locking = pin!(MUTEX.lock());
            line_up(&mut locking).await;
            let thread = spawn(|| {
                drop(held);
                assert_eq!(*MUTEX.blocking_lock(), 1);
            });
            *locking.await += 1;
            thread
        });
        thread.join().unwrap();
    });
}

#[test]
fn a_noted_offer_reaches_a_thread_that_lines_up_behind_two_unpolled_futures() {
    explore(1, || {
        let mut executor = Executor::new().unwrap();
        let held = MUTEX.try_lock().unwrap();
        let thread = executor.block_on(async {
            let (mut first, mut second) = (pin!(MUTEX.lock()), pin!(MUTEX.lock()));
            line_up(&mut first).await;
            line_up(&mut second).await;
            let thread = spawn(|| {
                drop(held);
                *MUTEX.blocking_lock() += 1;
                DONE.notify_one();
            });
            DONE.notified().await;
            assert_eq!(*second.await, 1);
            thread
        });
        thread.join().unwrap();
    });
}
