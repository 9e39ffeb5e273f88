//! The program's tasks. They and their workers use `std` freely.

use std::error::Error;
use std::{fs, io};

use leveret::net::{TcpListener, TcpStream};
use leveret::sync::Notify;
use leveret::worker::spawn_blocking;
use leveret::{Spawner, task_pool};
use leveret_ctru::events::{self, Apt};

/// Where the program listens.
pub const PORT: u16 = 3027;

/// Asks for a listing.
pub static LIST_THE_CARD: Notify = Notify::new();

task_pool!(static SERVICES: [2048 bytes; 3]);
task_pool!(static SHOUT: [shout_back; 4]);

/// Spawns the tasks that run for as long as the program does.
pub fn start(spawner: Spawner) -> leveret::Result<()> {
    SERVICES.spawn(spawner, move || report(serve(spawner)))?;
    SERVICES.spawn(spawner, || report(list_on_request()))?;
    SERVICES.spawn(spawner, welcome_back)?;
    Ok(())
}

async fn report(task: impl Future<Output = Result<(), Box<dyn Error>>>) {
    if let Err(error) = task.await {
        println!("error: {error}");
    }
}

async fn serve(spawner: Spawner) -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind(PORT).await?;
    loop {
        let slot = SHOUT.reserve().await;
        let (peer, address) = listener.accept().await?;
        println!("{address} connected");
        slot.spawn(spawner, move || shout_back(peer));
    }
}

async fn shout_back(mut peer: TcpStream) -> leveret::Result<()> {
    let mut buffer = vec![0; 1024];
    loop {
        match peer.read(&mut buffer).await? {
            0 => return Ok(()),
            count => {
                peer.write_all(&buffer[..count].to_ascii_uppercase())
                    .await?
            }
        }
    }
}

async fn list_on_request() -> Result<(), Box<dyn Error>> {
    loop {
        LIST_THE_CARD.notified().await;
        // `std::fs` blocks, so it runs on a worker, and no frame is missed.
        let names = spawn_blocking(names_on_the_card).await??;
        println!("the card holds {names:?}");
    }
}

fn names_on_the_card() -> io::Result<Vec<String>> {
    println!("a worker reads the card");
    let entries = fs::read_dir("sdmc:/")?;
    entries
        .map(|entry| Ok(entry?.file_name().display().to_string()))
        .collect()
}

async fn welcome_back() {
    let mut returns = events::apt(Apt::Restore).listen();
    loop {
        returns.wait().await;
        println!("welcome back from the HOME Menu");
    }
}
