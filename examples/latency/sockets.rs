//! What the socket service's calls cost, and whether a datagram over loopback ends a poll.
//!
//! It speaks to the service itself, so that nothing of Leveret's is in the figures.

use core::fmt;

use leveret::ipc::{Client, ProcessId, Static, StaticMut};
use leveret::net::UdpSocket;
use leveret::thread::{self, Builder, Priority, Stack};
use leveret::time::{Duration, Instant};
use leveret::{Error, ErrorKind, Result, commands};

use super::report::{Kind, Report};
use super::samples::{Micros, Samples};

const PID: ProcessId = ProcessId(0);
const DATAGRAM_BYTES: usize = 512;
const POLL_MILLIS: u32 = 300;

commands! {
    struct Open = 0x0002_00C2 { family: u32, kind: u32, protocol: u32, pid: ProcessId } -> i32;
    struct Bind<'a> = 0x0005_0084 { socket: i32, size: u32, pid: ProcessId, address: Static<'a, 0> } -> i32;
    struct Receive<'a> = 0x0008_0102 {
        socket: i32,
        size: u32,
        flags: u32,
        address_size: u32,
        pid: ProcessId,
        data: StaticMut<'a, 0>,
        address: StaticMut<'a, 1>,
    } -> i32;
    struct Send<'a> = 0x000A_0106 {
        socket: i32,
        size: u32,
        flags: u32,
        address_size: u32,
        pid: ProcessId,
        data: Static<'a, 2>,
        address: Static<'a, 1>,
    } -> i32;
    struct Close = 0x000B_0042 { socket: i32, pid: ProcessId } -> i32;
    struct Control = 0x0013_00C2 { socket: i32, command: u32, flags: u32, pid: ProcessId } -> i32;
    struct Poll<'a> = 0x0014_0084 {
        count: u32,
        millis: u32,
        pid: ProcessId,
        wanted: Static<'a, 10>,
        ready: StaticMut<'a, 0>,
    } -> i32;
}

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

/// A UDP socket that sends to itself.
struct Socket<'a> {
    service: &'a Client,
    number: i32,
    port: u16,
}

impl<'a> Socket<'a> {
    fn open(service: &'a Client, port: u16) -> Result<Self> {
        let number = checked(service.blocking_call(Open {
            family: 2,
            kind: 2,
            protocol: 0,
            pid: PID,
        }))?;
        Ok(Self {
            service,
            number,
            port,
        })
    }

    fn address(&self, [a, b, c, d]: [u8; 4]) -> [u8; 8] {
        let [high, low] = self.port.to_be_bytes();
        [8, 2, high, low, a, b, c, d]
    }

    fn bind(&self) -> Result<i32> {
        checked(self.service.blocking_call(Bind {
            socket: self.number,
            size: 8,
            pid: PID,
            address: Static(&self.address([0; 4])),
        }))
    }

    fn set_nonblocking(&self) -> Result<i32> {
        checked(self.service.blocking_call(Control {
            socket: self.number,
            command: 4,
            flags: 4,
            pid: PID,
        }))
    }

    fn send(&self) -> Result<i32> {
        checked(self.service.blocking_call(Send {
            socket: self.number,
            size: DATAGRAM_BYTES as u32,
            flags: 0,
            address_size: 8,
            pid: PID,
            data: Static(&[0; DATAGRAM_BYTES]),
            address: Static(&self.address([127, 0, 0, 1])),
        }))
    }

    fn receive(&self) -> Result<i32> {
        checked(self.service.blocking_call(Receive {
            socket: self.number,
            size: DATAGRAM_BYTES as u32,
            flags: 0,
            address_size: 0x1C,
            pid: PID,
            data: StaticMut(&mut [0; DATAGRAM_BYTES]),
            address: StaticMut(&mut [0; 0x1C]),
        }))
    }
}

impl Drop for Socket<'_> {
    fn drop(&mut self) {
        let _ = self.service.blocking_call(Close {
            socket: self.number,
            pid: PID,
        });
    }
}

/// Waits until `socket` can be read, and gives the number of sockets that are ready.
fn poll(service: &Client, socket: i32, millis: u32) -> Result<i32> {
    let entry = [socket, 1, 0].map(i32::to_le_bytes);
    checked(service.blocking_call(Poll {
        count: 1,
        millis,
        pid: PID,
        wanted: Static(entry.as_flattened()),
        ready: StaticMut(&mut [0; 12]),
    }))
}

fn checked(reply: Result<i32>) -> Result<i32> {
    match reply? {
        ..0 => Err(Error::new(ErrorKind::Other, "a socket call failed")),
        value => Ok(value),
    }
}

fn connect() -> Result<Client> {
    // SAFETY: the commands above name memory only through their buffers.
    unsafe { Client::connect("soc:U") }
}

pub async fn measure(report: &mut Report) -> Result<Loopback> {
    // This starts the service, and finds a port that is free.
    let port = UdpSocket::bind("0.0.0.0:0").await?.local_addr()?.port();
    let service = connect()?;
    let open = || Socket::open(&service, port);
    let socket = open()?;
    socket.set_nonblocking()?;
    socket.bind()?;

    let mut add = |name, samples| report.call(Kind::SocketCall, name, samples);
    add("socket", Samples::of(open));
    add("close", Samples::of_each(open, drop));
    add("fcntl", Samples::of(|| socket.set_nonblocking()));
    add(
        "poll, for 0 ms",
        Samples::of(|| poll(&service, socket.number, 0)),
    );
    add("recvfrom, empty", Samples::of(|| socket.receive()));

    let loopback = try_loopback(&socket)?;
    if !matches!(loopback, Loopback::Missing) {
        add(
            "sendto, 512 B",
            Samples::of_each(|| socket.receive(), |_| socket.send()),
        );
        add(
            "recvfrom, 512 B",
            Samples::of_each(|| socket.send(), |_| socket.receive()),
        );
    }
    Ok(loopback)
}

/// Sends a datagram on one session while a thread polls on another.
fn try_loopback(socket: &Socket<'_>) -> Result<Loopback> {
    static STACK: Stack<8192> = Stack::new();
    let (session, number) = (connect()?, socket.number);
    let wait = move || poll(&session, number, POLL_MILLIS).map(|_| Instant::now());
    let poller = Builder::new()
        .priority(Priority::HIGH)
        .spawn(&STACK, wait)?;
    thread::sleep(Duration::from_millis(20));

    let sent_at = Instant::now();
    let sent = socket.send();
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
