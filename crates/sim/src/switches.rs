//! Behaviour that differs between consoles, or on which the sources disagree.

use fastrand::Rng;

/// Each is off under seed 0. The number is its id on the control port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Switch {
    Old3ds = 1,
    WokenArbitrationTimesOut = 2,
    OneThreadOnSystemCore = 3,
    ZeroedThreadBlocks = 4,
    PulseIsLostWithoutWaiters = 5,
    WokenThreadQueuesFirst = 6,
    YieldAdmitsWorseThreads = 7,
    LongSystemCoreCycle = 8,
    WaitingTakesRequest = 9,
    ReadingPastTheEndGivesNothing = 10,
    GapsHoldStaleData = 11,
    CardServesOneRequest = 12,
}

impl Switch {
    const CHOSEN_BY_SEED: [Self; 8] = [
        Self::WokenArbitrationTimesOut,
        Self::OneThreadOnSystemCore,
        Self::ZeroedThreadBlocks,
        Self::PulseIsLostWithoutWaiters,
        Self::YieldAdmitsWorseThreads,
        Self::WaitingTakesRequest,
        Self::ReadingPastTheEndGivesNothing,
        Self::GapsHoldStaleData,
    ];

    /// These change what a correct program observes, so a test has to ask for them.
    const ON_REQUEST: [Self; 4] = [
        Self::Old3ds,
        Self::WokenThreadQueuesFirst,
        Self::LongSystemCoreCycle,
        Self::CardServesOneRequest,
    ];

    pub fn from_id(id: u32) -> Option<Self> {
        let mut all = Self::CHOSEN_BY_SEED.into_iter().chain(Self::ON_REQUEST);
        all.find(|switch| *switch as u32 == id)
    }

    fn bit(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Switches {
    bits: u32,
}

impl Switches {
    pub fn random(rng: &mut Rng) -> Self {
        let mut switches = Self::default();
        for switch in Switch::CHOSEN_BY_SEED {
            switches.set(switch, rng.bool());
        }
        switches
    }

    pub fn is_on(self, switch: Switch) -> bool {
        self.bits & switch.bit() != 0
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        if on {
            self.bits |= switch.bit();
        } else {
            self.bits &= !switch.bit();
        }
    }
}
