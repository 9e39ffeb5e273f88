//! Why a request was not served.

use edge_http::io::Error as HttpError;
use leveret::{Error, ErrorKind};

/// A status, and the words for the client.
pub struct Failure(pub u16, pub Error);

impl Failure {
    pub const fn new(status: u16, message: &'static str) -> Self {
        Self(status, Error::new(ErrorKind::InvalidInput, message))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use ErrorKind::*;
        let status = match error.kind() {
            InvalidFilename | UnexpectedEof => 400,
            PermissionDenied | ReadOnlyFilesystem => 403,
            NotFound | NotADirectory => 404,
            TimedOut => 408,
            AlreadyExists | InUse | IsADirectory => 409,
            FileTooLarge => 413,
            Full | NoCard => 503,
            StorageFull => 507,
            _ => 500,
        };
        Self(status, error)
    }
}

impl From<HttpError<Error>> for Failure {
    fn from(error: HttpError<Error>) -> Self {
        match error {
            HttpError::Io(error) => error.into(),
            HttpError::TooManyHeaders | HttpError::TooLongHeaders => Self::new(
                431,
                "a request may have 32 headers and 4 KiB before its body",
            ),
            _ => Self::new(400, "the request is malformed"),
        }
    }
}
