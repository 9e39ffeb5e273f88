//! How long supervisor calls and requests to services take.

use std::collections::BTreeMap;

use crate::svc::Svc;
use crate::time::Ticks;

/// What Azahar charges for a request to a service that does no real work.
pub(crate) const USUAL_SERVICE_DELAY: Ticks = Ticks::from_micros(39);

/// What was measured on one console. All else costs what Azahar charges.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    pub(crate) kernel_calls: BTreeMap<u8, Ticks>,
    /// Whole requests, from before the call until after its reply.
    pub(crate) request: Option<Ticks>,
    pub(crate) socket_requests: BTreeMap<u16, Ticks>,
    pub(crate) cycles_per_tick: Option<u64>,
}

impl Costs {
    /// How many of the processor's cycles make a tick.
    pub fn cycles_per_tick(&self) -> u64 {
        self.cycles_per_tick.unwrap_or(1)
    }

    /// What the kernel charges for the supervisor call of this number, if it knows it.
    pub fn call_cost(&self, number: u8) -> Ticks {
        let usual = Svc::from_number(number).map_or(Ticks(0), Svc::usual_cost);
        if number != Svc::SendSyncRequest as u8 {
            return self.kernel_calls.get(&number).copied().unwrap_or(usual);
        }
        // Nothing tells the kernel's part of a request from the service's.
        let requests = self.request.iter().chain(self.socket_requests.values());
        requests.copied().fold(usual, Ticks::min)
    }

    fn delay_of(&self, request: Ticks) -> Ticks {
        request - self.call_cost(Svc::SendSyncRequest as u8)
    }

    /// The service's part of a request that needs no real work.
    pub(crate) fn service_delay(&self) -> Ticks {
        let measured = self.request.map(|request| self.delay_of(request));
        measured.unwrap_or(USUAL_SERVICE_DELAY)
    }

    pub(crate) fn socket_delay(&self, command: u16) -> Ticks {
        let request = self.socket_requests.get(&command);
        request.map_or(self.service_delay(), |&request| self.delay_of(request))
    }
}
