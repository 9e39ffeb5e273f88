//! The page in which the system keeps what changes. Reading it takes no call.

use core::sync::atomic::Ordering::{Acquire, Relaxed};
use core::sync::atomic::{AtomicU32, fence};

use super::clock::{Instant, TICKS_PER_SECOND};
use super::date_time::DateTime;
use super::seam::{pause_devices, pointer_to};

const START: u32 = 0x1FF8_1000;

const TIME_COUNTER: u32 = 0x00;
const TIME_RECORDS: [u32; 2] = [0x20, 0x40];
const WIFI_BARS: u32 = 0x66;
const WIFI_STATE: u32 = 0x67;
const SLIDER: u32 = 0x80;
const BATTERY: u32 = 0x85;
const HEADPHONES: u32 = 0xC0;

const MILLIS_FROM_1900_TO_1970: i64 = 2_208_988_800_000;
const HOUR_MILLIS: i64 = 3_600_000;

/// The aligned word that holds the byte at `offset`.
fn word(offset: u32) -> u32 {
    let _paused = pause_devices();
    // SAFETY: every process has the page mapped, and the word is aligned. A relaxed load is allowed
    // on memory that cannot be written.
    unsafe { AtomicU32::from_ptr(pointer_to(START + (offset & !3))) }.load(Relaxed)
}

fn byte(offset: u32) -> u8 {
    word(offset).to_le_bytes()[offset as usize % 4]
}

pub(crate) fn has_headphones() -> bool {
    byte(HEADPHONES) != 0
}

pub(crate) fn slider() -> f32 {
    f32::from_bits(word(SLIDER))
}

/// Bit 0 is the adapter, bit 1 charging, and bits 2 to 4 the level.
pub(crate) fn battery() -> u8 {
    byte(BATTERY)
}

/// `None` unless the console is connected to an access point or to other consoles.
pub(crate) fn wifi_bars() -> Option<u8> {
    matches!(byte(WIFI_STATE), 2 | 3 | 4 | 6).then(|| byte(WIFI_BARS).min(3))
}

/// The system fills the record that is not in use, and then raises the counter.
fn time_record() -> [i64; 4] {
    loop {
        let counter = word(TIME_COUNTER);
        fence(Acquire);
        let record = [0, 8, 16, 24].map(|field| {
            let offset = TIME_RECORDS[counter as usize % 2] + field;
            i64::from(word(offset + 4)) << 32 | i64::from(word(offset))
        });
        fence(Acquire);
        if word(TIME_COUNTER) == counter {
            return record;
        }
    }
}

pub(crate) fn date_time() -> DateTime {
    let [since_1900, tick, rate, drift] = time_record();
    // An emulator may leave it out.
    let rate = if rate > 0 {
        rate
    } else {
        TICKS_PER_SECOND as i64
    };
    let ticks = Instant::now().ticks().cast_signed().wrapping_sub(tick);
    let elapsed = ticks.saturating_mul(1000) / rate;
    // What the clock was off by fades over an hour, so that a new record makes no jump.
    let correction =
        drift.saturating_mul(HOUR_MILLIS - elapsed.clamp(0, HOUR_MILLIS)) / HOUR_MILLIS;
    let millis = since_1900
        .saturating_add(elapsed)
        .saturating_add(correction);
    DateTime::from_timestamp_millis(millis.saturating_sub(MILLIS_FROM_1900_TO_1970))
}
