//! Downloads a URL to a file on the SD card, with `reqwless` and `leveret-tls`.
//!
//! ```sh
//! LEVERET_SDMC=FOLDER cargo run --example fetch --features fetch-example -- URL FILE [--root FILE.pem]
//! ```
//!
//! `--root` names further certificates to trust, on the card. With no arguments, the keyboard asks.
//! On the desktop, any host but 127.0.0.1 needs `LEVERET_NETWORK=host`.
#![no_std]
#![cfg_attr(not(test), no_main)]

extern crate alloc;

#[path = "fetch/connection.rs"]
mod connection;
#[path = "fetch/download.rs"]
mod download;
#[path = "fetch/options.rs"]
mod options;
#[path = "fetch/progress.rs"]
mod progress;
#[path = "fetch/url.rs"]
mod url;

use alloc::vec;

use connection::PATIENCE;
use download::download;
use leveret::fs::{self, AtomicFile};
use leveret::time::timeout;
use leveret::{Error, ErrorKind, Result, net, println};
use leveret_tls::Connector;
use options::Options;
use url::Url;

/// Enough for all the roots that a computer has.
const LONGEST_ROOT_FILE: u64 = 512 * 1024;

leveret::heap!(4 * 1024 * 1024);

async fn add_roots(connector: &mut Connector, path: &str) -> Result<()> {
    let explain = |error: Error| error.about(format_args!("cannot take roots from \"{path}\""));
    let size = fs::metadata(path).await?.len();
    if size > LONGEST_ROOT_FILE {
        let message = "it has over 512 KiB, which is too much for certificates";
        return Err(explain(Error::new(ErrorKind::FileTooLarge, message)));
    }
    let mut buffer = vec![0; size as usize];
    let file = fs::read(path, &mut buffer).await?;
    connector.add_roots(file).map(drop).map_err(explain)
}

async fn app() -> Result<()> {
    let options = Options::get().await?;
    let url = Url::from_typed(&options.url)?;
    let mut connector = Connector::new();
    connector.offer_protocols(&["http/1.1"])?;
    for path in &options.roots {
        add_roots(&mut connector, path).await?;
    }
    let no_wifi = Error::new(ErrorKind::NetworkDown, "Wi-Fi did not come up in 30 s");
    let wifi = timeout(PATIENCE, net::wait_for_wifi()).await;
    wifi.or(Err(no_wifi))??;

    // A download that breaks off leaves the old file whole.
    let mut file = AtomicFile::create(&options.path).await?;
    let size = download(&connector, url, &mut file).await?;
    file.commit().await?;
    println!("saved {size} bytes as {}", options.path);
    Ok(())
}

leveret::main!(app);
