//! What tests share between threads. None of it orders memory, so only the runtime does.

use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use loom::cell::Cell;
use loom::sync::atomic::AtomicBool;

/// Plain memory. loom fails the test if two threads use it with nothing to order them.
#[derive(Clone, Debug, Default)]
pub struct Counter(Arc<Racy>);

#[derive(Debug, Default)]
struct Racy(Cell<u32>);

// SAFETY: loom's threads never run in parallel, and it reports what would have been a race.
unsafe impl Sync for Racy {}

impl Counter {
    pub fn add(&self) {
        self.0.0.set(self.get() + 1);
    }

    pub fn get(&self) -> u32 {
        self.0.0.get()
    }

    /// A value that adds 1 when it is dropped.
    pub fn token(&self) -> Token {
        Token(self.clone(), Counter::default())
    }
}

/// It has memory of its own, so whoever drops it must come after whoever made or used it.
#[derive(Debug)]
pub struct Token(Counter, Counter);

impl Token {
    pub fn used(self) -> Self {
        self.1.add();
        self
    }

    /// Keeps it until the future is dropped.
    pub async fn hold(self) {
        pending().await
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.1.add();
        self.0.add();
    }
}

/// A condition that one task waits for. If a wake is lost, or its poll does not see the flag
/// that was set before it, the test deadlocks.
#[derive(Clone, Default)]
pub struct Flag(Arc<(AtomicBool, OnceLock<Waker>)>);

impl Flag {
    pub fn wait(&self) -> impl Future<Output = ()> + Send + use<> {
        let Self(flag) = self.clone();
        poll_fn(move |context| {
            flag.1.get_or_init(|| context.waker().clone());
            match flag.0.load(Relaxed) {
                true => Poll::Ready(()),
                false => Poll::Pending,
            }
        })
    }

    /// What sets the flag and wakes its task, which must have been polled.
    pub fn setter(&self) -> impl Fn() + use<> {
        let (Self(flag), waker) = (self.clone(), self.waker());
        move || {
            flag.0.store(true, Relaxed);
            waker.wake_by_ref();
        }
    }

    pub fn waker(&self) -> Waker {
        self.0.1.get().expect("the task has been polled").clone()
    }
}

/// Polls `future` with a waker that does nothing.
pub fn poll_once<F: Future>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Waits as a thread does, with no executor.
pub fn wait<F: Future>(future: F) -> F::Output {
    crate::wait::blocking::block("wait", future)
}
