//! The errors of the whole crate.

mod context;
mod result_code;

use core::fmt;

use context::Context;

pub(crate) use result_code::Describe;
pub use result_code::ResultCode;

/// A result whose error is Leveret's [`Error`] unless another is named.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What failed and why, with Horizon's result if the system gave one.
///
/// It prints as `cannot open "save.bin": there is no such file or folder (0xC8804478)`. Two errors
/// are equal if their causes are, whatever paths or addresses they name.
// Each field is whole words. With bytes among them, every `?` would copy it in odd pieces.
#[derive(Clone, Copy)]
pub struct Error {
    kind: ErrorKind,
    message: &'static str,
    /// Not an `Option`, which would take another word.
    code: ResultCode,
    /// The [`Origin`], above the bits of a [`Context`].
    details: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// There is no code.
    Program = 0,
    /// The code's general meaning is all that is known of the cause.
    Horizon = 1,
    /// The message names the cause, which the code's general meaning could contradict.
    Service = 2,
}

impl Origin {
    const fn bits(self) -> u32 {
        (self as u32) << Context::BITS
    }
}

/// The cause of an [`Error`], for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u32)]
pub enum ErrorKind {
    /// A pool, queue or table has no room.
    Full,
    /// There is nothing to take yet.
    Empty,
    /// The other side is gone: an executor stopped, or a channel or session was closed.
    Closed,
    /// The task was aborted before it finished.
    Aborted,
    /// The time ran out.
    TimedOut,
    /// Something that has one user at a time is taken.
    InUse,
    /// The process has as many kernel objects or as much memory as it may have.
    LimitReached,
    /// The system does not allow it.
    PermissionDenied,
    /// There is no such thing.
    NotFound,
    /// An argument is out of range or malformed.
    InvalidInput,
    /// A message from elsewhere is malformed.
    InvalidData,
    /// The call would have waited for its own thread.
    Deadlock,
    /// It cannot be done on this platform.
    Unsupported,
    /// The file or folder exists already.
    AlreadyExists,
    /// It is a folder, where a file is needed.
    IsADirectory,
    /// It is a file, where a folder is needed.
    NotADirectory,
    /// The folder still holds something.
    DirectoryNotEmpty,
    /// The path is too long, or cannot name a file.
    InvalidFilename,
    /// The files there cannot be changed.
    ReadOnlyFilesystem,
    /// The card is full.
    StorageFull,
    /// The file would be larger than the card's format allows.
    FileTooLarge,
    /// There is no card, or it was pulled out.
    NoCard,
    /// The data ended before all that was asked for had come.
    UnexpectedEof,
    /// The call would have had to wait.
    WouldBlock,
    /// Nobody listens at that address.
    ConnectionRefused,
    /// The peer broke the connection off.
    ConnectionReset,
    /// This side broke the connection off.
    ConnectionAborted,
    /// The socket is not connected.
    NotConnected,
    /// The connection is closed for writing.
    BrokenPipe,
    /// Another socket has that address.
    AddrInUse,
    /// The address is not one of the console's.
    AddrNotAvailable,
    /// There is no way to that host.
    HostUnreachable,
    /// Wi-Fi is off, not yet up, or lost.
    NetworkDown,
    /// None of the above. Later releases may give such an error a kind of its own.
    Other,
}

impl Error {
    /// An error of your own. `message` says what failed and why.
    pub const fn new(kind: ErrorKind, message: &'static str) -> Self {
        Self {
            kind,
            message,
            code: ResultCode::SUCCESS,
            details: Origin::Program.bits(),
        }
    }

    /// An error that Horizon reported. `message` says what failed.
    pub const fn from_code(code: ResultCode, message: &'static str) -> Self {
        Self {
            kind: code.kind(),
            message,
            code,
            details: Origin::Horizon.bits(),
        }
    }

    /// An error whose cause, which `message` names, only its service's own code can tell.
    pub(crate) const fn from_service(
        code: ResultCode,
        kind: ErrorKind,
        message: &'static str,
    ) -> Self {
        Self {
            details: Origin::Service.bits(),
            code,
            ..Self::new(kind, message)
        }
    }

    /// The same error, which prints `what_failed` before its cause, in place of any earlier one.
    ///
    /// Leveret keeps the 16 latest different texts (`LEVERET_ERROR_CONTEXTS`), and an error that
    /// is older prints its cause alone. A text of more than 192 bytes is shortened in the middle.
    ///
    /// ```
    /// use leveret::{Error, ErrorKind};
    ///
    /// # leveret::test::run(|| {
    /// let error = Error::new(ErrorKind::InvalidData, "the score is not a number");
    /// let error = error.about(format_args!("line {}", 7));
    /// assert_eq!(error.to_string(), "line 7: the score is not a number");
    /// # });
    /// ```
    #[must_use]
    pub fn about(self, what_failed: impl fmt::Display) -> Self {
        Self {
            details: self.origin().bits() | Context::record(&what_failed).bits(),
            ..self
        }
    }

    /// The cause.
    pub const fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What failed, without the formatting code that Horizon's result needs.
    pub(crate) const fn message(&self) -> &'static str {
        self.message
    }

    /// Horizon's result, if the failure came from the kernel or a service.
    pub const fn code(&self) -> Option<ResultCode> {
        match self.origin() {
            Origin::Program => None,
            Origin::Horizon | Origin::Service => Some(self.code),
        }
    }

    const fn origin(&self) -> Origin {
        match self.details >> Context::BITS {
            0 => Origin::Program,
            1 => Origin::Horizon,
            _ => Origin::Service,
        }
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.message, self.code()) == (other.kind, other.message, other.code())
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(what_failed) = Context::from_low_bits(self.details).and_then(Context::text) {
            write!(f, "{}: ", str::from_utf8(&what_failed).unwrap_or_default())?;
        }
        f.write_str(self.message)?;
        match self.origin() {
            Origin::Program => Ok(()),
            Origin::Horizon => write!(f, ": {}", self.code),
            Origin::Service => write!(f, " ({:#010X})", self.code.bits()),
        }
    }
}

// `unwrap` prints this form, so it reads as well as `Display` does.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl core::error::Error for Error {}

/// Lets `?` follow drawing on a screen, which cannot fail.
/// Writing text fails when a buffer, such as a `heapless::String`, has no room for it.
impl From<fmt::Error> for Error {
    fn from(_: fmt::Error) -> Self {
        Self::new(ErrorKind::Full, "the text does not fit in its buffer")
    }
}

impl From<core::convert::Infallible> for Error {
    fn from(never: core::convert::Infallible) -> Self {
        match never {}
    }
}

#[cfg(feature = "embedded-io-async")]
impl embedded_io_async::Error for Error {
    fn kind(&self) -> embedded_io_async::ErrorKind {
        use embedded_io_async::ErrorKind as Io;
        match self.kind {
            ErrorKind::NotFound => Io::NotFound,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Io::PermissionDenied,
            ErrorKind::AlreadyExists => Io::AlreadyExists,
            ErrorKind::InvalidInput | ErrorKind::InvalidFilename => Io::InvalidInput,
            ErrorKind::InvalidData => Io::InvalidData,
            ErrorKind::TimedOut => Io::TimedOut,
            ErrorKind::Unsupported => Io::Unsupported,
            ErrorKind::ConnectionRefused => Io::ConnectionRefused,
            ErrorKind::ConnectionReset => Io::ConnectionReset,
            ErrorKind::ConnectionAborted => Io::ConnectionAborted,
            ErrorKind::NotConnected => Io::NotConnected,
            ErrorKind::BrokenPipe => Io::BrokenPipe,
            ErrorKind::AddrInUse => Io::AddrInUse,
            ErrorKind::AddrNotAvailable => Io::AddrNotAvailable,
            _ => Io::Other,
        }
    }
}

/// An [`Error`] that hands back the closure or item that was not taken.
///
/// `?` turns it into an [`Error`], dropping the value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rejected<T> {
    error: Error,
    value: T,
}

impl<T> Rejected<T> {
    pub(crate) const fn new(error: Error, value: T) -> Self {
        Self { error, value }
    }

    /// Why the value was not taken.
    pub const fn error(&self) -> Error {
        self.error
    }

    /// The kind of [`error`](Self::error).
    pub const fn kind(&self) -> ErrorKind {
        self.error.kind
    }

    /// The value, untouched.
    pub fn into_inner(self) -> T {
        self.value
    }
}

impl<T> From<Rejected<T>> for Error {
    fn from(rejected: Rejected<T>) -> Self {
        rejected.error
    }
}

impl<T> fmt::Display for Rejected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<T> fmt::Debug for Rejected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<T> core::error::Error for Rejected<T> {}
