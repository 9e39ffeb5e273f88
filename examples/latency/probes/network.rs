//! How sockets connect, fail and close. Nothing is sent beyond the console itself.

use leveret::horizon::Platform;
use leveret::ipc::Client;
use leveret::thread;
use leveret::time::{Duration, Instant};
use leveret::{ErrorKind, Result};

use super::UNDECIDED;
use crate::latency::raw_socket::{PIECE_BYTES, READABLE, Socket, TCP, UDP, WRITABLE, connect};
use crate::latency::report::Report;
use crate::latency::sockets::free_port;

/// Long enough for a packet to go round the loopback.
const MOMENT: Duration = Duration::from_millis(50);
/// Each probe gives up after so many calls.
const MOST_CALLS: usize = 20_000;

type Probe = fn(&Client, u16) -> Result<bool>;

const PROBES: [(&str, Probe); 11] = [
    ("13 no loopback", lacks_loopback),
    ("14 a poll waits out its timeout", poll_waits),
    ("15 a poll has no error bits", lacks_error_bits),
    ("16 the error option is stale", error_option_is_stale),
    ("17 sends are partial", sends_are_partial),
    ("18 an accepted socket blocks", accepted_socket_blocks),
    ("19 an unbound socket cannot send", unbound_cannot_send),
    ("20 a failed socket is never ready", failure_is_silent),
    ("26 closing discards what is unsent", closing_discards),
    ("27 an ended socket keeps its peer", keeps_its_peer),
    ("28 an early connect fails", early_connect_fails),
];

pub async fn settle(report: &mut Report) {
    for (name, probe) in PROBES {
        let answer = free_port().await.and_then(|port| probe(&connect()?, port));
        report.switch(name, answer);
    }
}

fn open(service: &Client, kind: u32, port: u16) -> Result<Socket<'_>> {
    let socket = Socket::open(service, kind, port)?;
    socket.set_nonblocking()?;
    Ok(socket)
}

fn lacks_loopback(service: &Client, port: u16) -> Result<bool> {
    let socket = open(service, UDP, port)?;
    socket.bind()?;
    let sent = socket.send_datagram();
    thread::sleep(MOMENT);
    Ok(sent.and(socket.receive()).is_err())
}

fn poll_waits(service: &Client, port: u16) -> Result<bool> {
    let socket = open(service, UDP, port)?;
    socket.bind()?;
    let start = Instant::now();
    match socket.poll(WRITABLE, 4 * MOMENT.as_millis() as u32)? {
        0 => Err(UNDECIDED),
        _ => Ok(start.elapsed() > 2 * MOMENT),
    }
}

fn unbound_cannot_send(service: &Client, port: u16) -> Result<bool> {
    Ok(open(service, UDP, port)?.send_datagram().is_err())
}

/// A listener, and a client that has begun to connect to it.
fn begin(service: &Client, port: u16) -> Result<[Socket<'_>; 2]> {
    let (listener, client) = (open(service, TCP, port)?, open(service, TCP, port)?);
    listener.bind()?;
    listener.listen()?;
    // Whether it fails shows in what follows.
    let _ = client.connect();
    Ok([listener, client])
}

/// The two ends of a connection. The server is as it was accepted.
fn connection(service: &Client, port: u16) -> Result<[Socket<'_>; 2]> {
    let [listener, client] = begin(service, port)?;
    thread::sleep(MOMENT);
    Ok([listener.accept()?, client])
}

fn early_connect_fails(service: &Client, port: u16) -> Result<bool> {
    let [_listener, client] = begin(service, port)?;
    match client.connect().map_err(|error| error.kind()) {
        Err(ErrorKind::WouldBlock) => Ok(false),
        Err(ErrorKind::Other) => Ok(true),
        _ => Err(UNDECIDED),
    }
}

fn error_option_is_stale(service: &Client, port: u16) -> Result<bool> {
    let [_server, client] = connection(service, port)?;
    client.has_error()
}

fn accepted_socket_blocks(service: &Client, port: u16) -> Result<bool> {
    let [server, _client] = connection(service, port)?;
    server.blocks()
}

fn sends_are_partial(service: &Client, port: u16) -> Result<bool> {
    let [_server, client] = connection(service, port)?;
    Ok(client.send()? < PIECE_BYTES as i32)
}

fn events_after_a_reset(service: &Client, port: u16) -> Result<u32> {
    let [server, client] = connection(service, port)?;
    server.abort()?;
    thread::sleep(MOMENT);
    client.poll(READABLE | WRITABLE, 0)
}

fn failure_is_silent(service: &Client, port: u16) -> Result<bool> {
    Ok(events_after_a_reset(service, port)? == 0)
}

fn lacks_error_bits(service: &Client, port: u16) -> Result<bool> {
    match events_after_a_reset(service, port)? {
        0 => Err(UNDECIDED),
        events => Ok(events & !(READABLE | WRITABLE) == 0),
    }
}

fn closing_discards(service: &Client, port: u16) -> Result<bool> {
    let [server, client] = connection(service, port)?;
    server.set_nonblocking()?;
    let mut owed: i32 = (0..MOST_CALLS).map_while(|_| client.send().ok()).sum();
    drop(client);
    let deadline = Instant::now() + 100 * MOMENT;
    while Instant::now() < deadline {
        match server.receive() {
            Ok(0) => return Ok(owed > 0),
            Ok(count) => owed -= count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(MOMENT),
            Err(_) => return Ok(true),
        }
    }
    Err(UNDECIDED)
}

fn keeps_its_peer(service: &Client, port: u16) -> Result<bool> {
    // They crash when a socket that has no peer is asked for it.
    if matches!(Platform::current(), Platform::Azahar | Platform::Citra) {
        return Err(UNDECIDED);
    }
    let [server, client] = connection(service, port)?;
    server.stop_sending()?;
    client.stop_sending()?;
    thread::sleep(MOMENT);
    Ok(server.has_peer() || client.has_peer())
}
