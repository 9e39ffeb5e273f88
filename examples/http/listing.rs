//! A folder as a page. Names stay text: they are escaped, and links are encoded.

use core::fmt::{self, Display, Write};

use heapless::String;
use leveret::sync::Semaphore;
use leveret::{Error, ErrorKind, Result, fs};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::client::Client;

const IN_LINKS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// Enough for the longest line: a path and a name of 765 bytes, encoded and escaped.
const LONGEST_LINE: usize = 7 * 1024;

/// Fewer folders can be open than there are clients.
static TURNS: Semaphore = Semaphore::new(8);

pub async fn send(client: &mut Client, path: &str) -> Result<()> {
    let _turn = TURNS.acquire().await;
    let mut folder = fs::read_dir(path).await?;
    client
        .respond(200, "text/html; charset=utf-8", None)
        .await?;
    if client.wants_no_body {
        return Ok(());
    }
    let too_long = |_| Error::new(ErrorKind::Full, "a line of the listing is too long");
    let mut page = String::<{ 2 * LONGEST_LINE }>::new();
    let (title, link) = (Escaped(path), Link(path));
    writeln!(page, "<!DOCTYPE html>\n<title>{title}</title>\n<ul>").map_err(too_long)?;
    if path != "/" {
        writeln!(page, "<li><a href=\"{link}../\">../</a>").map_err(too_long)?;
    }
    loop {
        if page.len() > LONGEST_LINE {
            client.send(page.as_bytes()).await?;
            page.clear();
        }
        let Some(entry) = folder.next_entry().await? else {
            break;
        };
        let (name, facts) = (entry.file_name(), entry.metadata());
        let (encoded, name) = (utf8_percent_encode(name, IN_LINKS), Escaped(name));
        let line = match facts.is_dir() {
            true => format_args!("<li><a href=\"{link}{encoded}/\">{name}/</a>"),
            false => format_args!(
                "<li><a href=\"{link}{encoded}\">{name}</a> {} bytes",
                facts.len()
            ),
        };
        writeln!(page, "{line}").map_err(too_long)?;
    }
    writeln!(page, "</ul>").map_err(too_long)?;
    client.send(page.as_bytes()).await
}

struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => f.write_char(character),
        })
    }
}

/// A folder's path, with one slash at each end. Two at the start would name another server.
struct Link<'a>(&'a str);

impl Display for Link<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('/')?;
        let mut names = self.0.split('/').filter(|name| !name.is_empty());
        names.try_for_each(|name| write!(f, "{}/", utf8_percent_encode(name, IN_LINKS)))
    }
}
