//! URLs as people type them and as servers redirect to them. Each is encoded and checked here, so
//! no part of one can end a line of the request or steer the screen.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;

use iri_string::format::ToDedicatedString;
use iri_string::types::{UriAbsoluteString, UriReferenceStr};
use leveret::{Error, ErrorKind, Result};
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

/// Brackets belong only around IPv6 addresses, which the console cannot reach.
#[rustfmt::skip]
const NOT_IN_URLS: &AsciiSet = &CONTROLS
    .add(b' ').add(b'"').add(b'<').add(b'>').add(b'[').add(b'\\').add(b']')
    .add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
/// What mail and chat put around a URL.
const WRAPPING: [char; 7] = ['"', '<', '>', '“', '”', '\u{200B}', '\u{FEFF}'];

const MALFORMED: &str = "it must be http[s]://HOST[:PORT]/PATH";

/// An `http` or `https` URL, with no fragment.
pub struct Url {
    whole: UriAbsoluteString,
    pub is_https: bool,
    pub host: String,
    pub port: u16,
}

impl Url {
    /// With no scheme, it is `http`.
    pub fn from_typed(typed: &str) -> Result<Self> {
        let typed = typed.trim_matches(|it: char| it.is_whitespace() || WRAPPING.contains(&it));
        let text = encode(typed.as_bytes());
        let first_part = text.split(['/', '?']).next().unwrap_or_default();
        // `https//host` is a slip, and not a request to the host `https`.
        let has_scheme = first_part.ends_with(':') || matches!(first_part, "http" | "https");
        let url = match has_scheme {
            true => Self::parse(&text),
            false => Self::parse(&format!("http://{text}")),
        };
        url.map_err(|why| unusable(why).about(format_args!("cannot fetch \"{typed}\"")))
    }

    /// Where a redirect's `Location` leads.
    pub fn follow(&self, location: &[u8]) -> Result<Self> {
        let location = encode(location.trim_ascii());
        let explain = |why| unusable(why).about(format_args!("cannot follow to \"{location}\""));
        let reference = UriReferenceStr::new(&location).map_err(|_| explain(MALFORMED))?;
        let resolved = reference.resolve_against(&self.whole).to_dedicated_string();
        let next = Self::parse(resolved.as_str()).map_err(explain)?;
        if self.is_https && !next.is_https {
            return Err(explain("a redirect from HTTPS to HTTP is not safe"));
        }
        Ok(next)
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let whole = UriAbsoluteString::try_from(text).or(Err(MALFORMED))?;
        let (is_https, usual_port) = match whole.scheme_str().to_ascii_lowercase().as_str() {
            "http" => (false, 80),
            "https" => (true, 443),
            _ => return Err(MALFORMED),
        };
        let authority = whole.authority_components().ok_or(MALFORMED)?;
        if authority.userinfo().is_some() {
            return Err("a user name or a password in a URL is not supported");
        }
        let host = match authority.host() {
            "" => return Err(MALFORMED),
            host if host.contains('%') => {
                return Err("a host is an IPv4 address, or a name in ASCII such as its xn-- form");
            }
            host => host.to_ascii_lowercase(),
        };
        let port = match authority.port() {
            None | Some("") => usual_port,
            Some(digits) => digits.parse().or(Err("a port is at most 65535"))?,
        };
        Ok(Self {
            whole,
            is_https,
            host,
            port,
        })
    }

    /// For the header `Host`.
    pub fn host_and_port(&self) -> String {
        match (self.is_https, self.port) {
            (false, 80) | (true, 443) => self.host.clone(),
            (_, port) => format!("{}:{port}", self.host),
        }
    }

    /// For the request's first line.
    pub fn path_and_query(&self) -> String {
        let path = match self.whole.path_str() {
            "" => "/",
            path => path,
        };
        match self.whole.query_str() {
            Some(query) => format!("{path}?{query}"),
            None => path.into(),
        }
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.whole.fmt(f)
    }
}

fn unusable(why: &'static str) -> Error {
    Error::new(ErrorKind::InvalidInput, why)
}

/// Leaves out the fragment, and encodes what a URL may not hold. What is encoded already stays so.
fn encode(url: &[u8]) -> String {
    let end = url.iter().position(|&byte| byte == b'#');
    let text = percent_encode(&url[..end.unwrap_or(url.len())], NOT_IN_URLS).to_string();
    let mut parts = text.split('%');
    let mut encoded = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let digits = part.as_bytes().first_chunk::<2>();
        let is_escape = digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        encoded += if is_escape { "%" } else { "%25" };
        encoded += part;
    }
    encoded
}
