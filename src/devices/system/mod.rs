//! The console itself: its clock, random bytes, battery, settings and speed.
//!
//! ```
//! use leveret::{println, system};
//!
//! # leveret::test::run(|| -> leveret::Result<()> {
//! println!("it is {}, on a {}", system::now(), system::model()?);
//! let seed = u64::from_le_bytes(system::random()?);
//! # Ok(()) });
//! ```
//!
//! Any task or thread may call these, with or without an executor. Those that return no `Result`
//! only read memory that the system keeps up to date. The others block for a few short requests,
//! and keep no session open. Only [`set_fast_cpu`] needs the [life cycle](crate::app).

pub(crate) mod random;
mod settings;
mod speed;

#[cfg(feature = "rand_core")]
pub use random::SystemRng;
pub use random::{fill_random, random};
pub use settings::{ConsoleModel, Language, Region, language, model, region};
pub use speed::set_fast_cpu;

pub use crate::horizon::date_time::{DateTime, Weekday};
use crate::horizon::services::mcu;
use crate::horizon::{Platform, shared_page};
use crate::{Error, ErrorKind, Result};

/// The date and the time that the user has set. It takes one kernel call.
///
/// It can jump either way, so measure time with [`Instant`](crate::time::Instant).
pub fn now() -> DateTime {
    shared_page::date_time()
}

/// The state of the battery and the charger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Battery {
    /// 5 above 60 %, 4 above 30 %, 3 above 10 %, 2 above 5 %, and then 1 and 0. It is not reliable
    /// while the charger is plugged in.
    pub level: u8,
    /// Whether the charger is plugged in.
    pub is_plugged_in: bool,
    /// Whether it is being charged. A full battery is not.
    pub is_charging: bool,
}

impl Battery {
    /// The highest [`level`](Self::level).
    pub const FULL: u8 = 5;
}

/// The state of the battery and the charger.
pub fn battery() -> Battery {
    let bits = shared_page::battery();
    Battery {
        level: (bits >> 2 & 7).min(Battery::FULL),
        is_plugged_in: bits & 1 != 0,
        is_charging: bits & 2 != 0,
    }
}

/// The battery's charge, from 0 to 100.
///
/// # Errors
///
/// [`InUse`](ErrorKind::InUse) while another process is reading it, and
/// [`Unsupported`](ErrorKind::Unsupported) on Azahar and Citra. [`battery`] always works.
pub fn battery_percent() -> Result<u8> {
    if Platform::is_like_citra() {
        let message = "this emulator does not know the battery's percentage";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    mcu::battery_percent().map(|percent| percent.min(100))
}

/// The bars of the Wi-Fi signal, from 0 to 3, or `None` while there is no connection.
pub fn wifi_strength() -> Option<u8> {
    shared_page::wifi_bars()
}

/// The position of the 3D slider, from 0 at the bottom to 1.
pub fn slider_3d() -> f32 {
    shared_page::slider()
}

/// Whether headphones are plugged in.
pub fn has_headphones() -> bool {
    shared_page::has_headphones()
}
