//! Shows the lines that are sent to TCP port 3027. Try `nc 127.0.0.1 3027`. START ends it.
//!
//! Tasks receive the lines, and a blocking thread draws them. They share one mutex.
#![no_std]
#![cfg_attr(not(test), no_main)]

mod chat {
    pub mod board;
    pub mod window;
}

use core::net::IpAddr;

use chat::board::{self, LINE_BYTES};
use chat::window::Window;
use heapless::Vec;
use leveret::app::LifeCycle;
use leveret::future::{Either, select};
use leveret::input::{Button, Input};
use leveret::net::{self, TcpListener, TcpStream};
use leveret::time::{Duration, sleep};
use leveret::{ErrorKind, Result, Spawner, println, task_pool};

const PORT: u16 = 3027;

/// A line that is too long becomes several.
async fn receive_lines(peer: &mut TcpStream, sender: IpAddr) -> Result<()> {
    let (mut buffer, mut line) = ([0; 512], Vec::<u8, LINE_BYTES>::new());
    loop {
        let count = peer.read(&mut buffer).await?;
        // The end of the stream also ends a line.
        let bytes = if count > 0 { &buffer[..count] } else { b"\n" };
        for &byte in bytes {
            let starts_character = byte & 0xC0 != 0x80;
            let is_full = line.is_full() || (starts_character && line.len() + 4 > LINE_BYTES);
            if byte == b'\n' || is_full {
                board::post(sender, &line).await;
                line.clear();
            }
            line.extend(Some(byte).filter(|&byte| byte != b'\n'));
        }
        if count == 0 {
            return Ok(());
        }
    }
}

async fn receive(mut peer: TcpStream, sender: IpAddr) {
    println!("{sender} has joined");
    match receive_lines(&mut peer, sender).await {
        Ok(()) => println!("{sender} has left"),
        Err(error) => println!("{sender} is lost: {error}"),
    }
}

task_pool!(static RECEIVE: [receive; 4]);

async fn listen(spawner: Spawner) -> Result<()> {
    board::set_address(None).await;
    let address = (net::wait_for_wifi().await?, PORT).into();
    let listener = TcpListener::bind(PORT).await?;
    board::set_address(Some(address)).await;
    println!("listening at {address}");
    loop {
        let slot = RECEIVE.reserve().await;
        let (peer, sender) = listener.accept().await?;
        slot.spawn(spawner, move || receive(peer, sender.ip()));
    }
}

async fn serve(spawner: Spawner) -> Result<()> {
    loop {
        match listen(spawner).await {
            Err(error) if error.kind() == ErrorKind::NetworkDown => println!("{error}"),
            outcome => return outcome,
        }
        sleep(Duration::from_secs(1)).await;
    }
}

async fn app(spawner: Spawner) -> Result<()> {
    // A server goes on with the lid shut.
    let _awake = (LifeCycle::get()?.forbid_sleep(), net::keep_wifi_up()?);
    let _window = Window::open()?;
    println!("Press START to exit.");
    match select(Input::new()?.pressed(Button::Start), serve(spawner)).await {
        Either::First(()) => Ok(()),
        Either::Second(outcome) => outcome,
    }
}

leveret::main!(app);
