//! Sockets that several threads and executors use, and wakers that are not Leveret's.

use core::pin::{Pin, pin};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use core::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

use leveret::net::{TcpStream, UdpSocket};
use leveret::test::{Behaviour, Model, Switch};
use leveret::thread::{self, Builder, Priority, Stack};
use leveret::time::{Duration, sleep, timeout};
use leveret::{Result, block_on};

use crate::fixtures::*;
use crate::support::other_core;

static WAKES: AtomicU32 = AtomicU32::new(0);
/// The most of its stack that the thread which woke it had used.
static PEAK: AtomicU32 = AtomicU32::new(0);

/// Only one at a time.
pub struct CountingWaker(Waker);

impl CountingWaker {
    pub fn new() -> Self {
        static VTABLE: RawWakerVTable =
            RawWakerVTable::new(|data| RawWaker::new(data, &VTABLE), wake, wake, |_| ());
        fn wake(_: *const ()) {
            WAKES.fetch_add(1, Relaxed);
            let usage = thread::stack_usage();
            PEAK.store(usage.map_or(0, |usage| usage.peak as u32), Relaxed);
        }
        WAKES.store(0, Relaxed);
        // SAFETY: the functions ignore the data.
        Self(unsafe { Waker::new(core::ptr::null(), &VTABLE) })
    }

    pub fn poll<F: Future>(&self, future: Pin<&mut F>) -> Poll<F::Output> {
        future.poll(&mut Context::from_waker(&self.0))
    }

    pub fn count(&self) -> u32 {
        WAKES.load(Relaxed)
    }
}

/// Opens, waits on and drops sockets, some of them while a poll lists them.
async fn churn(mark: u8) -> Result<()> {
    for round in 0..6 {
        let mut stream = TcpStream::connect(SERVER).await?;
        let patience = Duration::from_micros(round * 300);
        assert!(timeout(patience, stream.read(&mut [0])).await.is_err());
        if round % 2 == 0 {
            let mut answer = [0; 16];
            stream.write_all(&[mark; 16]).await?;
            stream.read_exact(&mut answer).await?;
            assert_eq!(answer, [mark; 16]);
        }
    }
    Ok(())
}

leveret::tests!(
    async fn three_executors_on_two_cores_open_and_close_sockets_at_once() -> Result<()> {
        static STACKS: [Stack<16384>; 2] = [Stack::new(), Stack::new()];
        let model = Model::connect()?;
        model.network().listen(SERVER, Behaviour::Echo);
        // With room for each executor's socket and one that is closing, but not for many more.
        model.network().set_socket_limit(6);
        for has_loopback in [true, false] {
            model.set(Switch::NoLoopback, !has_loopback);
            let high = Builder::new().priority(Priority::HIGH);
            let high = high.spawn(&STACKS[0], || block_on(churn(1)))?;
            let far = other_core().spawn(&STACKS[1], || block_on(churn(2)))?;
            // Nothing here may need the retry that comes once a second.
            within(millis(500), async {
                churn(3).await?;
                high.await???;
                far.await??
            })
            .await?;
            sleep(INTERVAL + SLACK).await;
            assert_eq!(model.network().status().sockets, 0);
            leveret::shutdown()?;
        }
        Ok(())
    }

    async fn the_latest_waker_is_woken_and_has_stack_to_spare() -> Result<()> {
        let peers = Peers::new();
        let peer = peers.bind(Behaviour::Manual).await?;
        let (other, socket) = (UdpSocket::bind(0).await?, UdpSocket::bind(PORT).await?);
        // The poll thread opens its own socket, which is its deepest call.
        let (mut first, mut second) = (pin!(other.readable()), pin!(socket.readable()));
        stays_pending(first.as_mut(), millis(5)).await;
        stays_pending(second.as_mut(), millis(20)).await;
        let wakes = CountingWaker::new();
        assert!(wakes.poll(second.as_mut()).is_pending());

        peer.send_to(b"x", (peers.console(), PORT))?;
        settle().await;
        assert_eq!(wakes.count(), 1);
        assert_eq!(wakes.poll(second), Poll::Ready(Ok(())));
        assert!(PEAK.load(Relaxed) <= 5120, "{PEAK:?} of 6144 bytes");
        Ok(())
    }
);
