//! Runs a process against a deadline, and reads what it prints.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

/// How long to wait for the last words of a killed process, whose children may hold its pipe open.
const DRAIN_TIME: Duration = Duration::from_millis(500);

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
}

pub struct Watched {
    child: Child,
    lines: Receiver<String>,
    deadline: Instant,
    killed: bool,
}

impl Watched {
    pub fn start(mut command: Command, limit: Duration) -> Result<Self> {
        // One pipe for both streams keeps their lines in order.
        let (reader, writer) = io::pipe()?;
        command.stdin(Stdio::null());
        command.stdout(writer.try_clone()?).stderr(writer);
        let child = command.spawn();
        let child =
            child.with_context(|| format!("cannot start `{}`", command.get_program().display()))?;

        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
                let line = line.strip_suffix(b"\r").unwrap_or(&line);
                if sender.send(String::from_utf8_lossy(line).into()).is_err() {
                    break;
                }
            }
        });
        Ok(Self {
            child,
            lines,
            deadline: Instant::now() + limit,
            killed: false,
        })
    }

    /// The next line of stdout or stderr. Kills the process at the deadline.
    pub fn next_line(&mut self) -> Option<String> {
        loop {
            match self.deadline.checked_duration_since(Instant::now()) {
                Some(left) => match self.lines.recv_timeout(left) {
                    Ok(line) => return Some(line),
                    Err(mpsc::RecvTimeoutError::Disconnected) => return None,
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                },
                None if self.killed => return None,
                None => self.kill(),
            }
        }
    }

    pub fn end_within(&mut self, limit: Duration) {
        self.deadline = self.deadline.min(Instant::now() + limit);
    }

    pub fn finish(mut self) -> Result<Ending> {
        if !self.killed {
            let left = self.deadline.saturating_duration_since(Instant::now());
            if let Some(status) = self.child.wait_timeout(left)? {
                return Ok(Ending::Exited(status));
            }
            self.kill();
        }
        self.child.wait()?;
        Ok(Ending::TimedOut)
    }

    fn kill(&mut self) {
        // It may have ended by itself just now, which serves as well.
        let _ = self.child.kill();
        self.killed = true;
        self.deadline = Instant::now() + DRAIN_TIME;
    }
}
