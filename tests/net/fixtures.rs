//! What the tests share.

use core::fmt::Debug;
use core::pin::Pin;

use leveret::net::{Ipv4Addr, SocketAddrV4, TcpStream};
use leveret::test::{self, Behaviour, Model, Switch};
use leveret::time::{Duration, Instant, sleep, timeout};
use leveret::{Error, ErrorKind, Result, println};

pub use crate::peers::{Peer, Peers};
pub use crate::support::{if_on_model, millis};

pub const SERVER: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 1), 7);
pub const PORT: u16 = 3027;

/// Command ids of `soc:U`.
pub const INITIALISE: u16 = 0x01;
pub const ACCEPT: u16 = 0x04;
pub const RECEIVE: u16 = 0x08;
pub const POLL: u16 = 0x14;
pub const FINALISE: u16 = 0x19;

/// The default, which `docs/guide/network.md` promises.
pub const INTERVAL: Duration = millis(10);
/// What the calls themselves, and the model's noise, may add to a bound.
pub const SLACK: Duration = millis(2);

/// The doubts that change when a waiter is woken.
#[derive(Clone, Copy, Debug)]
pub struct Doubts {
    pub has_loopback: bool,
    pub poll_waits_out: bool,
    pub failure_is_silent: bool,
}

impl Doubts {
    /// How long a waiter may take to learn that its socket has failed.
    pub fn failure_bound(self) -> Duration {
        let sweep = if self.failure_is_silent { 1000 } else { 0 };
        millis(sweep) + 2 * INTERVAL + SLACK
    }
}

/// Runs `case` on a fresh network under every mix of the [`Doubts`]. Each other switch changes
/// from one run to the next, starting from a mix that the seed picks.
pub async fn under_each_switch(case: impl AsyncFn(&Model, Doubts) -> Result<()>) -> Result<()> {
    let model = Model::connect()?;
    for mix in 0..8_u32 {
        let [no_loopback, poll_waits_out, failure_is_silent] = [1, 2, 4].map(|bit| mix & bit != 0);
        model.set(Switch::NoLoopback, no_loopback);
        model.set(Switch::PollWaitsOutItsTimeout, poll_waits_out);
        model.set(Switch::FailedSocketIsNeverReady, failure_is_silent);
        let others = [
            Switch::NoErrorBits,
            Switch::StaleErrorOption,
            Switch::PartialWrites,
            Switch::AcceptedSocketsBlock,
            Switch::UnboundSocketCannotSend,
            Switch::ClosingDiscardsUnsent,
            Switch::EarlyConnectFails,
        ];
        for (bit, switch) in others.into_iter().enumerate() {
            let flips = u64::from(mix.count_ones());
            model.set(switch, ((model.seed() >> bit) + flips) % 2 == 1);
        }
        let doubts = Doubts {
            has_loopback: !no_loopback,
            poll_waits_out,
            failure_is_silent,
        };
        println!("{doubts:?}");
        case(&model, doubts).await?;
        leveret::shutdown()?;
    }
    Ok(())
}

/// As [`under_each_switch`]. Where there is no model, it runs `case` once, over loopback.
pub async fn with_any_peers(case: impl AsyncFn(&Peers, Doubts) -> Result<()>) -> Result<()> {
    if is_on_model() {
        return under_each_switch(async |_, doubts| case(&Peers::new(), doubts).await).await;
    }
    let doubts = Doubts {
        has_loopback: true,
        poll_waits_out: true,
        failure_is_silent: true,
    };
    case(&Peers::new(), doubts).await
}

/// Lets a waiter learn that its socket is ready.
pub async fn settle() {
    sleep(if is_on_model() { SLACK } else { millis(200) }).await;
}

/// What a write gives after a read has reported the reset. A host reports it only once.
pub fn kind_after_reset() -> ErrorKind {
    match is_on_model() {
        true => ErrorKind::ConnectionReset,
        false => ErrorKind::BrokenPipe,
    }
}

pub fn is_on_model() -> bool {
    if_on_model(|_| ()).is_some()
}

/// Both ends of a new connection.
pub async fn connection(
    model: &Model,
    behaviour: Behaviour,
) -> Result<(TcpStream, test::Peer<'_>)> {
    let server = model.network().listen(SERVER, behaviour);
    let stream = TcpStream::connect(SERVER).await?;
    Ok((stream, server.try_accept()?))
}

/// Polls `future` for `time`, in which it must not finish.
pub async fn stays_pending<F: Future + ?Sized>(future: Pin<&mut F>, time: Duration) {
    assert!(timeout(time, future).await.is_err(), "it did not wait");
}

/// Awaits `future`, which must finish within `bound` on the model. Elsewhere, calls take longer.
pub async fn within<F: Future>(bound: Duration, future: F) -> F::Output {
    let bound = bound + millis(if is_on_model() { 0 } else { 500 });
    let start = Instant::now();
    // Far beyond the bound, since the last poll of a timeout would make up for a lost wake.
    let output = timeout(bound + millis(5000), future).await;
    let took = start.elapsed();
    assert!(took <= bound, "it took {took:?}, and may take {bound:?}");
    output.expect("it finished in time")
}

#[track_caller]
pub fn kind<T: Debug>(outcome: Result<T>) -> ErrorKind {
    outcome.expect_err("it must fail").kind()
}

pub fn text(error: Error) -> heapless::String<256> {
    heapless::format!("{error}").unwrap()
}

/// Writes until the peer, which does not read, has no room. Gives the count.
pub fn fill_up(stream: &TcpStream) -> usize {
    let writes = core::iter::from_fn(|| stream.try_write(&[0; 8192]).ok());
    writes.sum()
}

/// The bytes of [`Behaviour::Source`].
pub fn pattern<const BYTES: usize>() -> &'static [u8] {
    const {
        &const {
            let mut bytes = [0; BYTES];
            let mut index = 0;
            while index < BYTES {
                bytes[index] = (index % 251) as u8;
                index += 1;
            }
            bytes
        }
    }
}

/// As a peer hashes what it reads.
pub fn hash(bytes: &[u8]) -> u32 {
    hash_onto(0, bytes)
}

pub fn hash_onto(so_far: u32, bytes: &[u8]) -> u32 {
    let mix = |hash: u32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    bytes.iter().fold(so_far, mix)
}
