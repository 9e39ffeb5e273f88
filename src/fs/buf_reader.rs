//! Many small reads from few requests.

use core::ops::Range;
use core::{fmt, mem};

use super::file::ENDED_EARLY;
use super::{File, SeekFrom};
use crate::{Error, ErrorKind, Result};

const LINE_TOO_LONG: Error = Error::new(
    ErrorKind::Full,
    "the line is longer than the reader's buffer: use `BufReader::with_capacity`",
);
const NOT_TEXT: Error = Error::new(ErrorKind::InvalidData, "the line is not UTF-8");

/// Reads a file `BYTES` at a time, and hands it out in small pieces. The buffer lies in the value.
///
/// ```
/// use leveret::fs::{self, BufReader, File};
///
/// # leveret::test::run(async || -> leveret::Result<()> {
/// fs::write("scores.txt", b"120\r\n95\r\n").await?;
/// let mut scores = BufReader::new(File::open("scores.txt").await?);
/// assert_eq!(scores.next_line().await?, Some("120"));
/// assert_eq!(scores.next_line().await?, Some("95"));
/// assert_eq!(scores.next_line().await?, None);
/// # Ok(()) });
/// ```
pub struct BufReader<const BYTES: usize = 4096> {
    file: File,
    buffer: [u8; BYTES],
    /// What has been fetched and not yet handed out. It ends at the file's cursor.
    unread: Range<usize>,
}

impl BufReader {
    /// A reader with a buffer of 4 KiB.
    pub fn new(file: File) -> Self {
        Self::with_capacity(file)
    }
}

impl<const BYTES: usize> BufReader<BYTES> {
    /// A reader with a buffer of another size, as in `BufReader::<512>::with_capacity(file)`.
    pub fn with_capacity(file: File) -> Self {
        const { assert!(BYTES > 0, "a reader's buffer cannot be empty") };
        Self {
            file,
            buffer: [0; BYTES],
            unread: 0..0,
        }
    }

    /// The bytes that come next. They are none only at the end of the file.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn fill_buf(&mut self) -> Result<&[u8]> {
        if self.unread.is_empty() {
            self.fetch().await?;
        }
        Ok(self.buffered())
    }

    /// Marks `count` of the bytes from [`fill_buf`](Self::fill_buf) as read.
    pub fn consume(&mut self, count: usize) {
        self.unread.start += count.min(self.unread.len());
    }

    /// Reads some bytes, and gives the count. That is 0 at the end of the file.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        if self.unread.is_empty() && buffer.len() >= BYTES {
            self.unread = 0..0;
            return self.file.read(buffer).await;
        }
        let next = self.fill_buf().await?;
        let count = next.len().min(buffer.len());
        buffer[..count].copy_from_slice(&next[..count]);
        self.consume(count);
        Ok(count)
    }

    /// Fills all of `buffer`.
    ///
    /// # Errors
    ///
    /// [`UnexpectedEof`](ErrorKind::UnexpectedEof) if the file ends first. After any error, nothing
    /// counts as read.
    ///
    /// # Cancellation
    ///
    /// Nothing counts as read. A part of `buffer` may have been filled.
    pub async fn read_exact(&mut self, buffer: &mut [u8]) -> Result<()> {
        if buffer.len() > BYTES {
            let (first, rest) = buffer.split_at_mut(self.unread.len());
            self.file.read_exact(rest).await?;
            first.copy_from_slice(&self.buffer[mem::take(&mut self.unread)]);
            return Ok(());
        }
        while self.unread.len() < buffer.len() {
            if self.fetch().await? == 0 {
                return Err(self.explain(ENDED_EARLY));
            }
        }
        buffer.copy_from_slice(&self.buffered()[..buffer.len()]);
        self.consume(buffer.len());
        Ok(())
    }

    /// The next line, without its `\n` or `\r\n`, or a byte order mark. `None` at the end.
    ///
    /// # Errors
    ///
    /// [`InvalidData`](ErrorKind::InvalidData) if the line is not UTF-8, and the next call gives
    /// the line after it. [`Full`](ErrorKind::Full) if it does not fit the buffer with its
    /// ending, and it is then still unread.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn next_line(&mut self) -> Result<Option<&str>> {
        let length = loop {
            match self.buffered().iter().position(|&byte| byte == b'\n') {
                Some(index) => break index + 1,
                None if self.unread.len() == BYTES => return Err(self.explain(LINE_TOO_LONG)),
                None if self.fetch().await? == 0 => break self.unread.len(),
                None => {}
            }
        };
        let start = self.unread.start;
        self.consume(length);
        let line = str::from_utf8(&self.buffer[start..][..length]);
        let line = line.map_err(|_| self.explain(NOT_TEXT))?;
        Ok(line.trim_start_matches('\u{FEFF}').lines().next())
    }

    /// Moves to another place, and gives its distance from the start. A place that is still in
    /// the buffer costs no request.
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing.
    pub async fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        let fetched_to = self.file.stream_position().await?;
        let buffer_at = fetched_to - self.unread.end as u64;
        let here = buffer_at + self.unread.start as u64;
        let place = self.file.locate(to, here).await?;
        if (buffer_at..=fetched_to).contains(&place) {
            self.unread.start = (place - buffer_at) as usize;
        } else {
            self.file.seek(SeekFrom::Start(place)).await?;
            self.unread = 0..0;
        }
        Ok(place)
    }

    /// The file, with its cursor at the first byte that was not handed out.
    pub fn into_inner(mut self) -> File {
        self.file.unread(self.unread.len());
        self.file
    }

    fn explain(&self, error: Error) -> Error {
        self.file.descriptor.explain("read", error)
    }

    fn buffered(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    /// Adds to what is unread, which must not fill the buffer. Gives the count.
    async fn fetch(&mut self) -> Result<usize> {
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        let count = self.file.read(&mut self.buffer[self.unread.end..]).await?;
        self.unread.end += count;
        Ok(count)
    }
}

impl<const BYTES: usize> fmt::Debug for BufReader<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BufReader")
            .field("file", &self.file)
            .field("buffered", &self.unread.len())
            .finish()
    }
}
