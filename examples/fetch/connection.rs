//! A connection to a server, with TLS or without.

use core::cell::Cell;

use embedded_io_async::{ErrorType, Read, Write};
use leveret::net::TcpStream;
use leveret::time::{Duration, timeout};
use leveret::{Error, ErrorKind, Result};
use leveret_tls::{Connector, TlsStream};

use crate::url::Url;

/// For how long Wi-Fi or the server may do nothing.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Why the connection last failed. `reqwless` passes on only an error's kind.
#[derive(Default)]
pub struct Cause(Cell<Option<Error>>);

impl Cause {
    pub fn get(&self) -> Option<Error> {
        self.0.get()
    }

    async fn watch<T, E: Into<Error>>(
        &self,
        step: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        let silent = Error::new(ErrorKind::TimedOut, "the server did nothing for 30 s");
        let outcome = match timeout(PATIENCE, step).await {
            Ok(outcome) => outcome.map_err(E::into),
            Err(_) => Err(silent),
        };
        outcome.inspect_err(|&error| self.0.set(Some(error)))
    }
}

enum Stream {
    Plain(TcpStream),
    Tls(TlsStream),
}

pub struct Connection<'a> {
    stream: Stream,
    cause: &'a Cause,
}

impl<'a> Connection<'a> {
    pub async fn open(connector: &Connector, url: &Url, cause: &'a Cause) -> Result<Self> {
        let stream = match url.is_https {
            true => Stream::Tls(connector.connect(&url.host, url.port).await?),
            false => Stream::Plain(TcpStream::connect((url.host.as_str(), url.port)).await?),
        };
        Ok(Self { stream, cause })
    }
}

impl ErrorType for Connection<'_> {
    type Error = Error;
}

impl Read for Connection<'_> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        match &mut self.stream {
            Stream::Plain(stream) => self.cause.watch(stream.read(buffer)).await,
            Stream::Tls(stream) => self.cause.watch(stream.read(buffer)).await,
        }
    }
}

impl Write for Connection<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        match &mut self.stream {
            Stream::Plain(stream) => self.cause.watch(stream.write(bytes)).await,
            Stream::Tls(stream) => self.cause.watch(stream.write(bytes)).await,
        }
    }

    /// Neither stream holds bytes back.
    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}
