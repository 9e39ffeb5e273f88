//! Receives what a program on the console prints.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::net::{IpAddr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Printout {
    stream: TcpStream,
}

impl Printout {
    pub(super) fn accept(
        listener: &TcpListener,
        console: IpAddr,
        patience: Duration,
    ) -> Result<Self> {
        listener.set_nonblocking(true)?;
        let deadline = Instant::now() + patience;
        while Instant::now() < deadline {
            match listener.accept() {
                Ok((stream, peer)) if peer.ip() == console => {
                    // Some systems hand the listener's mode down.
                    stream.set_nonblocking(false)?;
                    return Ok(Self { stream });
                }
                // Another machine must not decide whether a test passed.
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(POLL_INTERVAL),
                Err(error) => return Err(error).context("cannot wait for the program's output"),
            }
        }
        bail!(
            "the console has the file, but the program did not connect back in {patience:?}\n\
             help: check on the console that it started, and that this computer's firewall lets \
             in TCP port {}",
            listener.local_addr()?.port()
        )
    }

    /// Passes each byte on as it comes, until the program ends.
    pub fn copy_to(mut self, sink: &mut impl io::Write) -> Result<()> {
        let mut bytes = [0; 4096];
        loop {
            let length = self
                .read(&mut bytes)
                .context("lost the connection to the console")?;
            if length == 0 {
                return Ok(());
            }
            sink.write_all(&bytes[..length])?;
            sink.flush()?;
        }
    }

    /// The lines, until the program ends. After `limit`, the next is a `TimedOut` error.
    pub fn lines_within(self, limit: Duration) -> impl Iterator<Item = io::Result<String>> {
        let deadline = Instant::now() + limit;
        let lines = BufReader::new(Limited {
            printout: self,
            deadline,
        })
        .split(b'\n');
        lines.map(|line| Ok(String::from_utf8_lossy(line?.trim_ascii_end()).into_owned()))
    }
}

impl Read for Printout {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        match self.stream.read(bytes) {
            // A program may end without closing its socket.
            Err(error) if error.kind() == ErrorKind::ConnectionReset => Ok(0),
            // What Unix calls a read that timed out.
            Err(error) if error.kind() == ErrorKind::WouldBlock => Err(ErrorKind::TimedOut.into()),
            result => result,
        }
    }
}

/// A socket's own timeout starts afresh at each read, so a program could print for ever.
struct Limited {
    printout: Printout,
    deadline: Instant,
}

impl Read for Limited {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(ErrorKind::TimedOut.into());
        }
        self.printout.stream.set_read_timeout(Some(left))?;
        self.printout.read(bytes)
    }
}
