//! Ways in which a test can have a device go wrong.

use std::collections::BTreeSet;

use crate::result::stop_run;

/// The number is its id on the control port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    DspNeedsFirmware = 1,
    DspRefusesFirmware = 2,
    DspHangs = 3,
    DspReportsLate = 4,
    DspStartsVoicesLate = 5,
    KeyboardIsMissing = 6,
    KeyboardOverruns = 7,
    RandomFails = 8,
    BatteryGaugeIsBusy = 9,
    SettingsFail = 10,
    SettingsAreUnknown = 11,
    SpeedIsRefused = 12,
    ClockDrifts = 13,
    ExtraControlsAreBusy = 14,
    FontIsMissing = 15,
    FontIsLoading = 16,
    FontIsDamaged = 17,
    FilesHaveNoTimes = 18,
}

impl Fault {
    const ALL: [Self; 18] = [
        Self::DspNeedsFirmware,
        Self::DspRefusesFirmware,
        Self::DspHangs,
        Self::DspReportsLate,
        Self::DspStartsVoicesLate,
        Self::KeyboardIsMissing,
        Self::KeyboardOverruns,
        Self::RandomFails,
        Self::BatteryGaugeIsBusy,
        Self::SettingsFail,
        Self::SettingsAreUnknown,
        Self::SpeedIsRefused,
        Self::ClockDrifts,
        Self::ExtraControlsAreBusy,
        Self::FontIsMissing,
        Self::FontIsLoading,
        Self::FontIsDamaged,
        Self::FilesHaveNoTimes,
    ];
}

#[derive(Default)]
pub(super) struct Faults(BTreeSet<Fault>);

impl Faults {
    pub fn has(&self, fault: Fault) -> bool {
        self.0.contains(&fault)
    }

    pub fn set(&mut self, id: u32, is_on: bool) -> Result<(), String> {
        let Some(fault) = Fault::ALL.into_iter().find(|fault| *fault as u32 == id) else {
            stop_run!("there is no fault {id}");
        };
        match is_on {
            true => self.0.insert(fault),
            false => self.0.remove(&fault),
        };
        Ok(())
    }
}
