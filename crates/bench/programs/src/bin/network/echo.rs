//! The time from a client's message to its echo. The client is a thread on core 2 that plays the
//! model's peers, and watches for the echo without a pause.

use core::net::{Ipv4Addr, SocketAddrV4};

use harness::{Side, report};
use heapless::Vec;
use leveret::future::{Either, select};
use leveret::net::{self, TcpListener, TcpStream};
use leveret::test::{Behaviour, Model, Peer, PeerState, Switch};
use leveret::thread::{self, Builder, Core, JoinHandle, Stack};
use leveret::time::{Duration, Instant, sleep};
use leveret::{Result, Spawner, task_pool};

use crate::blocking::Session;

const PORT: u16 = 3027;
const MOST_CONNECTIONS: usize = 48;
const TRIPS: u32 = 96;

/// What the client does.
#[derive(Clone, Copy)]
enum Pattern {
    /// Opens this many connections, and uses each in turn.
    Open(usize),
    /// Opens a connection for each message, so that the server's read is always a new waiter.
    Fresh,
}

fn round_trip(peer: &Peer<'_>, trip: u32) -> Result<u64> {
    // From 0.5 to 1.5 ms, so that messages come at every point of a poll.
    thread::sleep(Duration::from_micros((500 + trip * 617 % 1000).into()));
    let start = Instant::now();
    peer.try_write(&[0; 32])?;
    while peer.try_recv_from(&mut [0; 32]).is_err() {}
    Ok(Instant::now().ticks() - start.ticks())
}

/// Gives the ticks of all trips.
fn client(pattern: Pattern) -> Result<u64> {
    let model = Model::connect()?;
    let connect = || model.network().connect(PORT, Behaviour::Manual);
    let Pattern::Open(count) = pattern else {
        let trip = |trip| {
            thread::sleep(Duration::from_millis(5));
            let peer = connect();
            round_trip(&peer, trip).inspect(|_| peer.close())
        };
        return (0..TRIPS).map(trip).sum();
    };
    let peers: Vec<_, MOST_CONNECTIONS> = (0..count).map(|_| connect()).collect();
    for peer in &peers {
        while peer.status().state == PeerState::Connecting {
            thread::sleep(Duration::from_millis(1));
        }
        round_trip(peer, 0)?;
    }
    let trips = (0..TRIPS).zip(peers.iter().cycle());
    let total = trips.map(|(trip, peer)| round_trip(peer, trip)).sum();
    peers.into_iter().for_each(Peer::close);
    total
}

fn start_client(pattern: Pattern) -> Result<JoinHandle<Result<u64>>> {
    static STACK: Stack<16384> = Stack::new();
    // The client stands for another machine, so it gets a core even on an Old 3DS.
    Model::connect()?.set(Switch::Old3ds, false);
    let settings = Builder::new().core(Core::Extra);
    Ok(settings.spawn(&STACK, move || client(pattern))?)
}

async fn echo(mut peer: TcpStream) -> Result<()> {
    let mut buffer = [0; 64];
    loop {
        match peer.read(&mut buffer).await? {
            0 => return Ok(()),
            count => peer.write_all(&buffer[..count]).await?,
        }
    }
}

task_pool!(static ECHO: [echo; MOST_CONNECTIONS]);

async fn with_tasks(pattern: Pattern, spawner: Spawner) -> Result<u64> {
    let listener = TcpListener::bind(PORT).await?;
    let serve = async {
        while let Ok((peer, _)) = listener.accept().await {
            ECHO.reserve().await.spawn(spawner, move || echo(peer));
        }
    };
    let outcome = select(serve, start_client(pattern)?.into_future()).await;
    // Lets the tasks end.
    sleep(Duration::from_millis(50)).await;
    leveret::shutdown()?;
    match outcome {
        Either::First(()) => panic!("the listener failed"),
        Either::Second(total) => total?,
    }
}

/// One thread can block on only one connection, so that is the baseline of every row.
fn with_a_blocking_thread(pattern: Pattern) -> Result<u64> {
    net::local_ip()?;
    let session = Session::open()?;
    let listener = session.listen(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, PORT));
    let (pattern, connections) = match pattern {
        Pattern::Open(_) => (Pattern::Open(1), 1),
        Pattern::Fresh => (Pattern::Fresh, TRIPS),
    };
    let client = start_client(pattern)?;
    for _ in 0..connections {
        let (socket, mut buffer) = (listener.accept(), [0; 64]);
        while let count @ 1.. = socket.read(&mut buffer) {
            socket.write(&buffer[..count]);
        }
        socket.close();
    }
    let total = client.join();
    leveret::shutdown()?;
    total
}

pub async fn run(spawner: Spawner) -> Result<()> {
    let model = Model::connect()?;
    for (rows, pattern) in [
        (["echo_1", "echo_1_no_loopback"], Pattern::Open(1)),
        (["echo_48", "echo_48_no_loopback"], Pattern::Open(48)),
        (["echo_first", "echo_first_no_loopback"], Pattern::Fresh),
    ] {
        let baseline = with_a_blocking_thread(pattern)?;
        for (row, is_absent) in rows.into_iter().zip([false, true]) {
            model.set(Switch::NoLoopback, is_absent);
            report(
                row,
                Side::Leveret,
                with_tasks(pattern, spawner).await?,
                TRIPS,
            );
            report(row, Side::Baseline, baseline, TRIPS);
        }
    }
    Ok(())
}
