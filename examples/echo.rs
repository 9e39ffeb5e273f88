//! Sends back whatever comes to port 3027, by TCP or UDP. Try `nc 127.0.0.1 3027`.
//!
//! It serves eight connections at once. Further clients wait their turn.
#![no_std]
#![cfg_attr(not(test), no_main)]

use leveret::app::LifeCycle;
use leveret::future::{Either, select};
use leveret::net::{self, TcpListener, TcpStream, UdpSocket};
use leveret::time::{Duration, sleep};
use leveret::{ErrorKind, Result, Spawner, println, task_pool};

const PORT: u16 = 3027;

async fn echo(mut peer: TcpStream) -> Result<()> {
    peer.set_nodelay(true)?;
    let mut buffer = [0; 4096];
    loop {
        match peer.read(&mut buffer).await? {
            0 => return Ok(()),
            count => peer.write_all(&buffer[..count]).await?,
        }
    }
}

task_pool!(static ECHO: [echo; 8]);

async fn serve_tcp(listener: TcpListener, spawner: Spawner) -> Result<()> {
    loop {
        let slot = ECHO.reserve().await;
        match listener.accept().await {
            Ok((peer, _)) => drop(slot.spawn(spawner, move || echo(peer))),
            // The system has no socket to spare. The client waits in the backlog.
            Err(error) if error.kind() == ErrorKind::LimitReached => {
                sleep(Duration::from_millis(100)).await;
            }
            Err(error) => return Err(error),
        }
    }
}

async fn serve_udp(socket: UdpSocket) -> Result<()> {
    let mut buffer = [0; 65_507];
    loop {
        let (count, sender) = socket.recv_from(&mut buffer).await?;
        if let Err(error) = socket.send_to(&buffer[..count], sender).await {
            println!("{error}");
        }
    }
}

async fn serve(spawner: Spawner) -> Result<()> {
    let address = net::wait_for_wifi().await?;
    let listener = TcpListener::bind(PORT).await?;
    let socket = UdpSocket::bind(PORT).await?;
    println!("echoing TCP and UDP at {address}:{PORT}");
    let (Either::First(outcome) | Either::Second(outcome)) =
        select(serve_tcp(listener, spawner), serve_udp(socket)).await;
    outcome
}

async fn app(spawner: Spawner) -> Result<()> {
    let _wifi = net::keep_wifi_up()?;
    let _awake = LifeCycle::get()?.forbid_sleep();
    loop {
        match serve(spawner).await {
            Err(error) if error.kind() == ErrorKind::NetworkDown => {
                println!("{error}; waiting for it");
                sleep(Duration::from_secs(1)).await;
            }
            outcome => return outcome,
        }
    }
}

leveret::main!(app);
