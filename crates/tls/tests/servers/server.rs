//! The servers: `openssl s_server`, Python's `ssl`, and a relay that damages what they send.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;

use crate::certificates::Certificate;

/// As Python and rustls spell them.
pub const VERSIONS: [&str; 2] = ["TLSv1_2", "TLSv1_3"];

/// Stopped when it is dropped.
pub struct Server {
    child: Child,
    lines: Receiver<String>,
    folder: TempDir,
    pub port: u16,
}

impl Server {
    pub fn openssl(certificate: &Certificate, options: &str) -> Self {
        let mut command = Command::new("stdbuf");
        command.args("-oL openssl s_server -accept 127.0.0.1:0".split(' '));
        command.arg("-cert").arg(certificate.file("cert.pem"));
        command.arg("-key").arg(certificate.file("key.pem"));
        if certificate.has_intermediates() {
            command.arg("-cert_chain");
            command.arg(certificate.file("issuers.pem"));
        }
        Self::start(command.args(options.split_whitespace()))
    }

    /// See `server.py`. With no certificate, it speaks plain HTTP.
    pub fn python(tls: Option<(&Certificate, &str)>) -> Self {
        let mut command = Command::new("python3");
        command.args(["-u", "-c", include_str!("server.py")]);
        if let Some((certificate, version)) = tls {
            command.args([certificate.file("chain.pem"), certificate.file("key.pem")]);
            command.arg(version);
        }
        Self::start(&mut command)
    }

    fn start(command: &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (output, into) = io::pipe().unwrap();
        command.current_dir(&folder).stdin(Stdio::piped());
        command.stderr(into.try_clone().unwrap()).stdout(into);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let _ = sender.send(String::from_utf8_lossy(&line).trim().to_owned());
            }
        });
        let mut server = Self {
            child: command.spawn().unwrap(),
            lines,
            folder,
            port: 0,
        };
        let line = server.prints("ACCEPT");
        server.port = line.rsplit(':').next().unwrap().parse().unwrap();
        server
    }

    /// Waits for a line that holds `text`, and skips those before it.
    #[track_caller]
    pub fn prints(&self, text: &str) -> String {
        let mut skipped = Vec::new();
        while let Ok(line) = self.lines.recv_timeout(Duration::from_secs(60)) {
            if line.contains(text) {
                return line;
            }
            skipped.push(line);
        }
        panic!("the server did not print `{text}`, but {skipped:#?}");
    }

    pub fn type_line(&self, line: &str) {
        let mut input = self.child.stdin.as_ref().unwrap();
        input.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), bytes).unwrap();
    }

    /// Sets all the responses of a Python server.
    pub fn answers(&self, responses: impl IntoIterator<Item = impl AsRef<[u8]>>) -> &Self {
        for (number, response) in responses.into_iter().enumerate() {
            self.put(&format!("response.{number}"), response);
        }
        self
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[derive(Clone, Copy)]
pub enum Damage {
    Cut,
    FlippedBit,
}

/// Gives the port of a relay for one client, which damages the server's byte number `at`.
pub fn relay(server: &Server, damage: Damage, at: u64) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, target) = (listener.local_addr().unwrap().port(), server.port);
    thread::spawn(move || {
        let client = &listener.accept()?.0;
        let server = &TcpStream::connect(("127.0.0.1", target))?;
        thread::scope(|scope| {
            scope.spawn(|| {
                let _ = io::copy(&mut { client }, &mut { server });
                server.shutdown(Shutdown::Write)
            });
            let (mut from, mut to) = (server, client);
            io::copy(&mut from.take(at), &mut to)?;
            if let Damage::FlippedBit = damage {
                let mut byte = [0];
                from.read_exact(&mut byte)?;
                to.write_all(&[byte[0] ^ 1])?;
                io::copy(&mut from, &mut to)?;
            }
            to.shutdown(Shutdown::Write)
        })
    });
    port
}

/// Bytes that do not repeat, so that a part that is lost, doubled or moved shows.
pub fn noise(length: usize) -> Vec<u8> {
    let byte = |index: u64| (index.pow(2).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as u8;
    (0..length as u64).map(byte).collect()
}
