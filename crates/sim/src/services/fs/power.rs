//! The power cut and the failed transfer, which a test can have strike at any request.

use super::codes::{self, NO_CARD, TRANSFER_FAILED};
use super::{file, user};
use crate::machine::Machine;
use crate::services::{Answer, Request, Service, System};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Power {
    On,
    /// So many more requests are served.
    CutAfter(u32),
    /// The request that the cut strikes is taking effect. Its client will be told that it failed.
    Failing,
    Cut,
}

impl<M: Machine> System<M> {
    /// Serves `fs:USER`, a file or a directory.
    pub(in crate::services) fn serve_card(
        &mut self,
        service: Service,
        request: &Request,
    ) -> Result<Answer, String> {
        let card = &mut self.world.fs.card;
        card.stamp = self.world.clock.file_stamp(self.now);
        let changes_card = match service {
            Service::FileSystem => user::CHANGES.contains(&request.message.header()),
            Service::File => file::CHANGES.contains(&request.message.header()),
            _ => false,
        };
        let closes_file = service == Service::File && request.message.header() == file::CLOSE;
        // A file closes even with no card.
        if let Some(left) = card.requests_until_failure.filter(|_| !closes_file) {
            card.requests_until_failure = left.checked_sub(1);
            if left == 0 {
                return codes::answer(request.message, Err(TRANSFER_FAILED.into()));
            }
        }
        let power = card.power;
        match power {
            Power::CutAfter(0) if changes_card && card.tosses_heads() => {
                card.power = Power::Failing;
            }
            Power::CutAfter(0) => card.cut_power()?,
            Power::CutAfter(left) => card.power = Power::CutAfter(left - 1),
            Power::On | Power::Failing | Power::Cut => {}
        }
        let answer = match service {
            Service::FileSystem => self.serve_file_system(request),
            Service::File => self.serve_file(request),
            _ => self.serve_directory(request),
        }?;
        let card = &mut self.world.fs.card;
        if card.power != Power::Failing {
            return Ok(answer);
        }
        card.cut_power()?;
        codes::answer(request.message, Err(NO_CARD.into()))
    }
}
