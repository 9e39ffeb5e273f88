//! The date and the time of day. Like a console's, they are local and have no zone.

use std::time::SystemTime;

use chrono::{DateTime, Local, Utc};
use fastrand::Rng;

use crate::config::Config;
use crate::time::Ticks;

/// In milliseconds since 1970, as every time here is.
pub(super) const START_OF_2000: i64 = 946_684_800_000;
const START_OF_2050: i64 = 2_524_608_000_000;
const NOON_OF_1_JANUARY_2025: i64 = 1_735_732_800_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Clock {
    /// What it read at the moment `set_at`.
    reading: i64,
    set_at: Ticks,
    is_hosts: bool,
    /// Whether a script or a recording set it, so that the host's own time may differ.
    is_fixed: bool,
}

impl Clock {
    pub fn new(config: &Config) -> Self {
        let reading = match config.seed {
            _ if config.follows_host => local_time_of(SystemTime::now()),
            0 => NOON_OF_1_JANUARY_2025,
            seed => Rng::with_seed(seed.rotate_left(16)).i64(START_OF_2000..START_OF_2050),
        };
        Self {
            reading: config.clock.unwrap_or(reading),
            is_fixed: config.clock.is_some(),
            set_at: Ticks(0),
            is_hosts: config.follows_host,
        }
    }

    pub fn read(self, now: Ticks) -> i64 {
        self.reading + millis(now - self.set_at)
    }

    pub fn set(&mut self, reading: i64, now: Ticks) {
        (self.reading, self.set_at) = (reading, now);
    }

    /// Lets `span` pass while the tick stands still.
    pub fn skip(&mut self, span: Ticks) {
        self.reading += millis(span);
    }

    /// The time to give a file of the host that is changed now, unless the host's own is right.
    pub fn file_stamp(self, now: Ticks) -> Option<SystemTime> {
        let reading = DateTime::from_timestamp_millis(self.read(now))?;
        match (self.is_hosts, self.is_fixed) {
            (false, _) => Some(reading.into()),
            (true, false) => None,
            (true, true) => {
                let local = reading.naive_utc().and_local_timezone(Local);
                local.earliest().map(SystemTime::from)
            }
        }
    }

    pub fn read_file_stamp(self, stamp: SystemTime) -> i64 {
        match self.is_hosts {
            true => local_time_of(stamp),
            false => DateTime::<Utc>::from(stamp).timestamp_millis(),
        }
    }
}

fn millis(span: Ticks) -> i64 {
    (span.as_nanos() / 1_000_000) as i64
}

pub(crate) fn local_time_of(moment: SystemTime) -> i64 {
    let local = DateTime::<Local>::from(moment).naive_local();
    local.and_utc().timestamp_millis()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_tests_the_clock_and_the_files_have_the_hosts_local_time() {
        let config = Config {
            follows_host: true,
            ..Config::default()
        };
        let local = || Local::now().naive_local().and_utc().timestamp_millis();
        let (before, clock) = (local(), Clock::new(&config));
        let readings = [
            clock.read(Ticks(0)),
            clock.read_file_stamp(SystemTime::now()),
        ];
        assert!(
            readings
                .iter()
                .all(|time| (before..=local()).contains(time))
        );
        assert_eq!(clock.file_stamp(Ticks(0)), None);
    }
}
