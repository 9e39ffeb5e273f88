//! A reading of the console's clock, and the calendar.

use core::fmt;
use core::time::Duration;

const DAY_MILLIS: u64 = 86_400_000;
/// The last millisecond of the year 9999.
const LATEST: i64 = 253_402_300_799_999;

/// A date and a time of day, from 1970 to 9999.
///
/// It is local time, as the user set it. The console knows no time zone, so UTC is not known. It
/// prints as `2025-01-31 18:05:09`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DateTime {
    millis: u64,
}

/// A day of the week. As a number, Monday is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Weekday {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
}

impl DateTime {
    /// So many milliseconds after the start of 1970. A time outside the range becomes its nearer end.
    pub const fn from_timestamp_millis(millis: i64) -> Self {
        let millis = match millis {
            ..0 => 0,
            LATEST.. => LATEST,
            _ => millis,
        };
        Self {
            millis: millis as u64,
        }
    }

    /// The milliseconds since the start of 1970, in local time.
    pub const fn timestamp_millis(self) -> i64 {
        self.millis as i64
    }

    /// The seconds since the start of 1970, in local time. It is Unix time only if the console is
    /// set to UTC.
    pub const fn timestamp(self) -> i64 {
        (self.millis / 1000) as i64
    }

    /// The time since `earlier`, or `None` if that is later. The user may have set the clock back.
    pub fn checked_duration_since(self, earlier: Self) -> Option<Duration> {
        let millis = self.millis.checked_sub(earlier.millis);
        millis.map(Duration::from_millis)
    }

    /// Such as 2025.
    pub const fn year(self) -> u16 {
        self.date().0
    }

    /// From 1 to 12.
    pub const fn month(self) -> u8 {
        self.date().1
    }

    /// The day of the month, from 1.
    pub const fn day(self) -> u8 {
        self.date().2
    }

    /// The day of the week.
    pub const fn weekday(self) -> Weekday {
        use Weekday::*;
        let from_1970 = [
            Thursday, Friday, Saturday, Sunday, Monday, Tuesday, Wednesday,
        ];
        from_1970[self.days() as usize % 7]
    }

    /// From 0 to 23.
    pub const fn hour(self) -> u8 {
        (self.millis_of_day() / 3_600_000) as u8
    }

    /// From 0 to 59.
    pub const fn minute(self) -> u8 {
        (self.millis_of_day() / 60_000 % 60) as u8
    }

    /// From 0 to 59.
    pub const fn second(self) -> u8 {
        (self.millis_of_day() / 1000 % 60) as u8
    }

    /// From 0 to 999.
    pub const fn millisecond(self) -> u16 {
        (self.millis_of_day() % 1000) as u16
    }

    const fn days(self) -> u32 {
        (self.millis / DAY_MILLIS) as u32
    }

    const fn millis_of_day(self) -> u32 {
        (self.millis % DAY_MILLIS) as u32
    }

    /// It counts years from March, so that each leap day ends its year and its century.
    const fn date(self) -> (u16, u8, u8) {
        const DAYS_FROM_MARCH_OF_YEAR_0: u32 = 719_468;
        const DAYS_IN_400_YEARS: u32 = 146_097;
        const DAYS_IN_4_YEARS: u32 = 1461;
        const DAYS_IN_5_MONTHS: u32 = 153;

        let quarters = 4 * (self.days() + DAYS_FROM_MARCH_OF_YEAR_0) + 3;
        let century = quarters / DAYS_IN_400_YEARS;
        let quarters = quarters % DAYS_IN_400_YEARS / 4 * 4 + 3;
        let year = (100 * century + quarters / DAYS_IN_4_YEARS) as u16;
        let fifths = 5 * (quarters % DAYS_IN_4_YEARS / 4) + 2;
        let day = (fifths % DAYS_IN_5_MONTHS / 5 + 1) as u8;
        match (fifths / DAYS_IN_5_MONTHS + 3) as u8 {
            month @ ..=12 => (year, month, day),
            month => (year + 1, month - 12, day),
        }
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month, day) = self.date();
        let (hour, minute, second) = (self.hour(), self.minute(), self.second());
        write!(
            f,
            "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"
        )
    }
}

impl fmt::Debug for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}.{:03}", self.millisecond())
    }
}

#[cfg(feature = "chrono")]
impl From<DateTime> for chrono::NaiveDateTime {
    fn from(time: DateTime) -> Self {
        let converted = chrono::DateTime::from_timestamp_millis(time.timestamp_millis());
        converted.expect("chrono's range is wider").naive_utc()
    }
}

/// A time outside the range becomes its nearer end.
#[cfg(feature = "chrono")]
impl From<chrono::NaiveDateTime> for DateTime {
    fn from(time: chrono::NaiveDateTime) -> Self {
        Self::from_timestamp_millis(time.and_utc().timestamp_millis())
    }
}
