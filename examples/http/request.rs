//! Reading a request, and doing what it asks.

use edge_http::io::Body;
use edge_http::{BodyType, Method, RequestHeaders};
use embedded_io_async::Read;
use heapless::Vec;
use leveret::fs::{self, AtomicFile, File};
use leveret::net::TcpStream;
use leveret::time::timeout;
use leveret::{Error, Result};
use percent_encoding::percent_decode_str;

use crate::client::{Client, PATIENCE, TEXT};
use crate::failure::Failure;
use crate::listing;
use crate::password::Password;

const CHUNK: usize = 16 * 1024;
/// The card takes 255 UTF-16 units, each of up to three bytes.
const LONGEST_PATH: usize = 3 * 255;

type Request<'a> = RequestHeaders<'a, 32>;

pub async fn serve_client(stream: TcpStream, password: &Password) -> Result<()> {
    let mut client = Client::new(stream);
    let outcome = serve_request(&mut client, password).await;
    client.finish(outcome).await
}

async fn serve_request(client: &mut Client, password: &Password) -> Result<(), Failure> {
    let (mut head, mut request) = ([0; 4096], Request::new());
    let received = timeout(PATIENCE, request.receive(&mut head, &mut *client, false)).await;
    let (after_head, read_ahead) = received.map_err(Error::from)??;
    client.wants_no_body = request.method == Method::Head;
    // First, so that a stranger does not even learn which files exist.
    password.check(request.headers.get("Authorization")).await?;

    let mut path = Vec::new();
    let path = decode_path(request.path, &mut path)?;
    match request.method {
        Method::Get | Method::Head if fs::metadata(path).await?.is_dir() => {
            Ok(listing::send(client, path).await?)
        }
        Method::Get | Method::Head => Ok(download(client, path).await?),
        Method::Put => {
            let body = Body::new(body_type(&request).await?, after_head, read_ahead, client);
            upload(&request, body, path).await
        }
        _ => Err(Failure::new(501, "only GET, HEAD and PUT are served")),
    }
}

fn decode_path<'a>(target: &str, path: &'a mut Vec<u8, LONGEST_PATH>) -> Result<&'a str, Failure> {
    let encoded = target.split_once('?').map_or(target, |(path, _)| path);
    // This also keeps `romfs:` out of reach.
    if !encoded.starts_with('/') {
        return Err(Failure::new(400, "the path must start with a slash"));
    }
    let decoded = percent_decode_str(encoded).try_for_each(|byte| path.push(byte));
    decoded.or(Err(Failure::new(414, "the path is too long for the card")))?;
    str::from_utf8(path).or(Err(Failure::new(400, "the path is not UTF-8")))
}

async fn download(client: &mut Client, path: &str) -> Result<()> {
    let mut file = File::open(path).await?;
    let size = file.metadata().await?.len();
    client
        .respond(200, "application/octet-stream", Some(size))
        .await?;
    if client.wants_no_body {
        return Ok(());
    }
    let mut chunk = [0; CHUNK];
    loop {
        match file.read(&mut chunk).await? {
            0 => return Ok(()),
            count => client.send(&chunk[..count]).await?,
        }
    }
}

/// `RequestHeaders::resolve` would panic on a length that is not a number, and take a missing one
/// for 0, which would empty the file.
async fn body_type(request: &Request<'_>) -> Result<BodyType, Failure> {
    let length = request.headers.get("Content-Length").map(str::parse::<u64>);
    match (request.headers.transfer_encoding(), length) {
        (Some(coding), None) if coding.eq_ignore_ascii_case("chunked") => Ok(BodyType::Chunked),
        (None, Some(Ok(length))) if length > u32::MAX.into() => {
            Err(Failure::new(413, "the card takes no file of 4 GiB or more"))
        }
        (None, Some(Ok(length))) if length > fs::free_space().await? => {
            Err(Failure::new(507, "the card has no room for that"))
        }
        (None, Some(Ok(length))) => Ok(BodyType::ContentLen(length)),
        (None, None) => Err(Failure::new(411, "an upload needs a length, or chunks")),
        _ => Err(Failure::new(
            400,
            "the body's length or coding is malformed",
        )),
    }
}

async fn upload(
    request: &Request<'_>,
    mut body: Body<'_, &mut Client>,
    path: &str,
) -> Result<(), Failure> {
    // An upload that breaks off leaves the old file whole.
    let mut file = AtomicFile::create(path).await?;
    let expects = request.headers.get("Expect").unwrap_or_default();
    if expects.eq_ignore_ascii_case("100-continue") {
        let client = body.as_raw_reader();
        client.send(b"HTTP/1.1 100 Continue\r\n\r\n").await?;
    }
    let mut chunk = [0; CHUNK];
    while let count @ 1.. = body.read(&mut chunk).await? {
        file.write_all(&chunk[..count]).await?;
    }
    let status = if fs::exists(path).await? { 200 } else { 201 };
    file.commit().await?;
    Ok(body.release().respond(status, TEXT, Some(0)).await?)
}
