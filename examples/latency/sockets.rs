//! What the socket service's calls cost, and whether a datagram over loopback ends a poll.

use core::fmt;

use leveret::Result;
use leveret::net::UdpSocket;
use leveret::thread::{self, Builder, Priority, Stack};
use leveret::time::{Duration, Instant};

use super::raw_socket::{READABLE, Socket, UDP, connect, poll};
use super::report::Report;
use super::samples::Micros;
use super::socket_calls;

const POLL_MILLIS: u32 = 300;

#[derive(Clone, Copy)]
pub enum Loopback {
    NotTried,
    Missing,
    LeavesPollWaiting,
    /// After this many ticks.
    WakesPoll(u32),
}

impl fmt::Display for Loopback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotTried => f.write_str("not tried: no network"),
            Self::Missing => f.write_str("no: nothing arrives"),
            Self::LeavesPollWaiting => f.write_str("no: it waits its time"),
            Self::WakesPoll(ticks) => write!(f, "yes, in {} us", Micros(ticks)),
        }
    }
}

/// It also starts the service.
pub async fn free_port() -> Result<u16> {
    Ok(UdpSocket::bind("0.0.0.0:0").await?.local_addr()?.port())
}

pub async fn measure(report: &mut Report) -> Result<Loopback> {
    let port = free_port().await?;
    let service = connect()?;
    let socket = Socket::open(&service, UDP, port)?;
    socket.set_nonblocking()?;
    socket.bind()?;

    let loopback = try_loopback(&socket)?;
    let has_loopback = !matches!(loopback, Loopback::Missing);
    let session = service.try_clone()?.into();
    socket_calls::measure(
        report,
        &session,
        socket.number,
        has_loopback.then_some(port),
    );
    Ok(loopback)
}

/// Sends a datagram on one session while a thread polls on another.
fn try_loopback(socket: &Socket<'_>) -> Result<Loopback> {
    static STACK: Stack<8192> = Stack::new();
    let (session, number) = (connect()?, socket.number);
    let wait = move || poll(&session, number, READABLE, POLL_MILLIS).map(|_| Instant::now());
    let poller = Builder::new()
        .priority(Priority::HIGH)
        .spawn(&STACK, wait)?;
    thread::sleep(Duration::from_millis(20));

    let sent_at = Instant::now();
    let sent = socket.send_datagram();
    let ended_at = poller.join()?;
    let half_the_timeout = Duration::from_millis(u64::from(POLL_MILLIS / 2));
    Ok(match sent.and_then(|_| socket.receive()) {
        Err(_) => Loopback::Missing,
        Ok(_) if ended_at < sent_at || ended_at > sent_at + half_the_timeout => {
            Loopback::LeavesPollWaiting
        }
        Ok(_) => Loopback::WakesPoll((ended_at.ticks() - sent_at.ticks()) as u32),
    })
}
