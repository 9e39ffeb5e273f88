//! Which console this is, and how it is set up.

use core::fmt;

use crate::horizon::services::cfg;
use crate::{Error, ErrorKind, Result};

/// A language of the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum Language {
    Japanese,
    English,
    French,
    German,
    Italian,
    Spanish,
    SimplifiedChinese,
    Korean,
    Dutch,
    Portuguese,
    Russian,
    TraditionalChinese,
}

impl Language {
    /// Its BCP 47 tag, such as `en` or `zh-Hant`.
    pub const fn tag(self) -> &'static str {
        match self {
            Self::Japanese => "ja",
            Self::English => "en",
            Self::French => "fr",
            Self::German => "de",
            Self::Italian => "it",
            Self::Spanish => "es",
            Self::SimplifiedChinese => "zh-Hans",
            Self::Korean => "ko",
            Self::Dutch => "nl",
            Self::Portuguese => "pt",
            Self::Russian => "ru",
            Self::TraditionalChinese => "zh-Hant",
        }
    }
}

/// Where a console was sold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum Region {
    Japan,
    America,
    Europe,
    Australia,
    China,
    Korea,
    Taiwan,
}

/// A model of the console. It prints as on the box, such as `New 2DS XL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum ConsoleModel {
    Old3ds,
    Old3dsXl,
    New3ds,
    Old2ds,
    New3dsXl,
    New2dsXl,
}

impl ConsoleModel {
    /// Whether it has four cores, the higher speed, ZL, ZR and the C-stick.
    pub const fn is_new(self) -> bool {
        matches!(self, Self::New3ds | Self::New3dsXl | Self::New2dsXl)
    }
}

impl fmt::Display for ConsoleModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Old3ds => "3DS",
            Self::Old3dsXl => "3DS XL",
            Self::New3ds => "New 3DS",
            Self::Old2ds => "2DS",
            Self::New3dsXl => "New 3DS XL",
            Self::New2dsXl => "New 2DS XL",
        })
    }
}

/// The language that the user has chosen.
///
/// # Errors
///
/// If the system's settings cannot be read, or hold a number that is not known.
pub fn language() -> Result<Language> {
    use Language::*;
    let all = [
        Japanese,
        English,
        French,
        German,
        Italian,
        Spanish,
        SimplifiedChinese,
        Korean,
        Dutch,
        Portuguese,
        Russian,
        TraditionalChinese,
    ];
    numbered(
        u8::from_le_bytes(cfg::read(cfg::LANGUAGE)?),
        &all,
        "the system's language is unknown",
    )
}

/// Where the console was sold.
///
/// # Errors
///
/// If the system's settings cannot be read, or hold a number that is not known.
pub fn region() -> Result<Region> {
    use Region::*;
    let all = [Japan, America, Europe, Australia, China, Korea, Taiwan];
    numbered(cfg::region()?, &all, "the console's region is unknown")
}

/// Which console this is.
///
/// # Errors
///
/// If the system's settings cannot be read, or hold a number that is not known.
pub fn model() -> Result<ConsoleModel> {
    use ConsoleModel::*;
    let all = [Old3ds, Old3dsXl, New3ds, Old2ds, New3dsXl, New2dsXl];
    numbered(cfg::model()?, &all, "the console's model is unknown")
}

fn numbered<T: Copy>(number: u8, all: &[T], if_unknown: &'static str) -> Result<T> {
    let found = all.get(usize::from(number)).copied();
    found.ok_or(Error::new(ErrorKind::InvalidData, if_unknown))
}
