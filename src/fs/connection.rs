//! One thread's session with the file service. It opens on first use.

use super::staging::recovery;
use crate::horizon::services::fs::{ArchiveHandle, Card, FileService};
use crate::{ErrorKind, Result};

#[derive(Default)]
pub(super) struct Connection {
    service: Option<FileService>,
    card: Option<ArchiveHandle>,
}

impl Connection {
    pub(super) fn service(&mut self) -> Result<&FileService> {
        connected(&mut self.service)
    }

    /// Calls `work` with the card, on which every save that was interrupted has been settled.
    pub(super) fn with_card<T>(
        &mut self,
        mut work: impl FnMut(Card<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_card_as_it_is(|card| {
            recovery::run_if_requested(card)?;
            work(card)
        })
    }

    /// Calls `work` with the card. If that has been pulled since the last call, it looks for a
    /// new one and calls `work` again.
    pub(super) fn with_card_as_it_is<T>(
        &mut self,
        mut work: impl FnMut(Card<'_>) -> Result<T>,
    ) -> Result<T> {
        loop {
            let may_be_stale = self.card.is_some();
            let outcome = work(self.card()?);
            if !matches!(&outcome, Err(error) if error.kind() == ErrorKind::NoCard) {
                return outcome;
            }
            self.close_card();
            if !may_be_stale {
                return outcome;
            }
        }
    }

    #[inline(never)]
    fn card(&mut self) -> Result<Card<'_>> {
        let service = connected(&mut self.service)?;
        let handle = match &mut self.card {
            Some(handle) => handle,
            none => {
                let handle = none.insert(service.open_card()?);
                recovery::request();
                handle
            }
        };
        Ok(service.card(handle))
    }

    #[inline(never)]
    fn close_card(&mut self) {
        if let (Some(service), Some(handle)) = (&self.service, self.card.take()) {
            service.close_card(handle);
        }
    }

    pub(super) fn close(mut self) {
        self.close_card();
    }
}

#[inline(never)]
fn connected(service: &mut Option<FileService>) -> Result<&FileService> {
    match service {
        Some(service) => Ok(service),
        none => Ok(none.insert(FileService::connect()?)),
    }
}
