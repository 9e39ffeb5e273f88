//! The results of `fs:USER`, and the replies that carry them.

use std::io::{self, ErrorKind};

use crate::kernel::ipc::message::Message;
use crate::result::{Refusal, ResultCode};
use crate::services::Answer;

pub const NOT_FOUND: ResultCode = ResultCode(0xC880_4478);
pub const PARENT_NOT_FOUND: ResultCode = ResultCode(0xC880_4471);
pub const BAD_ARCHIVE: ResultCode = ResultCode(0xC880_4465);
/// No source confirms this one. It lies among the "not found" descriptions.
pub const NO_CARD: ResultCode = ResultCode(0xC880_44AB);
pub const TRANSFER_FAILED: ResultCode = ResultCode(0xC960_454B);
/// For what was opened before the card was last put in. 3dbrew has only the description, as the
/// first of those for an invalidated archive.
pub const INVALIDATED: ResultCode = ResultCode(0xC8A0_44DC);
pub const EXISTS: ResultCode = ResultCode(0xC820_44BE);
pub const CARD_FULL: ResultCode = ResultCode(0xC860_44D2);
/// Against the open flags, or against another opener's.
pub const NOT_ALLOWED: ResultCode = ResultCode(0xC920_44E6);
pub const LOCKED: ResultCode = ResultCode(0xC920_44E7);
pub const NOT_EMPTY: ResultCode = ResultCode(0xC920_44F0);
pub const WRONG_KIND: ResultCode = ResultCode(0xC920_44FA);
pub const INVALID_PATH: ResultCode = ResultCode(0xE0E0_46BE);
pub const PATH_TOO_LONG: ResultCode = ResultCode(0xE0E0_46BF);
pub const BEYOND_END: ResultCode = ResultCode(0xE0E0_46C1);
pub const FILE_TOO_LARGE: ResultCode = ResultCode(0xE0E0_46D1);
pub const DENIED: ResultCode = ResultCode(0xD900_4676);

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Code(match error.kind() {
            ErrorKind::NotFound => NOT_FOUND,
            ErrorKind::AlreadyExists => EXISTS,
            ErrorKind::DirectoryNotEmpty => NOT_EMPTY,
            ErrorKind::InvalidFilename => PATH_TOO_LONG,
            ErrorKind::FileTooLarge => FILE_TOO_LARGE,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => CARD_FULL,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => DENIED,
            _ => return Self::Forbidden(format!("the host folder that is the card: {error}")),
        })
    }
}

/// An error reply ends at its result.
pub fn answer(request: &Message, outcome: Result<Message, Refusal>) -> Result<Answer, String> {
    let reply = outcome.or_else(|refusal| Ok::<_, String>(request.reply(refusal.code()?, &[])))?;
    Ok(Answer::at_once(reply.returning_buffers_of(request)))
}
