//! How long the card takes.

use fastrand::Rng;

use super::file;
use crate::costs::USUAL_SERVICE_DELAY;
use crate::kernel::ipc::SessionId;
use crate::kernel::ipc::message::Message;
use crate::machine::Machine;
use crate::services::{Service, System};
use crate::switches::Switch;
use crate::time::{Ticks, join_words};

// Azahar's figures, which were measured on an Old 3DS.
const OPEN: Ticks = Ticks::from_micros(269);
const TRANSFER_SETUP: Ticks = Ticks::from_micros(525);
const SHORTEST_TRANSFER: Ticks = Ticks::from_micros(632);
const NANOS_PER_BYTE: u64 = 183;

const LONGEST_HICCUP: Ticks = Ticks::from_micros(20_000);
const HICCUP_ODDS: u32 = 16;

#[derive(Clone, Copy)]
pub(super) enum Mode {
    None,
    Measured,
    Random,
}

pub(super) struct Timing {
    pub mode: Mode,
    rng: Rng,
    busy_until: Ticks,
}

impl Timing {
    pub fn new(rng: Rng) -> Self {
        Self {
            mode: Mode::Measured,
            rng,
            busy_until: Ticks(0),
        }
    }

    fn vary(&mut self, measured: Ticks) -> Ticks {
        match self.mode {
            Mode::None => USUAL_SERVICE_DELAY,
            Mode::Measured => measured,
            Mode::Random if self.rng.u32(..HICCUP_ODDS) == 0 => {
                measured + Ticks(self.rng.u64(..=LONGEST_HICCUP.0))
            }
            Mode::Random => Ticks(self.rng.u64(USUAL_SERVICE_DELAY.0..=3 * measured.0)),
        }
    }
}

fn transfer(bytes: u64) -> Ticks {
    SHORTEST_TRANSFER.max(TRANSFER_SETUP + Ticks::from_nanos(bytes * NANOS_PER_BYTE))
}

impl<M: Machine> System<M> {
    /// Only opening and reading were measured. Other work is charged as the nearer of the two.
    pub(in crate::services) fn card_time(
        &mut self,
        service: Service,
        session: SessionId,
        request: &Message,
        extra: Ticks,
    ) -> Ticks {
        let fs = &mut self.world.fs;
        let measured = match (service, request.header(), &request.words[..]) {
            (Service::File, file::READ, &[low, high, size]) => {
                let left = fs.size_of(session).saturating_sub(join_words(low, high));
                transfer(left.min(size.into()))
            }
            (Service::File, file::WRITE, &[_, _, size, _]) => transfer(size.into()),
            (Service::File, file::GET_SIZE, _) => USUAL_SERVICE_DELAY,
            _ => OPEN,
        };
        let work = fs.timing.vary(measured) + extra;
        if !self.switches.is_on(Switch::CardServesOneRequest) {
            return work;
        }
        fs.timing.busy_until = fs.timing.busy_until.max(self.now) + work;
        fs.timing.busy_until - self.now
    }
}
