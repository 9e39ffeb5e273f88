//! Sends a file and its arguments to the Homebrew Menu.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::read::ZlibEncoder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

/// The size of the menu's buffer. It does not check.
const LARGEST_CHUNK: u64 = 16 * 1024;
/// The menu's 0x400 bytes also hold a count and the sender's address, and are never quite full.
/// What does not fit is dropped, and without that address a program cannot send its output.
const ROOM_FOR_ARGUMENTS: usize = 0x400 - 4 - "00000000_3DSLINK_\0".len() - 1;

const PROGRESS_STYLE: &str = "     Sending [{bar:25}] {bytes}/{total_bytes}, {eta} left";

pub struct Upload {
    name: String,
    contents: Vec<u8>,
    /// Each ends in a NUL.
    arguments: Vec<u8>,
}

impl Upload {
    pub fn prepare(packed: &Path, arguments: &[OsString]) -> Result<Self> {
        let contents = fs::read(packed);
        let contents = contents.with_context(|| format!("cannot read {}", packed.display()))?;
        let name = packed.file_name().unwrap_or_default().to_string_lossy();

        // A program finds its RomFS by its own path.
        let mut list = format!("sdmc:/3ds/{name}\0").into_bytes();
        for argument in arguments {
            list.extend(argument.as_encoded_bytes());
            list.push(0);
        }
        ensure!(
            list.len() <= ROOM_FOR_ARGUMENTS,
            "the program's path and arguments take {} bytes, and only {ROOM_FOR_ARGUMENTS} fit",
            list.len()
        );
        Ok(Self {
            name: name.into_owned(),
            contents,
            arguments: list,
        })
    }

    pub fn send(&self, mut stream: TcpStream, patience: Duration) -> Result<()> {
        let (name, console) = (&self.name, stream.peer_addr()?.ip());
        output::status("Uploading", format_args!("{name} to {console}"));
        stream.set_read_timeout(Some(patience))?;
        stream.set_write_timeout(Some(patience))?;
        match self.converse(&mut stream) {
            Ok(Reply::GoOn) => Ok(()),
            Ok(Reply::Refused(code)) => bail!("the console refused {name}: {}", explain(code)),
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock) => {
                bail!(
                    "the console was silent for {patience:?} during the upload of {name}\n\
                     help: check that its lid is open and its Wi-Fi signal is good"
                )
            }
            Err(error) => bail!(
                "the console broke off the upload of {name}: {error}\n\
                 help: its screen may say why; check that the SD card has room"
            ),
        }
    }

    fn converse(&self, stream: &mut TcpStream) -> io::Result<Reply> {
        write_with_length(stream, self.name.as_bytes())?;
        stream.write_all(&length_of(&self.contents))?;
        if let refusal @ Reply::Refused(_) = Reply::read(stream)? {
            return Ok(refusal);
        }
        self.write_contents(stream)?;
        if let refusal @ Reply::Refused(_) = Reply::read(stream)? {
            return Ok(refusal);
        }
        write_with_length(stream, &self.arguments)?;
        Ok(Reply::GoOn)
    }

    fn write_contents(&self, stream: &mut TcpStream) -> io::Result<()> {
        let style = ProgressStyle::with_template(PROGRESS_STYLE).expect("a valid template");
        let progress = ProgressBar::new(self.contents.len() as u64)
            .with_style(style.progress_chars("=> "))
            .with_finish(ProgressFinish::AndClear);
        let contents = progress.wrap_read(self.contents.as_slice());
        let mut compressed = ZlibEncoder::new(contents, Compression::default());
        loop {
            let mut chunk = Vec::new();
            (&mut compressed)
                .take(LARGEST_CHUNK)
                .read_to_end(&mut chunk)?;
            // The end of the zlib stream is the only end marker.
            if chunk.is_empty() {
                return Ok(());
            }
            write_with_length(stream, &chunk)?;
        }
    }
}

enum Reply {
    GoOn,
    Refused(i32),
}

impl Reply {
    fn read(stream: &mut TcpStream) -> io::Result<Self> {
        let mut word = [0; 4];
        stream.read_exact(&mut word)?;
        Ok(match i32::from_le_bytes(word) {
            0 => Self::GoOn,
            code => Self::Refused(code),
        })
    }
}

fn explain(code: i32) -> String {
    match code {
        -1 => "it cannot create the file; check that the SD card has a `3ds` folder, and is not locked".into(),
        -2 => "its SD card is full".into(),
        -3 => "it is out of memory".into(),
        _ => format!("it answered {code}, which the Homebrew Menu never does; check the address"),
    }
}

/// The packer keeps a file below 4 GiB.
fn length_of(bytes: &[u8]) -> [u8; 4] {
    (bytes.len() as u32).to_le_bytes()
}

fn write_with_length(stream: &mut TcpStream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(&[&length_of(bytes), bytes].concat())
}
