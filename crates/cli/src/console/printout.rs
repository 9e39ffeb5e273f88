//! Receives what a program on the console prints.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::net::{IpAddr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The program's last line is this, its exit status, and a line feed.
const LAST_LINE: &[u8] = b"\x04exit status ";

/// The end of `bytes`, as far as it could be or become that line.
fn possible_last_line(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().rposition(|&byte| byte == LAST_LINE[0]);
    let tail = &bytes[start.unwrap_or(bytes.len())..];
    let is_alike = tail
        .iter()
        .zip(LAST_LINE)
        .all(|(found, wanted)| found == wanted);
    match is_alike && tail.len() <= LAST_LINE.len() + "255\n".len() {
        true => tail,
        false => &[],
    }
}

fn status_in(line: &[u8]) -> Option<u8> {
    let digits = line.strip_prefix(LAST_LINE)?.strip_suffix(b"\n")?;
    str::from_utf8(digits).ok()?.parse().ok()
}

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

    /// Passes each byte on as it comes, until the program ends. Gives its status, if it said so.
    pub fn copy_to(mut self, sink: &mut impl io::Write) -> Result<Option<u8>> {
        let (mut bytes, mut pending) = ([0; 4096], Vec::new());
        loop {
            let length = self
                .read(&mut bytes)
                .context("lost the connection to the console")?;
            pending.extend(&bytes[..length]);
            let status = status_in(&pending).filter(|_| length == 0);
            let kept = match length {
                0 if status.is_none() => 0,
                _ => possible_last_line(&pending).len(),
            };
            sink.write_all(pending.drain(..pending.len() - kept).as_slice())?;
            sink.flush()?;
            if length == 0 {
                return Ok(status);
            }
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
