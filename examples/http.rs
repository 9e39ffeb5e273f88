//! Serves the SD card over HTTP on port 8080, or on the port that is its argument, with `edge-http`.
//!
//! ```sh
//! LEVERET_SDMC=FOLDER cargo run --example http --features http-example -- [PORT] [--password TEXT]
//! curl -u me:PASSWORD 127.0.0.1:8080/                  # a listing
//! curl -u me:PASSWORD -T save.bin 127.0.0.1:8080/      # an upload
//! ```
//!
//! Without `--password`, it makes one up at each start and shows it on the screen. Any user name
//! will do. HTTP encrypts nothing, so whoever can listen to the network can read the password.
#![no_std]
#![cfg_attr(not(test), no_main)]

#[path = "http/client.rs"]
mod client;
#[path = "http/failure.rs"]
mod failure;
#[path = "http/listing.rs"]
mod listing;
#[path = "http/password.rs"]
mod password;
#[path = "http/request.rs"]
mod request;

use leveret::app::LifeCycle;
use leveret::net::{self, TcpListener};
use leveret::time::{Duration, sleep};
use leveret::{Error, ErrorKind, Result, Spawner, env, println, task_pool};
use password::Password;
use request::serve_client;
use static_cell::StaticCell;

task_pool!(static CLIENTS: [serve_client; 16]);

struct Options {
    port: u16,
    password: Password,
    /// A password that the user chose is not shown.
    shows_password: bool,
}

impl Options {
    fn from_arguments() -> Result<Self> {
        let usage = "usage: http [PORT] [--password TEXT], with a port from 0 to 65535";
        let usage = Error::new(ErrorKind::InvalidInput, usage);
        let (mut port, mut chosen) = (8080, None);
        let mut arguments = env::args().skip(1);
        while let Some(argument) = arguments.next() {
            match argument.split_once('=') {
                Some(("--password", text)) => chosen = Some(text),
                _ if argument == "--password" => chosen = Some(arguments.next().ok_or(usage)?),
                _ => port = argument.parse().or(Err(usage))?,
            }
        }
        Ok(Self {
            port,
            password: chosen.map_or_else(Password::make_up, Password::new)?,
            shows_password: chosen.is_none(),
        })
    }
}

async fn serve(options: &'static Options, spawner: Spawner) -> Result<()> {
    let address = net::wait_for_wifi().await?;
    let listener = TcpListener::bind(options.port).await?;
    println!(
        "serving the SD card at http://{address}:{}/",
        listener.local_addr()?.port()
    );
    let password = &options.password;
    if options.shows_password {
        println!("use any user name, and the password {}", password.as_str());
    }
    loop {
        let slot = CLIENTS.reserve().await;
        match listener.accept().await {
            Ok((stream, _)) => drop(slot.spawn(spawner, move || serve_client(stream, password))),
            // The system has no socket to spare. The client waits in the backlog.
            Err(error) if error.kind() == ErrorKind::LimitReached => {
                sleep(Duration::from_millis(100)).await;
            }
            Err(error) => return Err(error),
        }
    }
}

async fn app(spawner: Spawner) -> Result<()> {
    static OPTIONS: StaticCell<Options> = StaticCell::new();
    let options = &*OPTIONS.init(Options::from_arguments()?);
    let _wifi = net::keep_wifi_up()?;
    let _awake = LifeCycle::get()?.forbid_sleep();
    loop {
        match serve(options, spawner).await {
            Err(error) if error.kind() == ErrorKind::NetworkDown => {
                println!("{error}; waiting for it");
                sleep(Duration::from_secs(1)).await;
            }
            outcome => return outcome,
        }
    }
}

leveret::main!(app);
