//! A client that does what its arguments say, for the tests in `tests/servers`: `HOST PORT STEP...`.
#![no_std]
#![cfg_attr(not(test), no_main)]

extern crate alloc;

use alloc::vec::Vec;
use alloc::{format, vec};
use core::future::poll_fn;
use core::pin::pin;
use core::task::Poll;

use embedded_io_async::{ErrorType, Read, Write};
use leveret::net::TcpStream;
use leveret::time::{Duration, sleep};
use leveret::{Error, Result, env, fs, println};
use leveret_tls::{Connector, TlsStream};

leveret::heap!(2 * 1024 * 1024);

/// Moves no more than so many bytes at a time.
struct Narrow(TcpStream, usize);

impl ErrorType for Narrow {
    type Error = Error;
}

impl Read for Narrow {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let most = buffer.len().min(self.1);
        self.0.read(&mut buffer[..most]).await
    }
}

impl Write for Narrow {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.0.write(&bytes[..bytes.len().min(self.1)]).await
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Drops `future` unless it is ready at once.
async fn poll_once<F: Future>(future: F) -> Poll<F::Output> {
    let mut future = pin!(future);
    poll_fn(|context| Poll::Ready(future.as_mut().poll(context))).await
}

async fn load(path: &str) -> Result<Vec<u8>> {
    Ok(fs::read(path, &mut vec![0; 512 * 1024]).await?.into())
}

/// Saves all that comes as `received`, even if it ends in an error.
async fn receive(stream: &mut TlsStream<Narrow>, drops_reads: bool) -> Result<()> {
    let (mut received, mut chunk) = (Vec::new(), vec![0; 5000]);
    let outcome = loop {
        let read = match drops_reads {
            true => poll_once(stream.read(&mut chunk)).await,
            false => Poll::Ready(stream.read(&mut chunk).await),
        };
        match read {
            Poll::Ready(Ok(count @ 1..)) => received.extend_from_slice(&chunk[..count]),
            Poll::Ready(outcome) => break outcome,
            Poll::Pending => sleep(Duration::from_millis(1)).await,
        }
    };
    assert_eq!(stream.read(&mut chunk).await, outcome, "the end must last");
    fs::write("received", &received).await?;
    Ok(outcome.map(drop)?)
}

async fn get(connector: &Connector, url: &str) -> Result<()> {
    let (mut resource, mut buffer) = (connector.resource(url).await?, vec![0; 4096]);
    for path in ["/first", "/second"] {
        let response = resource.get(path).send(&mut buffer).await.unwrap();
        let body = response.body().read_to_end().await.unwrap();
        println!("{path} is {}", str::from_utf8(body).unwrap());
    }
    Ok(())
}

async fn app() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let host = arguments.next().unwrap();
    let port = arguments.next().unwrap().parse().unwrap();
    let steps = arguments.map(|step| step.split_once('=').unwrap_or((step, "")));
    let mut steps = steps.peekable();

    let (mut connector, mut most) = (Connector::new(), usize::MAX);
    while let Some(&(setting, value)) = steps.peek() {
        match setting {
            "root" => _ = connector.add_roots(&load(value).await?)?,
            "pin" => _ = connector.pin_key(value)?,
            "offer" => _ = connector.offer_protocols(&Vec::from_iter(value.split(',')))?,
            "hurry" => _ = connector.set_handshake_timeout(Duration::from_millis(200)),
            "narrow" => most = value.parse().unwrap(),
            "get" => return get(&connector, value).await,
            "defaults" => return Ok(leveret_tls::connect(host, port).await.map(drop)?),
            _ => break,
        }
        steps.next();
    }

    // Whatever the name, the server is the test's own.
    let socket = TcpStream::connect(([127, 0, 0, 1], port)).await?;
    let mut stream = connector.handshake(host, Narrow(socket, most)).await?;
    let protocol = str::from_utf8(stream.protocol().unwrap_or(b"none")).unwrap();
    let (version, suite) = (stream.version(), stream.cipher_suite());
    println!("connected: {version:?} {suite:?} {protocol}");
    for (step, value) in steps {
        match step {
            "say" => stream.write_all(format!("{value}\r\n").as_bytes()).await?,
            "hear" => {
                let mut heard = vec![0; value.len()];
                stream.read_exact(&mut heard).await.unwrap();
                assert_eq!(heard, value.as_bytes());
            }
            "upload" => stream.write_all(&load(value).await?).await?,
            "drop-write" => assert!(
                poll_once(stream.write_all(&vec![0; 99_999]))
                    .await
                    .is_pending()
            ),
            "close" => stream.close().await?,
            "receive" => receive(&mut stream, value == "dropping").await?,
            _ => panic!("there is no step `{step}`"),
        }
    }
    Ok(())
}

leveret::main!(app);
