//! The traits of other crates, each behind the feature of that crate's name.

#[cfg(feature = "edge-nal")]
mod edge;
mod io;
#[cfg(feature = "embedded-nal-async")]
mod nal;
#[cfg(any(feature = "edge-nal", feature = "embedded-nal-async"))]
pub(super) mod stack;
