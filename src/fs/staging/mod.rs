//! Replacing a file so that it has its old contents or its new ones, whenever the power fails.
//!
//! The card can rename in one step, but not onto a file. So a replacement goes like this:
//!
//! 1. The new contents are *staged*: written to `/.leveret-NUMBER.new`, and flushed.
//! 2. The target's path is written to the *journal* `/.leveret-NUMBER.journal`, and flushed.
//! 3. The target is removed, the staged file is renamed to it, and the journal is removed.
//!
//! [`settle`] ends this from any point, by one rule: a staged file whose journal names a missing
//! target is renamed to it, and any other is removed. [`recovery`] does so for all that it finds in
//! the root, before the card is used. Every call here blocks.

mod journal;
mod number;
pub(super) mod recovery;

pub(super) use number::is_reserved;
use number::{Claim, Number};

use super::card::{self, EXISTS, Found, IS_A_FOLDER};
use super::card_file::CardFile;
use super::connection::Connection;
use super::path::Path;
use crate::horizon::services::fs::{Access, Card};
use crate::{Error, ErrorKind, Result};

const GONE: Error = Error::new(
    ErrorKind::NoCard,
    "the SD card was changed while the file was being written",
);

/// The new contents of a file, while they are being written.
pub(super) struct StagedFile {
    pub(super) file: CardFile,
    claim: Claim,
}

impl StagedFile {
    pub(super) fn create(card: Card<'_>, target: &Path) -> Result<Self> {
        // What would make it fail at the end is found before anything is written.
        holds_file(card, target)?;
        let claim = loop {
            let claim = Claim::new();
            match card.create_file(&claim.number().staged()) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                outcome => break outcome.map(|()| claim)?,
            }
        };
        match card.open_file(&claim.number().staged(), Access::WRITE) {
            Ok(session) => Ok(Self {
                file: CardFile::new(session, Access::WRITE),
                claim,
            }),
            Err(error) => {
                give_up(claim, |number| settle(card, number));
                Err(error)
            }
        }
    }

    pub(super) fn commit(self, connection: &mut Connection, target: &Path) -> Result<()> {
        let Self { file, claim } = self;
        let swap = |card: Card<'_>| swap(card, claim.number(), target);
        let outcome = file.close().and_then(|()| connection.with_card(swap));
        give_up(claim, |number| {
            connection.with_card(|card| match outcome {
                Ok(()) => journal::remove(card, number),
                Err(_) => settle(card, number),
            })
        });
        outcome
    }

    pub(super) fn discard(self, connection: &mut Connection) {
        // What it holds is not wanted, so a failure loses nothing.
        let _ = self.file.close();
        give_up(self.claim, |number| {
            connection.with_card(|card| settle(card, number))
        });
    }
}

/// What `clean_up` fails to do is left to the next recovery.
fn give_up(claim: Claim, clean_up: impl FnOnce(Number) -> Result<()>) {
    let outcome = clean_up(claim.number());
    drop(claim);
    if outcome.is_err() {
        recovery::request();
    }
}

/// Whether there is a file to replace. Fails if no file can be put there.
fn holds_file(card: Card<'_>, target: &Path) -> Result<bool> {
    match card::find(card, target.units())? {
        Some(Found::File(size)) => size.map(|_| true),
        Some(Found::Folder) => Err(IS_A_FOLDER),
        None => card::require_parent(card, target).map(|()| false),
    }
}

fn swap(card: Card<'_>, number: Number, target: &Path) -> Result<()> {
    let staged = number.staged();
    if holds_file(card, target)? {
        // The old contents go only once the new ones have been seen on this very card.
        card::find(card, &staged)?.ok_or(GONE).map(drop)?;
        journal::write(card, number, target)?;
        card.delete_file(target.units())?;
    }
    card.rename_file(&staged, target.units())
}

/// Renames `from` to a name that the card may take for the same, by way of a third.
///
/// If that is interrupted, it gets its old name back.
pub(super) fn respell(card: Card<'_>, from: &Path, to: &Path) -> Result<()> {
    let source = card::look_at(card, from.units())?;
    let claim = Claim::new();
    let (number, staged) = (claim.number(), claim.number().staged());
    let outcome = journal::write(card, number, from)
        .and_then(|()| source.rename(card, from.units(), &staged))
        .and_then(|()| match card::find(card, to.units())? {
            Some(_) => Err(EXISTS),
            None => source.rename(card, &staged, to.units()),
        });
    give_up(claim, |number| settle(card, number));
    outcome
}

/// Finishes or undoes what was begun under `number`, and leaves nothing of it.
#[inline(never)]
fn settle(card: Card<'_>, number: Number) -> Result<()> {
    let staged = number.staged();
    if let Some(found) = card::find(card, &staged)? {
        let mut target = Path::new();
        if journal::read(card, number, &mut target)? && card::find(card, target.units())?.is_none()
        {
            // This is the only copy, so it is kept even if its folder has gone since.
            card::create_parents(card, &target)?;
            found.rename(card, &staged, target.units())?;
        } else {
            card.delete_file(&staged)?;
        }
    }
    journal::remove(card, number)
}
