//! Setting the model's clock and its settings.

use super::Model;
use crate::commands;
use crate::system::{DateTime, Language, Region};

commands! {
    struct SetDateTime = 0x0316_0080 { millis: u64 };
    struct SetLocale = 0x0317_0080 { language: u32, region: u32 };
}

/// The system's settings.
impl Model {
    /// Sets the date and the time, as the user would. It moves no [`Instant`](crate::time::Instant).
    pub fn set_date_time(&self, now: DateTime) {
        let millis = now.timestamp_millis().cast_unsigned();
        self.call(SetDateTime { millis });
    }

    /// Sets the language and the region, which start as English and Europe.
    pub fn set_locale(&self, language: Language, region: Region) {
        let (language, region) = (language as u32, region as u32);
        self.call(SetLocale { language, region });
    }
}
