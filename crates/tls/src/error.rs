//! The errors of a connection.

use core::convert::Infallible;
use core::fmt;

use embedded_io_async::ErrorKind as IoKind;
use leveret::ErrorKind;
use rustls::{AlertDescription as Alert, InvalidMessage, PeerIncompatible};

use crate::Refusal;

const TRUNCATED: &str = "the stream ended without TLS's closing message, so data may be missing";
const HUNG_UP: &str = "the server hung up during the TLS handshake";

/// Why a connection failed. `E` is the error of the stream under TLS.
///
/// `?` turns it into a [`leveret::Error`] with the same words, and the kind that each variant names.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Error<E = leveret::Error> {
    /// The stream under TLS failed, or could not be connected. Its kind is kept.
    Io(E),
    /// The server is not trusted: [`PermissionDenied`](ErrorKind::PermissionDenied).
    Refused(Refusal),
    /// The stream ended without TLS's closing message: [`UnexpectedEof`](ErrorKind::UnexpectedEof).
    Truncated,
    /// The stream ended during the handshake: [`UnexpectedEof`](ErrorKind::UnexpectedEof).
    HungUp,
    /// The server sent an alert, or what TLS does not allow: [`InvalidData`](ErrorKind::InvalidData).
    Protocol(rustls::Error),
    /// The cause is on this side, such as a malformed host name or a time limit. Its kind is kept.
    System(leveret::Error),
}

impl Error<Infallible> {
    pub(crate) fn widen<E>(self) -> Error<E> {
        match self {
            Self::Refused(refusal) => Error::Refused(refusal),
            Self::Truncated => Error::Truncated,
            Self::HungUp => Error::HungUp,
            Self::Protocol(error) => Error::Protocol(error),
            Self::System(error) => Error::System(error),
        }
    }
}

/// What a user can make of an error of rustls.
fn cause_of(error: &rustls::Error) -> &'static str {
    use rustls::Error::*;
    match error {
        AlertReceived(Alert::ProtocolVersion)
        | PeerIncompatible(self::PeerIncompatible::ServerDoesNotSupportTls12Or13) => {
            "the server speaks neither TLS 1.2 nor TLS 1.3"
        }
        AlertReceived(Alert::HandshakeFailure | Alert::InsufficientSecurity) => {
            "the server shares no cipher or kind of key with this client, does not serve this \
             name, or wants a client's certificate"
        }
        AlertReceived(Alert::NoApplicationProtocol) => {
            "the server speaks none of the protocols that were offered"
        }
        AlertReceived(Alert::UnrecognisedName) => "the server does not serve this name",
        AlertReceived(Alert::CertificateRequired) => "the server wants a client's certificate",
        AlertReceived(_) => "the server ended the connection",
        InvalidMessage(
            self::InvalidMessage::InvalidContentType | self::InvalidMessage::UnknownProtocolVersion,
        ) => "what the server sent is not TLS; the port may be wrong",
        DecryptError => "a record was damaged or forged on its way",
        NoCertificatesPresented => "the server showed no certificate",
        FailedToGetRandomBytes => "the system gave no random bytes",
        _ => "the server does not keep to TLS as this client speaks it",
    }
}

impl<E: Into<leveret::Error>> From<Error<E>> for leveret::Error {
    fn from(error: Error<E>) -> Self {
        match error {
            Error::Io(error) => error.into(),
            Error::Refused(refusal) => Self::new(ErrorKind::PermissionDenied, refusal.cause())
                .about(fmt::from_fn(|f| refusal.write_subject(f))),
            Error::Truncated => Self::new(ErrorKind::UnexpectedEof, TRUNCATED),
            Error::HungUp => Self::new(ErrorKind::UnexpectedEof, HUNG_UP),
            Error::Protocol(error) => Self::new(ErrorKind::InvalidData, cause_of(&error))
                .about(format_args!("TLS failed ({error})")),
            Error::System(error) => error,
        }
    }
}

impl<E: fmt::Display> fmt::Display for Error<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Truncated => f.write_str(TRUNCATED),
            Self::HungUp => f.write_str(HUNG_UP),
            Self::Protocol(error) => write!(f, "TLS failed ({error}): {}", cause_of(error)),
            Self::System(error) => error.fmt(f),
        }
    }
}

// `unwrap` prints this form, so it reads as well as `Display` does.
impl<E: fmt::Display> fmt::Debug for Error<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<E: core::error::Error> core::error::Error for Error<E> {}

impl<E: embedded_io_async::Error> embedded_io_async::Error for Error<E> {
    fn kind(&self) -> IoKind {
        match self {
            Self::Io(error) => error.kind(),
            Self::Refused(_) => IoKind::PermissionDenied,
            Self::Truncated | Self::HungUp => IoKind::ConnectionAborted,
            Self::Protocol(_) => IoKind::InvalidData,
            Self::System(error) => embedded_io_async::Error::kind(error),
        }
    }
}
