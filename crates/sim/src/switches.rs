//! Behaviour that differs between consoles, or on which the sources disagree.

use fastrand::Rng;

/// The number is its id on the control port.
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
    NoLoopback = 13,
    PollWaitsOutItsTimeout = 14,
    NoErrorBits = 15,
    StaleErrorOption = 16,
    PartialWrites = 17,
    AcceptedSocketsBlock = 18,
    UnboundSocketCannotSend = 19,
    FailedSocketIsNeverReady = 20,
    TickStopsInSleep = 21,
    WifiSurvivesSleep = 22,
    FirstGspClient = 23,
    NoHomeMenu = 24,
    VblankNeedsNoRight = 25,
    ClosingDiscardsUnsent = 26,
    EndedSocketKeepsItsPeer = 27,
    EarlyConnectFails = 28,
    PosesAsCitra = 29,
    PosesAsPanda = 30,
}

impl Switch {
    const CHOSEN_BY_SEED: [Self; 16] = [
        Self::WokenArbitrationTimesOut,
        Self::OneThreadOnSystemCore,
        Self::ZeroedThreadBlocks,
        Self::PulseIsLostWithoutWaiters,
        Self::YieldAdmitsWorseThreads,
        Self::WaitingTakesRequest,
        Self::ReadingPastTheEndGivesNothing,
        Self::GapsHoldStaleData,
        Self::NoErrorBits,
        Self::StaleErrorOption,
        Self::PartialWrites,
        Self::AcceptedSocketsBlock,
        Self::UnboundSocketCannotSend,
        Self::VblankNeedsNoRight,
        Self::ClosingDiscardsUnsent,
        Self::EarlyConnectFails,
    ];

    /// On under seed 0, since off would be kinder than a console is, or may be.
    const USUALLY_ON: [Self; 6] = [
        Self::NoErrorBits,
        Self::StaleErrorOption,
        Self::AcceptedSocketsBlock,
        Self::UnboundSocketCannotSend,
        Self::ClosingDiscardsUnsent,
        Self::EarlyConnectFails,
    ];

    /// These change what a correct program observes, so a test has to ask for them.
    const ON_REQUEST: [Self; 14] = [
        Self::Old3ds,
        Self::WokenThreadQueuesFirst,
        Self::LongSystemCoreCycle,
        Self::CardServesOneRequest,
        Self::NoLoopback,
        Self::PollWaitsOutItsTimeout,
        Self::FailedSocketIsNeverReady,
        Self::TickStopsInSleep,
        Self::WifiSurvivesSleep,
        Self::FirstGspClient,
        Self::NoHomeMenu,
        Self::EndedSocketKeepsItsPeer,
        Self::PosesAsCitra,
        Self::PosesAsPanda,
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
    pub fn usual() -> Self {
        let bits = Switch::USUALLY_ON.into_iter().map(Switch::bit).sum();
        Self { bits }
    }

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
