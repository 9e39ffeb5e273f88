//! Downloads a URL to a file on the SD card, with `reqwless`. It speaks plain HTTP only.
//!
//! ```sh
//! LEVERET_SDMC=FOLDER cargo run --example fetch --features fetch-example -- URL FILE
//! ```
//!
//! On the desktop, any host but 127.0.0.1 needs `LEVERET_NETWORK=host`.
#![no_std]
#![cfg_attr(not(test), no_main)]

use core::fmt::{self, Write};

use embedded_io_async::{ErrorKind, Read};
use heapless::String;
use leveret::fs::AtomicFile;
use leveret::net::{self, Stack};
use leveret::time::{Duration, timeout};
use leveret::{Error, env, println};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use reqwless::client::HttpClient;
use reqwless::request::Method;
use reqwless::response::BodyReader;

/// For how long Wi-Fi or the server may do nothing.
const PATIENCE: Duration = Duration::from_secs(30);
/// What would end the request's first line early.
const NOT_IN_URLS: &AsciiSet = &CONTROLS.add(b' ');

enum Failure {
    Message(&'static str),
    Status(u16),
    Http(reqwless::Error),
    System(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::System(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use reqwless::Error::*;
        match self {
            Self::Message(message) => f.write_str(message),
            Self::Status(status) => write!(f, "the server answered with status {status}"),
            Self::Http(Dns) => f.write_str("the host's name was not found"),
            Self::Http(InvalidUrl(_)) => f.write_str("the URL must be http://HOST[:PORT]/PATH"),
            Self::Http(ConnectionAborted | Network(ErrorKind::ConnectionAborted)) => {
                f.write_str("the response broke off")
            }
            Self::Http(Network(kind)) => write!(f, "the connection failed: {kind:?}"),
            Self::Http(error) => write!(f, "the response cannot be read: {error:?}"),
            Self::System(error) => error.fmt(f),
        }
    }
}

async fn patiently<T>(
    step: impl Future<Output = Result<T, reqwless::Error>>,
) -> Result<T, Failure> {
    let outcome = timeout(PATIENCE, step).await;
    let outcome = outcome.or(Err(Failure::Message("the server did nothing for 30 s")))?;
    outcome.map_err(Failure::Http)
}

/// The URL as it is sent: with a scheme and a path, with no fragment, and encoded.
fn clean(typed: &str) -> Result<String<2048>, Failure> {
    let typed = typed.trim_ascii();
    let typed = typed.split_once('#').map_or(typed, |(url, _)| url);
    let (scheme, rest) = match typed.split_once("://") {
        Some((scheme, rest)) if !scheme.contains(['/', '?']) => (scheme, rest),
        _ => ("http", typed),
    };
    let (host, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let target = target.strip_prefix('/').unwrap_or(target);
    let [host, target] = [host, target].map(|part| utf8_percent_encode(part, NOT_IN_URLS));
    let mut url = String::new();
    write!(url, "{scheme}://{host}/{target}")
        .or(Err(Failure::Message("the URL has over 2048 bytes")))?;
    Ok(url)
}

/// Gives the size.
async fn download(url: &str, file: &mut AtomicFile) -> Result<usize, Failure> {
    let mut client = HttpClient::new(&Stack, &Stack);
    let mut request = patiently(client.request(Method::GET, url)).await?;
    let mut head = [0; 8192];
    let response = patiently(request.send(&mut head)).await?;
    if response.status.0 != 200 {
        return Err(Failure::Status(response.status.0));
    }
    let expected = response.content_length;
    let (mut body, mut chunk, mut size) = (response.body().reader(), [0; 16 * 1024], 0);
    loop {
        // `reqwless` itself neither stops at the stated length nor notices a shortfall.
        let most = expected.map_or(chunk.len(), |expected| chunk.len().min(expected - size));
        let count = patiently(body.read(&mut chunk[..most])).await?;
        if count == 0 {
            break;
        }
        file.write_all(&chunk[..count]).await?;
        size += count;
    }
    let is_whole = match &body {
        // It also takes an end in the middle of a chunk for the end of the body.
        BodyReader::Chunked(chunks) => chunks.is_done(),
        _ => expected.is_none_or(|expected| size == expected),
    };
    if !is_whole {
        return Err(Failure::Http(reqwless::Error::ConnectionAborted));
    }
    Ok(size)
}

async fn app() -> Result<(), Failure> {
    let mut arguments = env::args().skip(1);
    let (Some(url), Some(path), None) = (arguments.next(), arguments.next(), arguments.next())
    else {
        return Err(Failure::Message("usage: fetch URL FILE"));
    };
    let url = clean(url)?;
    let wifi = timeout(PATIENCE, net::wait_for_wifi()).await;
    wifi.or(Err(Failure::Message("Wi-Fi did not come up in 30 s")))??;

    // A download that breaks off leaves the old file whole.
    let mut file = AtomicFile::create(path).await?;
    let size = download(&url, &mut file).await?;
    file.commit().await?;
    println!("saved {size} bytes as {path}");
    Ok(())
}

leveret::main!(app);
