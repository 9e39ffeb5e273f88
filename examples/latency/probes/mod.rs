//! Settles the model's switches, where a program can do so by itself and at no risk.
//!
//! Each name starts with the switch's id. A probe that fails leaves its switch unknown.

pub mod card;
pub mod kernel;
pub mod network;

use leveret::{Error, ErrorKind};

const UNDECIDED: Error = Error::new(ErrorKind::Other, "what happened fits either answer");
