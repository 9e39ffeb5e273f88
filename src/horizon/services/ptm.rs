//! `ptm:sysm`, which manages power.

use super::srv::{IfFull, Manager};
use crate::{Result, commands};

commands! {
    struct ConfigureNew3dsCpu = 0x0818_0040, "cannot set the processor's speed" { flags: u32 };
}

const HIGH_CLOCK: u32 = 1;
const L2_CACHE: u32 = 2;

pub(crate) fn set_fast_cpu(is_fast: bool) -> Result<()> {
    let flags = if is_fast { HIGH_CLOCK | L2_CACHE } else { 0 };
    let session = Manager::connect()?.open("ptm:sysm", IfFull::Fail)?;
    session.blocking_call(ConfigureNew3dsCpu { flags })
}
