//! Keeping virtual time to the wall clock, while the host's sockets are in use.

use std::thread;
use std::time::{Duration, Instant};

use super::Network;
use crate::time::Ticks;

/// How far virtual time may run ahead. The host cannot wait for less.
const LARGEST_LEAD: Ticks = Ticks::from_micros(1000);
/// Time lost to a slow host beyond this is not made up, or later sleeps would all end early.
const LARGEST_LAG: Ticks = Ticks::from_micros(10_000);

#[derive(Default)]
pub(super) struct WallClock {
    /// One moment, on both clocks.
    anchor: Option<(Instant, Ticks)>,
    last_look: Ticks,
}

impl WallClock {
    /// What virtual time should be, in a run that is about to reach `next`.
    fn reading(&mut self, now: Ticks, next: Ticks) -> Ticks {
        let (instant, ticks) = *self.anchor.get_or_insert_with(|| (Instant::now(), now));
        let reading = ticks + Ticks::from_nanos(instant.elapsed().as_nanos() as u64);
        if reading <= next + LARGEST_LAG {
            return reading;
        }
        self.anchor = Some((Instant::now(), next));
        next
    }
}

impl Network {
    /// When a program that never waits must be interrupted for a look at the host.
    pub fn next_look_at_host(&self) -> Option<Ticks> {
        let next = self.bridge.clock.last_look + LARGEST_LEAD;
        self.bridge.has_sockets().then_some(next)
    }

    pub fn note_look_at_host(&mut self, moment: Ticks) {
        self.bridge.clock.last_look = moment;
    }

    /// Waits for `limit` or until the host has news, and tells which, for a run that keeps its own pace.
    pub fn pause_for_host(&mut self, limit: Duration) -> bool {
        if !self.bridge.has_sockets() {
            thread::sleep(limit);
            return false;
        }
        // The host's poll would round up to a millisecond.
        let has_news = (self.bridge).wait(Some(Duration::from_millis(limit.as_millis() as u64)));
        if has_news {
            self.exchange_with_host();
        }
        has_news
    }

    /// Waits until the wall clock reaches `alarm` or the host has news, and gives that moment.
    pub fn wait_for_host(&mut self, now: Ticks, alarm: Ticks) -> Ticks {
        if !self.bridge.has_sockets() {
            self.bridge.clock.anchor = None;
            return alarm;
        }
        let alarm = alarm.max(now);
        let moment = loop {
            let lead = alarm - self.bridge.clock.reading(now, alarm);
            let milliseconds = lead.0 / LARGEST_LEAD.0;
            let limit = (alarm != Ticks::NEVER).then(|| Duration::from_millis(milliseconds));
            if self.bridge.wait(limit) {
                self.exchange_with_host();
                break self.bridge.clock.reading(now, alarm).clamp(now, alarm);
            }
            if milliseconds == 0 {
                break alarm;
            }
        };
        self.bridge.clock.last_look = moment;
        moment
    }
}
