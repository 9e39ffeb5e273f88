//! Playing one file. Its contents say what it is, whatever its name does.

use leveret::fs::{File, SeekFrom, Urgency};
use leveret::{Error, ErrorKind, Result};
use nanomp3::{Decoder, MAX_SAMPLES_PER_FRAME};
use static_cell::ConstStaticCell;

use super::deck::{Deck, Speaker};
use super::{mp3, wav};

/// They are too large for a stack.
pub struct Buffers {
    pub input: [u8; 32 * 1024],
    pub samples: [i16; MAX_SAMPLES_PER_FRAME],
    pub decoder: Decoder,
}

impl Buffers {
    pub fn take() -> &'static mut Self {
        static BUFFERS: ConstStaticCell<Buffers> = ConstStaticCell::new(Buffers {
            input: [0; _],
            samples: [0; _],
            decoder: Decoder::new(),
        });
        BUFFERS.take()
    }
}

pub const fn damaged(message: &'static str) -> Error {
    Error::new(ErrorKind::InvalidData, message)
}

pub const fn unsupported(message: &'static str) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

/// Fills as much of `buffer` as the file has left, and says how much that is.
pub async fn read_up_to(file: &mut File, buffer: &mut [u8]) -> Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read(&mut buffer[filled..]).await? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}

/// Of a file that is damaged further on, the sound part is played before the error is given.
pub async fn play(path: &str, deck: &Deck, buffers: &mut Buffers) -> Result<()> {
    let mut file = File::open(path).await?;
    file.set_urgency(Urgency::High);
    let size = file.metadata().await?.len();

    // A tag with a cover may be larger than any buffer.
    let (mut start, mut header) = (0, [0; 12]);
    let header = loop {
        file.seek(SeekFrom::Start(start)).await?;
        let count = read_up_to(&mut file, &mut header).await?;
        match nanomp3::id3v2_len(&header[..count]) {
            0 => break &header[..count],
            length => start += length as u64,
        }
    };

    let mut speaker = Speaker::new(deck);
    let decoded = match header {
        [] => Err(damaged("the file is empty, or has only tags")),
        [b'R', b'I', b'F', b'F', .., b'W', b'A', b'V', b'E'] => {
            wav::play(&mut file, size, &mut speaker, buffers).await
        }
        _ if is_other_format(header) => Err(unsupported(
            "the file is in a format other than MP3 or plain WAV",
        )),
        _ => {
            file.seek(SeekFrom::Start(start)).await?;
            mp3::play(&mut file, size - start, &mut speaker, buffers).await
        }
    };
    decoded.and(speaker.drain().await)
}

fn is_other_format(header: &[u8]) -> bool {
    let signatures = [b"OggS", b"fLaC", b"FORM", b"RIFF", b"RIFX", b"RF64"];
    let is_mp4 = header.get(4..8) == Some(b"ftyp");
    is_mp4 || signatures.iter().any(|name| header.starts_with(*name))
}
