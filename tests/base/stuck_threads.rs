//! One of Leveret's threads outlasts a shutdown, and those who wait for it are still served.

use core::pin::{Pin, pin};
use core::ptr;
use core::task::{RawWaker, RawWakerVTable, Waker};

use leveret::horizon::{Event, Reset};
use leveret::net::{Ipv4Addr, UdpSocket};
use leveret::reactor::Watcher;
use leveret::sync::Semaphore;
use leveret::time::{Instant, sleep, timeout};
use leveret::{Result, thread};

use crate::support::*;

static GATE: Semaphore = Semaphore::new(0);
static STUCK: Counter = Counter::new();
static WAKES: Counter = Counter::new();

/// Blocks whoever wakes it, until the gate is opened.
fn blocking_waker() -> Waker {
    fn wake(_: *const ()) {
        STUCK.add();
        GATE.blocking_acquire().forget();
    }
    static VTABLE: RawWakerVTable =
        RawWakerVTable::new(|data| RawWaker::new(data, &VTABLE), wake, wake, |_| ());
    // SAFETY: it has no data, and any thread may wake it.
    unsafe { Waker::new(ptr::null(), &VTABLE) }
}

/// Polls `future` at each wake of [`WAKES`], and only then. Gives its result, and the polls.
fn follow_wakes<F: Future>(mut future: Pin<&mut F>) -> (F::Output, u32) {
    let (give_up, mut polls) = (Instant::now() + millis(10_000), 0);
    loop {
        while WAKES.take() == 0 {
            assert!(Instant::now() < give_up, "the future was never woken");
            thread::sleep(millis(1));
        }
        polls += 1;
        if let core::task::Poll::Ready(output) = poll_with(&WAKES.waker(), future.as_mut()) {
            return (output, polls);
        }
    }
}

#[track_caller]
fn shut_down_without(name: &str) {
    STUCK.block_until(1);
    assert_eq!(leveret::shutdown().unwrap_err().name, name);
}

leveret::tests!(
    fn sleeps_end_while_the_timekeeper_is_stuck_and_after() -> Result<()> {
        leveret::test::require_own_process()?;
        let (mut culprit, mut other) = (pin!(sleep(millis(100))), pin!(sleep(millis(3600))));
        assert!(poll_with(&blocking_waker(), culprit.as_mut()).is_pending());
        assert!(poll_with(&WAKES.waker(), other.as_mut()).is_pending());
        shut_down_without("leveret timekeeper");
        let ((), polls) = follow_wakes(other);
        assert!(polls <= 64 + 510, "{polls} polls");

        GATE.add_permits(1)?;
        thread::sleep(millis(50));
        let mut later = pin!(sleep(millis(100)));
        assert!(poll_with(&WAKES.waker(), later.as_mut()).is_pending());
        assert_eq!(follow_wakes(later), ((), 1));
        Ok(leveret::shutdown()?)
    }

    fn watchers_are_served_once_the_reactor_is_free_again() -> Result<()> {
        leveret::test::require_own_process()?;
        let (first, second) = (Event::new(Reset::OneShot)?, Event::new(Reset::OneShot)?);
        let watchers = (Watcher::new(&first)?, Watcher::new(&second)?);
        let (mut culprit, mut other) = (pin!(watchers.0.wait()), pin!(watchers.1.wait()));
        assert!(poll_with(&blocking_waker(), culprit.as_mut()).is_pending());
        assert!(poll_with(&WAKES.waker(), other.as_mut()).is_pending());
        first.signal()?;
        shut_down_without("leveret reactor");

        WAKES.take();
        assert!(poll_with(&WAKES.waker(), other.as_mut()).is_pending());
        GATE.add_permits(1)?;
        second.signal()?;
        follow_wakes(other).0?;
        Ok(leveret::shutdown()?)
    }

    async fn new_sockets_are_served_once_the_poll_thread_is_free_again() -> Result<()> {
        leveret::test::require_own_process()?;
        let (old, mut byte) = (UdpSocket::bind(3027).await?, [0]);
        let mut culprit = pin!(old.readable());
        assert!(poll_with(&blocking_waker(), culprit.as_mut()).is_pending());
        old.try_send_to(b"x", (Ipv4Addr::LOCALHOST, 3027))?;
        shut_down_without("leveret sockets");

        let new = UdpSocket::bind(3028).await?;
        let mut other = pin!(new.recv(&mut byte));
        assert!(timeout(millis(50), other.as_mut()).await.is_err());
        assert!(poll_with(&WAKES.waker(), other.as_mut()).is_pending());
        GATE.add_permits(1)?;
        new.try_send_to(b"x", (Ipv4Addr::LOCALHOST, 3028))?;
        assert_eq!(follow_wakes(other).0?, 1);
        Ok(leveret::shutdown()?)
    }
);
