//! The lid, and the negotiation that puts the console to sleep.

use super::protocol::Signal;
use crate::result::stop_run;
use crate::time::Ticks;

/// From the program's last word until the processor stops.
const DOZE: Ticks = Ticks::from_micros(5000);

const REFUSE: u32 = 0;
const ACCEPT: u32 = 1;
const LATER: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Wakefulness {
    #[default]
    Awake,
    Asked,
    Told,
    Dozing {
        until: Ticks,
    },
    Asleep {
        until: Ticks,
    },
}

/// Each method gives the signal that the program is to get, if any.
#[derive(Default)]
pub(crate) struct Sleep {
    pub state: Wakefulness,
    pub is_lid_shut: bool,
    pub(super) wants_to_ask: bool,
    // A reply may cross the signal that makes it needless, so these outlast the states.
    has_read_query: bool,
    has_read_beginning: bool,
    pub sleeps: u32,
    pub refusals: u32,
}

impl Sleep {
    pub(super) fn move_lid(&mut self, is_shut: bool) -> Option<Signal> {
        (self.is_lid_shut, self.wants_to_ask) = (is_shut, is_shut);
        match std::mem::take(&mut self.state) {
            Wakefulness::Awake => None,
            Wakefulness::Asked => Some(Signal::SleepCancelled),
            _ => Some(Signal::Awake),
        }
    }

    pub(super) fn allow(&mut self) {
        self.wants_to_ask = self.is_lid_shut && self.state == Wakefulness::Awake;
    }

    pub(super) fn ask_if_wanted(&mut self) -> Option<Signal> {
        std::mem::take(&mut self.wants_to_ask).then(|| {
            self.state = Wakefulness::Asked;
            Signal::SleepQuery
        })
    }

    pub(super) fn note_read(&mut self, signal: Signal) {
        self.has_read_query |= signal == Signal::SleepQuery;
        self.has_read_beginning |= signal == Signal::SleepBegins;
    }

    pub(super) fn reply_to_query(&mut self, answer: u32) -> Result<Option<Signal>, String> {
        let is_asked = self.state == Wakefulness::Asked;
        match answer {
            ACCEPT | LATER if !self.has_read_query => {
                stop_run!("ReplySleepQuery gave {answer}, and the program has read no query")
            }
            ACCEPT => self.has_read_query = false,
            REFUSE | LATER => {}
            _ => stop_run!("the answer to a sleep query must be 0, 1 or 2, not {answer}"),
        }
        if is_asked && answer == ACCEPT {
            self.state = Wakefulness::Told;
            return Ok(Some(Signal::SleepBegins));
        }
        if is_asked && answer == REFUSE {
            self.state = Wakefulness::Awake;
            self.refusals += 1;
        }
        Ok(None)
    }

    pub(super) fn complete(&mut self, now: Ticks) -> Result<(), String> {
        if !std::mem::take(&mut self.has_read_beginning) {
            stop_run!("ReplySleepNotificationComplete came before the program read signal 5");
        }
        if self.state == Wakefulness::Told {
            self.state = Wakefulness::Dozing { until: now + DOZE };
        }
        Ok(())
    }
}
