//! The page in which the system publishes the time, the battery, Wi-Fi, the slider and the headphones.

use super::System;
use super::clock::Clock;
use super::faults::Fault;
use crate::machine::{Machine, SHARED_PAGE};
use crate::result::stop_run;
use crate::time::Ticks;

const TIME_COUNTER: u32 = 0x00;
const TIME_RECORDS: [u32; 2] = [0x20, 0x40];
const WIFI: u32 = 0x66;
const SLIDER: u32 = 0x80;
const BATTERY: u32 = 0x85;
const HEADPHONES: u32 = 0xC0;

const SECOND: Ticks = Ticks::from_micros(1_000_000);
const HOUR: Ticks = Ticks::from_micros(3_600_000_000);
const MILLIS_FROM_1900_TO_1970: i64 = 2_208_988_800_000;
const DRIFT_MILLIS: u64 = 500;

const ON_THE_INTERNET: u8 = 2;
const WIFI_OFF: u8 = 7;
/// The battery's level is the number of these percentages that it is above.
const LEVELS: [u8; 5] = [0, 5, 10, 30, 60];

/// A change to the console's circumstances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    BatteryPercent(u8),
    Charger(bool),
    Headphones(bool),
    SliderPercent(u8),
    WifiBars(u8),
}

impl Condition {
    pub fn battery(percent: u32) -> Result<Self, String> {
        at_most(100, percent, "the battery's percentage").map(Self::BatteryPercent)
    }

    pub fn slider(percent: u32) -> Result<Self, String> {
        at_most(100, percent, "the slider's percentage").map(Self::SliderPercent)
    }

    pub fn wifi(bars: u32) -> Result<Self, String> {
        at_most(3, bars, "the strength of Wi-Fi").map(Self::WifiBars)
    }
}

fn at_most(limit: u8, number: u32, name: &str) -> Result<u8, String> {
    if number > limit.into() {
        stop_run!("{name} is from 0 to {limit}, not {number}");
    }
    Ok(number as u8)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Conditions {
    pub battery_percent: u8,
    has_charger: bool,
    has_headphones: bool,
    slider_percent: u8,
    wifi_bars: u8,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            battery_percent: 80,
            has_charger: false,
            has_headphones: false,
            slider_percent: 0,
            wifi_bars: 3,
        }
    }
}

impl Conditions {
    pub fn apply(&mut self, condition: Condition) {
        match condition {
            Condition::BatteryPercent(percent) => self.battery_percent = percent,
            Condition::Charger(is_in) => self.has_charger = is_in,
            Condition::Headphones(are_in) => self.has_headphones = are_in,
            Condition::SliderPercent(percent) => self.slider_percent = percent,
            Condition::WifiBars(bars) => self.wifi_bars = bars,
        }
    }

    fn battery_byte(self) -> u8 {
        let level = LEVELS.partition_point(|&percent| percent < self.battery_percent);
        let is_charging = self.has_charger && self.battery_percent < 100;
        u8::from(self.has_charger) | u8::from(is_charging) << 1 | (level as u8) << 2
    }
}

/// When any of it changes, the system publishes a new record of the time.
#[derive(Clone, Copy, PartialEq, Eq)]
struct TimeBasis {
    clock: Clock,
    tick_offset: u64,
    hour: u64,
    drifts: bool,
}

#[derive(Default)]
pub(super) struct SharedPage {
    pub conditions: Conditions,
    /// With whether Wi-Fi was up.
    shown_conditions: Option<(Conditions, bool)>,
    shown_time: Option<TimeBasis>,
    time_counter: u32,
}

impl<M: Machine> System<M> {
    /// Writes whatever has changed.
    pub(crate) fn update_shared_page(&mut self) {
        let world = &mut self.world;
        let basis = TimeBasis {
            clock: world.clock,
            tick_offset: self.tick_offset,
            hour: self.now.0 / HOUR.0,
            drifts: world.faults.has(Fault::ClockDrifts),
        };
        let is_online = world.soc.network.own_address().is_some();
        let current = (world.shared_page.conditions, is_online);
        if world.shared_page.shown_conditions.replace(current) != Some(current) {
            self.publish_conditions(current.0, is_online);
        }
        if self.world.shared_page.shown_time.replace(basis) != Some(basis) {
            self.publish_time(basis);
        }
    }

    fn publish_conditions(&mut self, conditions: Conditions, is_online: bool) {
        // No source says that the bars are cleared when the link goes.
        let state = if is_online { ON_THE_INTERNET } else { WIFI_OFF };
        self.publish(WIFI, &[conditions.wifi_bars, state]);
        let slider = f32::from(conditions.slider_percent) / 100.0;
        self.publish(SLIDER, &slider.to_le_bytes());
        self.publish(BATTERY, &[conditions.battery_byte()]);
        self.publish(HEADPHONES, &[conditions.has_headphones.into()]);
    }

    fn publish_time(&mut self, basis: TimeBasis) {
        let record = [
            (basis.clock.read(self.now) + MILLIS_FROM_1900_TO_1970).cast_unsigned(),
            self.now.0.wrapping_add(basis.tick_offset),
            SECOND.0,
            if basis.drifts { DRIFT_MILLIS } else { 0 },
        ];
        self.world.shared_page.time_counter += 1;
        let counter = self.world.shared_page.time_counter;
        let place = TIME_RECORDS[counter as usize % 2];
        self.publish(place, record.map(u64::to_le_bytes).as_flattened());
        self.publish(TIME_COUNTER, &counter.to_le_bytes());
    }

    fn publish(&mut self, offset: u32, bytes: &[u8]) {
        let address = SHARED_PAGE.address.offset(offset);
        self.machine.write(address, bytes);
    }
}
