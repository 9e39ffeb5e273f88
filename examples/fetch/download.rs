//! Requests, redirects, and the body.

use alloc::vec;

use embedded_io_async::{ErrorKind as IoKind, Read};
use leveret::fs::AtomicFile;
use leveret::{Error, ErrorKind, Result, println};
use leveret_tls::Connector;
use reqwless::client::HttpConnection;
use reqwless::request::{Request, RequestBuilder};
use reqwless::response::{BodyReader, Response};

use crate::connection::{Cause, Connection};
use crate::progress::Progress;
use crate::url::Url;

const MOST_REDIRECTS: usize = 10;
const LONGEST_HEAD: usize = 32 * 1024;
const CHUNK: usize = 16 * 1024;
const HEADERS: [(&str, &str); 3] = [
    // Some servers refuse a request without one.
    ("User-Agent", "leveret-fetch"),
    ("Accept-Encoding", "identity"),
    ("Connection", "close"),
];

const BROKE_OFF: Error = Error::new(ErrorKind::UnexpectedEof, "the response broke off");

enum Answer {
    Saved { size: u64 },
    Redirect(Url),
}

/// Gives the size.
pub async fn download(connector: &Connector, mut url: Url, file: &mut AtomicFile) -> Result<u64> {
    for _ in 0..=MOST_REDIRECTS {
        println!("fetching {url}");
        match request(connector, &url, file).await? {
            Answer::Saved { size } => return Ok(size),
            Answer::Redirect(next) => url = next,
        }
    }
    Err(invalid("there were more than 10 redirects"))
}

async fn request(connector: &Connector, url: &Url, file: &mut AtomicFile) -> Result<Answer> {
    let cause = Cause::default();
    let connection = Connection::open(connector, url, &cause).await?;
    // Gathered, or each word of the request would be a record and a packet.
    let (mut gathered, mut head) = (vec![0; 2048], vec![0; LONGEST_HEAD]);
    let mut connection = HttpConnection::Plain(connection).into_buffered(&mut gathered);
    let (target, host) = (url.path_and_query(), url.host_and_port());
    let request = Request::get(&target).host(&host).headers(&HEADERS).build();
    let response = connection.send(request, &mut head).await;
    let response = response.map_err(|error| explain(error, &cause))?;
    match response.status.0 {
        200 => save(response, file, &cause).await,
        301..=303 | 307 | 308 => {
            let mut headers = response.headers();
            let location = headers.find(|(name, _)| name.eq_ignore_ascii_case("Location"));
            let (_, location) = location.ok_or(invalid("the server's redirect names no place"))?;
            url.follow(location).map(Answer::Redirect)
        }
        status => Err(
            Error::new(ErrorKind::Other, "the server did not send the file")
                .about(format_args!("status {status}")),
        ),
    }
}

async fn save(
    mut response: Response<'_, '_, impl Read>,
    file: &mut AtomicFile,
    cause: &Cause,
) -> Result<Answer> {
    // Chunks overrule a length, which `reqwless` has the other way round.
    if !response.transfer_encoding.is_empty() {
        response.content_length = None;
    }
    let expected = response.content_length.map(|length| length as u64);
    let mut progress = Progress::new(expected);
    let (mut body, mut chunk, mut size) = (response.body().reader(), vec![0; CHUNK], 0);
    // `reqwless` itself neither stops at the stated length nor notices a shortfall.
    while expected != Some(size) {
        let most = expected.map_or(CHUNK, |all| (all - size).min(CHUNK as u64) as usize);
        let count = body.read(&mut chunk[..most]).await;
        let count = count.map_err(|error| explain(error, cause))?;
        if count == 0 {
            break;
        }
        file.write_all(&chunk[..count]).await?;
        size += count as u64;
        progress.show(size);
    }
    let is_whole = match &body {
        // It also takes an end in the middle of a chunk for the end of the body.
        BodyReader::Chunked(chunks) => chunks.is_done(),
        _ => expected.is_none_or(|expected| size == expected),
    };
    is_whole.then_some(Answer::Saved { size }).ok_or(BROKE_OFF)
}

fn explain(error: reqwless::Error, cause: &Cause) -> Error {
    use reqwless::Error::*;
    cause.get().unwrap_or(match error {
        ConnectionAborted | Network(IoKind::ConnectionAborted) => BROKE_OFF,
        BufferTooSmall => invalid("the response has over 32 KiB before its body"),
        _ => invalid("the response is not HTTP that this program can read"),
    })
}

fn invalid(message: &'static str) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}
