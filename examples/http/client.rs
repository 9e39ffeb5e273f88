//! The connection to one client. It carries one request.

use core::fmt::Write as _;

use edge_http::{ConnectionType, ResponseHeaders};
use embedded_io_async::{ErrorType, Read};
use heapless::String;
use leveret::net::{Shutdown, TcpStream};
use leveret::time::{Duration, timeout};
use leveret::{Error, ErrorKind, Result};

use crate::failure::Failure;

/// For how long a client may do nothing.
pub const PATIENCE: Duration = Duration::from_secs(30);
/// For how long it may go on sending after the response.
const LINGER: Duration = Duration::from_secs(2);

pub const TEXT: &str = "text/plain; charset=utf-8";

pub struct Client {
    stream: TcpStream,
    has_response: bool,
    /// The request was HEAD.
    pub wants_no_body: bool,
}

impl Client {
    pub fn new(stream: TcpStream) -> Self {
        Self {
            stream,
            has_response: false,
            wants_no_body: false,
        }
    }

    /// With no `length`, the body ends with the connection.
    pub async fn respond(&mut self, status: u16, kind: &str, length: Option<u64>) -> Result<()> {
        let mut digits = String::new();
        let mut response = ResponseHeaders::<5>::new();
        (response.code, response.reason) = (status, Some(""));
        let headers = response.headers.set_connection_close();
        headers.set_content_type(kind);
        headers.set("X-Content-Type-Options", "nosniff");
        if status == 401 {
            headers.set(
                "WWW-Authenticate",
                r#"Basic realm="SD card", charset="UTF-8""#,
            );
        }
        if let Some(length) = length {
            headers.set_content_len(length, &mut digits);
        }
        // Gathered first, since each write is a call to the service and may be a packet.
        let mut head = [0; 256];
        let mut room = &mut head[..];
        let sent = response.send(ConnectionType::Close, false, &mut room).await;
        sent.or(Err(Error::new(ErrorKind::Full, "the head is too long")))?;
        let unused = room.len();
        self.has_response = true;
        self.send(&head[..head.len() - unused]).await
    }

    pub async fn send(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[timeout(PATIENCE, self.stream.write(bytes)).await??..];
        }
        Ok(())
    }

    /// Ends the connection, and tells the client of a failure if it still can.
    pub async fn finish(mut self, outcome: Result<(), Failure>) -> Result<()> {
        if let Err(Failure(status, error)) = outcome {
            if self.has_response {
                // An orderly end would make a part of the body look like the whole.
                self.stream.abort();
                return Err(error);
            }
            let mut text = String::<256>::new();
            // What fits is enough.
            let _ = writeln!(text, "{error}");
            self.respond(status, TEXT, Some(text.len() as u64)).await?;
            if !self.wants_no_body {
                self.send(text.as_bytes()).await?;
            }
        }
        // Closing with bytes unread would reset the connection, and could lose the response.
        self.stream.shutdown(Shutdown::Write)?;
        let drain = async { while let Ok(1..) = self.stream.read(&mut [0; 512]).await {} };
        Ok(timeout(LINGER, drain).await?)
    }
}

impl ErrorType for Client {
    type Error = Error;
}

/// A request is never read past its end, so the end of the stream means that it broke off.
/// `edge-http` would take some such bodies for whole.
impl Read for Client {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        match timeout(PATIENCE, self.stream.read(buffer)).await?? {
            0 => Err(Error::new(
                ErrorKind::UnexpectedEof,
                "the request broke off",
            )),
            count => Ok(count),
        }
    }
}
