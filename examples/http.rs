//! Serves the SD card over HTTP on port 8080, or on the port that is its argument, with `edge-http`.
//!
//! ```sh
//! LEVERET_SDMC=FOLDER cargo run --example http --features http-example
//! curl 127.0.0.1:8080/                  # a listing
//! curl -T save.bin 127.0.0.1:8080/      # an upload
//! ```
//!
//! There is no password: whoever can reach the console can read and replace its files.
#![no_std]
#![cfg_attr(not(test), no_main)]

#[path = "http/client.rs"]
mod client;
#[path = "http/failure.rs"]
mod failure;
#[path = "http/listing.rs"]
mod listing;
#[path = "http/request.rs"]
mod request;

use leveret::app::LifeCycle;
use leveret::net::{self, TcpListener};
use leveret::time::{Duration, sleep};
use leveret::{Error, ErrorKind, Result, Spawner, env, println, task_pool};
use request::serve_client;

task_pool!(static CLIENTS: [serve_client; 16]);

async fn serve(port: u16, spawner: Spawner) -> Result<()> {
    let address = net::wait_for_wifi().await?;
    let listener = TcpListener::bind(port).await?;
    println!(
        "serving the SD card at http://{address}:{}/",
        listener.local_addr()?.port()
    );
    loop {
        let slot = CLIENTS.reserve().await;
        match listener.accept().await {
            Ok((stream, _)) => drop(slot.spawn(spawner, move || serve_client(stream))),
            // The system has no socket to spare. The client waits in the backlog.
            Err(error) if error.kind() == ErrorKind::LimitReached => {
                sleep(Duration::from_millis(100)).await;
            }
            Err(error) => return Err(error),
        }
    }
}

async fn app(spawner: Spawner) -> Result<()> {
    let usage = Error::new(ErrorKind::InvalidInput, "the port must be from 0 to 65535");
    let port = env::args()
        .nth(1)
        .map_or(Ok(8080), str::parse)
        .or(Err(usage))?;
    let _wifi = net::keep_wifi_up()?;
    let _awake = LifeCycle::get()?.forbid_sleep();
    loop {
        match serve(port, spawner).await {
            Err(error) if error.kind() == ErrorKind::NetworkDown => {
                println!("{error}; waiting for it");
                sleep(Duration::from_secs(1)).await;
            }
            outcome => return outcome,
        }
    }
}

leveret::main!(app);
