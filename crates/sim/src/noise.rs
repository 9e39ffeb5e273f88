//! Seeded disturbances that vary the order in which things happen. They only ever delay.

use fastrand::Rng;

use crate::time::Ticks;

const LONGEST_STALL: Ticks = Ticks::from_micros(200);
const LONGEST_JITTER: Ticks = Ticks::from_micros(20);
/// Over time, stalls take at most one tick in this many.
const STALL_SHARE: u64 = 12;
/// How far back unused allowance reaches, which bounds a cluster of stalls.
const STALL_MEMORY: Ticks = Ticks::from_micros(2000);

const LONGEST_TURN: Ticks = Ticks(8192);
const LONGEST_FINE_TURN: u64 = 6;
const LONGEST_FINE_BURST: u32 = 160;

/// One chance in this many.
#[derive(Clone, Copy)]
struct Odds(u32);

const STALL_AT_CALL: Odds = Odds(24);
const STALL_AFTER_TURN: Odds = Odds(4);
const STALL_AFTER_FINE_TURN: Odds = Odds(64);
const BURST_AFTER_WAKE: Odds = Odds(4);
const BURST_AT_TURN: Odds = Odds(512);

/// Where a thread stands when the system may take its core.
#[derive(Clone, Copy)]
pub(crate) enum StallPoint {
    AtCall,
    BetweenInstructions,
}

/// Keeps one core's stalls within their share.
#[derive(Clone, Copy, Default)]
pub(crate) struct StallAllowance {
    paid_off_at: Ticks,
}

pub(crate) struct Noise {
    pub enabled: bool,
    rng: Rng,
    fine_turns_left: u32,
}

impl Noise {
    pub fn new(enabled: bool, rng: Rng) -> Self {
        Self {
            enabled,
            rng,
            fine_turns_left: 0,
        }
    }

    /// How long the system takes the core for, if it does so now.
    pub fn stall(
        &mut self,
        point: StallPoint,
        now: Ticks,
        allowance: &mut StallAllowance,
    ) -> Option<Ticks> {
        let odds = match point {
            StallPoint::AtCall => STALL_AT_CALL,
            StallPoint::BetweenInstructions if self.fine_turns_left > 0 => STALL_AFTER_FINE_TURN,
            StallPoint::BetweenInstructions => STALL_AFTER_TURN,
        };
        // Shifted, so that a run begins with a full allowance.
        let horizon = now + STALL_MEMORY;
        if allowance.paid_off_at > horizon || !self.happens(odds) {
            return None;
        }
        let length = self.any_magnitude(LONGEST_STALL);
        allowance.paid_off_at = allowance.paid_off_at.max(now) + Ticks(length.0 * STALL_SHARE);
        Some(length)
    }

    /// How late a deadline is noticed.
    pub fn jitter(&mut self) -> Ticks {
        if !self.enabled {
            return Ticks(0);
        }
        self.any_magnitude(LONGEST_JITTER)
    }

    /// Races follow wakes, so that is where fine interleaving is worth its cost.
    pub fn thread_woke(&mut self) {
        self.maybe_start_burst(BURST_AFTER_WAKE);
    }

    /// The longest that the next thread may run before the scheduler looks again.
    pub fn turn_length(&mut self) -> Ticks {
        if !self.enabled {
            return Ticks::NEVER;
        }
        if self.fine_turns_left > 0 {
            self.fine_turns_left -= 1;
            return Ticks(self.rng.u64(1..=LONGEST_FINE_TURN));
        }
        self.maybe_start_burst(BURST_AT_TURN);
        self.any_magnitude(LONGEST_TURN)
    }

    /// Whether the later of two cores with equal clocks goes first.
    pub fn reverses_tie(&mut self) -> bool {
        self.happens(Odds(2))
    }

    fn maybe_start_burst(&mut self, odds: Odds) {
        if self.happens(odds) {
            self.fine_turns_left = self.rng.u32(1..=LONGEST_FINE_BURST);
        }
    }

    fn happens(&mut self, odds: Odds) -> bool {
        self.enabled && self.rng.u32(..odds.0) == 0
    }

    /// At least 1, with tens about as likely as thousands.
    fn any_magnitude(&mut self, most: Ticks) -> Ticks {
        let halvings = self.rng.u32(..most.0.ilog2() - 3);
        Ticks(self.rng.u64(1..=most.0 >> halvings))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stalls_are_short_and_keep_to_their_share() {
        let mut noise = Noise::new(true, Rng::with_seed(1));
        let mut allowance = StallAllowance::default();
        let (mut now, mut stalled, mut longest) = (Ticks(0), Ticks(0), Ticks(0));
        while now < Ticks::from_micros(500_000) {
            let stall = noise.stall(StallPoint::BetweenInstructions, now, &mut allowance);
            let stall = stall.unwrap_or_default();
            longest = longest.max(stall);
            stalled += stall;
            now += stall + Ticks(100);
        }
        assert!(longest > Ticks::from_micros(150) && longest <= Ticks::from_micros(200));
        assert!(stalled.0 < now.0 / 10, "{stalled:?} of {now:?}");
    }
}
