//! Files on the SD card.
#![allow(dead_code)]

mod card;
mod connection;
mod metadata;
mod path;
mod rescue;

pub use metadata::Metadata;
#[allow(unused_imports)]
pub(crate) use rescue::save_blocking;
