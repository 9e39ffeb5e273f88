//! Lines of text, and formatted text, on a connection.

use core::fmt::{self, Write};

use super::whole::Reading;
use crate::horizon::services::soc::Receive;
use crate::net::socket::Socket;
use crate::net::table::Direction;
use crate::{Error, ErrorKind, Result};

const FORMATTED_BYTES: usize = 512;

const LINE_TOO_LONG: Error = Error::new(ErrorKind::Full, "the line is longer than the buffer");
const NOT_TEXT: Error = Error::new(ErrorKind::InvalidData, "the line is not UTF-8");
const TEXT_TOO_LONG: Error = Error::new(
    ErrorKind::Full,
    "the formatted text is longer than 512 bytes: write it in parts, or use `write_all`",
);

impl Socket {
    pub(super) async fn next_line<'b>(&self, buffer: &'b mut [u8]) -> Result<Option<&'b str>> {
        let length = self.read_through_line_feed(buffer).await?;
        if length == 0 {
            return Ok(None);
        }
        let text = str::from_utf8(&buffer[..length]).map_err(|_| self.read_failed(NOT_TEXT))?;
        Ok(text.lines().next())
    }

    /// It peeks before each read, so as to take nothing of the next line.
    async fn read_through_line_feed(&self, buffer: &mut [u8]) -> Result<usize> {
        let mut reading = Reading::new(self, buffer);
        loop {
            let peek = || reading.read_rest(usize::MAX, Receive::Peek);
            let count = self.when_ready(Direction::Read, peek).await?;
            let rest = reading.rest();
            let line_feed = rest[..count].iter().position(|&byte| byte == b'\n');
            if line_feed.is_none() && count == rest.len() {
                return Err(self.read_failed(LINE_TOO_LONG));
            }
            let wanted = line_feed.map_or(count, |index| index + 1);
            let taken = reading.read_rest(wanted, Receive::Take)?;
            if count == 0 || line_feed.is_some() && taken == wanted {
                return Ok(reading.finish());
            }
        }
    }

    pub(super) fn write_fmt<'s>(
        &'s self,
        text: fmt::Arguments<'_>,
    ) -> impl Future<Output = Result<()>> + use<'s> {
        let mut formatted = heapless::String::<FORMATTED_BYTES>::new();
        let fits = formatted.write_fmt(text).is_ok();
        async move {
            match fits {
                true => self.write_all(formatted.as_bytes()).await,
                false => Err(self.failed("write to", TEXT_TOO_LONG)),
            }
        }
    }
}
