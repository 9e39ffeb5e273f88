//! The life cycle: HOME, POWER, the lid and the exit.
#![no_std]

mod exit;
#[cfg(target_os = "horizon")]
mod launchers;
mod menu_and_lid;
#[path = "../support/mod.rs"]
mod support;
mod whole_programs;
