//! Waits for a console whose Homebrew Menu is ready for a file.

use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::{Network, RETRY_INTERVAL, port_in_use};
use crate::output;

const QUESTION: &[u8] = b"3dsboot";
const ANSWER: &[u8] = b"boot3ds";
/// Short, since a system's own retries soon become rare.
const TIME_PER_ATTEMPT: Duration = Duration::from_secs(3);

const PRESS_Y: &str = "open the Homebrew Menu and press Y";

pub fn search(network: &Network) -> Result<Ipv4Addr> {
    // The answer goes to this port, whichever one the question came from.
    let socket = UdpSocket::bind((network.local, network.port));
    let socket = socket.with_context(|| port_in_use(network))?;
    socket.set_broadcast(network.everyone.is_broadcast())?;
    socket.set_nonblocking(true)?;

    output::status("Searching", format_args!("for a console: {PRESS_Y}"));
    let deadline = Instant::now() + network.time_to_open;
    while Instant::now() < deadline {
        let sent = socket.send_to(QUESTION, (network.everyone, network.port));
        sent.context("cannot search for a console; is this computer on a network?")?;
        thread::sleep(RETRY_INTERVAL);
        let mut datagram = [0; 64];
        while let Ok((length, sender)) = socket.recv_from(&mut datagram) {
            // A broadcast comes back to its sender too.
            if let SocketAddr::V4(sender) = sender
                && datagram[..length].starts_with(ANSWER)
            {
                return Ok(*sender.ip());
            }
        }
    }
    bail!(
        "no console answered in {:?}\n\
         help: {PRESS_Y}. Check that both are on one network, and that this computer's firewall \
         lets in UDP port {}; or give the address that the menu shows, with `--console ADDRESS`",
        network.time_to_open,
        network.port
    )
}

pub fn connect(console: Ipv4Addr, network: &Network) -> Result<TcpStream> {
    let address = SocketAddr::from((console, network.port));
    let attempt = || TcpStream::connect_timeout(&address, TIME_PER_ATTEMPT);
    let deadline = Instant::now() + network.time_to_open;
    if let Ok(stream) = attempt() {
        return Ok(stream);
    }
    output::status("Waiting", format_args!("for {console}: {PRESS_Y}"));
    loop {
        thread::sleep(RETRY_INTERVAL);
        match attempt() {
            Ok(stream) => return Ok(stream),
            Err(_) if Instant::now() < deadline => {}
            Err(cause) => bail!(
                "cannot connect to {console} in {:?}: {cause}\n\
                 help: {PRESS_Y}. Check that the menu shows this address, and that both are on \
                 one network",
                network.time_to_open
            ),
        }
    }
}
