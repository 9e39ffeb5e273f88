//! The tasks that serve the clients. Each line that a client sends is shown, and echoed.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use leveret::future::{Either, select};
use leveret::net::{self, TcpListener, TcpStream};
use leveret::sync::Channel;
use leveret::time::{Duration, sleep};
use leveret::{ErrorKind, Result, Spawner, println, task_pool};

use crate::screens::{Author, show};

pub const PORT: u16 = 3027;
const MOST_CLIENTS: usize = 8;
/// A longer line is shown in parts.
const MOST_LINE_BYTES: usize = 200;

pub static ECHOES: AtomicBool = AtomicBool::new(true);

static SEATS: [Seat; MOST_CLIENTS] = [const { Seat::new() }; _];

/// A place for one client.
struct Seat {
    is_taken: AtomicBool,
    replies: Channel<Arc<str>, 16>,
}

impl Seat {
    const fn new() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            replies: Channel::new(),
        }
    }
}

/// Each client's number, from 1, and seat.
fn present() -> impl Iterator<Item = (usize, &'static Seat)> {
    (1..)
        .zip(&SEATS)
        .filter(|(_, seat)| seat.is_taken.load(Relaxed))
}

pub fn count() -> usize {
    present().count()
}

/// Sends a line to every client. It never waits.
pub fn reply(text: &str) {
    let line: Arc<str> = format!("3DS: {text}\n").into();
    show(Author::Player, text.to_owned());
    for (number, seat) in present() {
        if seat.replies.try_send(line.clone()).is_err() {
            show(
                Author::Program,
                format!("Client {number} is not reading, and missed that"),
            );
        }
    }
}

pub async fn serve(spawner: Spawner) -> Result<()> {
    loop {
        match listen(spawner).await {
            Err(error) if error.kind() == ErrorKind::NetworkDown => {
                show(Author::Program, "Waiting for Wi-Fi".to_owned());
                sleep(Duration::from_secs(1)).await;
            }
            outcome => return outcome,
        }
    }
}

async fn listen(spawner: Spawner) -> Result<()> {
    let address = net::wait_for_wifi().await?;
    let listener = TcpListener::bind(PORT).await?;
    println!("listening at {address}:{PORT}");
    show(Author::Program, format!("Listening at {address}:{PORT}"));
    loop {
        let slot = CLIENTS.reserve().await;
        match listener.accept().await {
            Ok((peer, _)) => drop(slot.spawn(spawner, move || attend(peer))),
            // The system has no socket to spare. The client waits in the backlog.
            Err(error) if error.kind() == ErrorKind::LimitReached => {
                sleep(Duration::from_millis(100)).await;
            }
            Err(error) => return Err(error),
        }
    }
}

task_pool!(static CLIENTS: [attend; MOST_CLIENTS]);

async fn attend(mut peer: TcpStream) {
    let free = (1..)
        .zip(&SEATS)
        .find(|(_, seat)| !seat.is_taken.load(Relaxed));
    let (number, seat) = free.expect("there are as many seats as tasks");
    // These were for the seat's last client.
    while seat.replies.try_recv().is_ok() {}
    seat.is_taken.store(true, Relaxed);
    show(Author::Program, format!("Client {number} has joined"));

    let mut line = Vec::new();
    let outcome = talk(&mut peer, number, seat, &mut line).await;
    if !line.is_empty() {
        show_line(number, &mut line);
    }
    seat.is_taken.store(false, Relaxed);
    let news = match outcome {
        Ok(()) => format!("Client {number} has left"),
        Err(error) => format!("Client {number} is lost: {error}"),
    };
    show(Author::Program, news);
}

async fn talk(peer: &mut TcpStream, number: usize, seat: &Seat, line: &mut Vec<u8>) -> Result<()> {
    peer.set_nodelay(true)?;
    let mut buffer = [0; 1024];
    loop {
        let received = match select(seat.replies.recv(), peer.read(&mut buffer)).await {
            Either::First(reply) => {
                peer.write_all(reply?.as_bytes()).await?;
                continue;
            }
            Either::Second(count) => &buffer[..count?],
        };
        if received.is_empty() {
            return Ok(());
        }
        if ECHOES.load(Relaxed) {
            peer.write_all(received).await?;
        }
        for &byte in received {
            let is_inside_character = byte & 0xC0 == 0x80 && line.len() < MOST_LINE_BYTES + 3;
            if byte == b'\n' || line.len() >= MOST_LINE_BYTES && !is_inside_character {
                show_line(number, line);
            }
            line.extend((byte != b'\n').then_some(byte));
        }
    }
}

fn show_line(number: usize, line: &mut Vec<u8>) {
    let text = String::from_utf8_lossy(line).trim_end().to_owned();
    show(Author::Client(number), text);
    line.clear();
}
