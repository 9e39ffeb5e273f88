//! `mcu::HWC`, which reaches the microcontroller that measures the battery.

use super::srv::{IfFull, Manager};
use crate::{Result, commands};

commands! {
    struct GetBatteryLevel = 0x0005_0000, "cannot read the battery's percentage" {} -> u8;
}

/// The whole system shares one session, so it is closed at once.
pub(crate) fn battery_percent() -> Result<u8> {
    let session = Manager::connect()?.open("mcu::HWC", IfFull::Fail)?;
    session.blocking_call(GetBatteryLevel {})
}
