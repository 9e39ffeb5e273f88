//! Connecting the HTTP client `reqwless`.
//!
//! Its `HttpClient` hands a connector only an address, and no name to check a certificate against.
//! So the connection is made here, and `reqwless` gets it ready for requests.

use iri_string::types::UriStr;
use leveret::ErrorKind;
use reqwless::client::{HttpConnection, HttpResource};

use crate::{Connector, Error, TlsStream};

impl Connector {
    /// Connects to `https://HOST[:PORT][/PATH]`, as `reqwless`'s `HttpClient::resource` does.
    ///
    /// The path of each request is appended to that of `url`. `reqwless` sends those paths and your
    /// headers as they are, so encode any text that comes from elsewhere.
    ///
    /// # Cancellation
    ///
    /// As for [`handshake`](Self::handshake).
    pub async fn resource<'a>(&self, url: &'a str) -> Result<HttpResource<'a, TlsStream>, Error> {
        let Some(base) = Base::parse(url.trim_ascii()) else {
            let message =
                "it must be https://HOST[:PORT][/PATH], percent-encoded and with no query";
            let error = leveret::Error::new(ErrorKind::InvalidInput, message);
            let error = error.about(format_args!("cannot use the URL \"{url}\""));
            return Err(Error::System(error));
        };
        Ok(HttpResource {
            conn: HttpConnection::Plain(self.connect(base.host, base.port).await?),
            host: base.host_and_port,
            base_path: base.path,
        })
    }
}

struct Base<'a> {
    host: &'a str,
    port: u16,
    host_and_port: &'a str,
    path: &'a str,
}

impl<'a> Base<'a> {
    fn parse(url: &'a str) -> Option<Self> {
        let url = UriStr::new(url).ok()?;
        let authority = url.authority_components()?;
        let has_more =
            authority.userinfo().is_some() || url.query().is_some() || url.fragment().is_some();
        if has_more || !url.scheme_str().eq_ignore_ascii_case("https") {
            return None;
        }
        Some(Self {
            host: authority.host(),
            port: authority.port().map_or(Ok(443), str::parse).ok()?,
            host_and_port: url.authority_str()?,
            path: url.path_str(),
        })
    }
}
