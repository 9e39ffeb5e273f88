//! What the service's results mean.

use super::commands::Reply;
use crate::horizon::ResultCode;
use crate::horizon::exit_limit::note_card_reply;
use crate::horizon::ipc::{Client, Command};
use crate::{Error, ErrorKind, Result};

const MODULE: u8 = 17;
const BEYOND_END: u16 = 705;

const NO_CARD: (ErrorKind, &str) = (ErrorKind::NoCard, "the SD card is out, or was pulled");
pub(super) const CARD_FULL: (ErrorKind, &str) = (ErrorKind::StorageFull, "the SD card is full");

/// Sends `command`, and gives its failure a kind and a message that name the cause.
#[inline(never)]
pub(super) fn call<C: Command<Reply = Reply<T>>, T>(session: &Client, command: C) -> Result<T> {
    judge(session.blocking_call(command))
}

/// Commands with the same type of reply share it.
#[inline(never)]
fn judge<T>(reply: Result<Reply<T>>) -> Result<T> {
    note_card_reply();
    let (code, value) = reply.map_err(explain)?;
    check_success(code)?;
    Ok(value)
}

/// libctru knows "exists" and "full" at a level that does not count as a failure.
fn check_success(code: ResultCode) -> Result<()> {
    match cause(code) {
        Some(cause @ (ErrorKind::AlreadyExists | ErrorKind::StorageFull, _)) => {
            Err(caused_by(code, cause))
        }
        _ => Ok(()),
    }
}

fn explain(error: Error) -> Error {
    let explained = |code| Some(caused_by(code, cause(code)?));
    error.code().and_then(explained).unwrap_or(error)
}

pub(super) fn no_card(error: Error) -> Error {
    error.code().map_or(error, |code| caused_by(code, NO_CARD))
}

pub(super) fn is_beyond_end(error: &Error) -> bool {
    let is_it = |code: ResultCode| (code.module(), code.description()) == (MODULE, BEYOND_END);
    error.code().is_some_and(is_it)
}

fn caused_by(code: ResultCode, (kind, message): (ErrorKind, &'static str)) -> Error {
    Error::from_service(code, kind, message)
}

fn cause(code: ResultCode) -> Option<(ErrorKind, &'static str)> {
    use ErrorKind::*;
    if code.module() != MODULE {
        return None;
    }
    Some(match code.description() {
        // The archive or its medium is gone, or the archive is no longer valid. No source gives
        // the exact code for an SD card.
        101 | 130..=179 | 220..=229 => NO_CARD,
        113 => (NotFound, "a folder on the path does not exist"),
        100..=129 => (NotFound, "there is no such file or folder"),
        180..=199 => (AlreadyExists, "a file or folder of that name exists"),
        200..=219 => CARD_FULL,
        230 | 231 => (InUse, "the file is open elsewhere, or is locked"),
        240 => (DirectoryNotEmpty, "the folder is not empty"),
        // Also for a file where a folder is needed, which only the caller can tell.
        250 => (IsADirectory, "that is a folder, not a file"),
        331 | 332 => (Other, "a transfer to or from the SD card failed"),
        232..=339 | 630..=660 => (PermissionDenied, "the SD card does not allow that"),
        702 => (InvalidFilename, "the SD card does not accept the path"),
        703 => (InvalidFilename, "the path is too long for the SD card"),
        721 => (FileTooLarge, "the file would be too large for the SD card"),
        _ => (
            code.kind(),
            "the SD card failed, for a reason that is not known",
        ),
    })
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
mod tests {
    use super::*;

    fn kind_of(bits: u32) -> ErrorKind {
        explain(Error::from_code(ResultCode::from_bits(bits), "")).kind()
    }

    #[test]
    fn a_fault_on_the_bus_is_not_a_refusal() {
        assert_eq!(kind_of(0xC960_454B), ErrorKind::Other);
        assert_eq!(kind_of(0xC960_454C), ErrorKind::Other);
    }

    #[test]
    fn every_description_of_denied_access_is_a_refusal() {
        for bits in 0xD900_4676..=0xD900_4694 {
            assert_eq!(kind_of(bits), ErrorKind::PermissionDenied, "{bits:#X}");
        }
    }
}
