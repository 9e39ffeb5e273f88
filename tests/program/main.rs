//! A whole program: HOME, POWER, the lid, the exit, the screens and the buttons.
#![no_std]

mod buttons;
mod everything;
mod exit;
#[cfg(target_os = "horizon")]
mod launchers;
#[cfg(feature = "log")]
mod logging;
mod menu_and_lid;
mod power;
mod printing;
mod screens;
#[path = "../support/mod.rs"]
mod support;
mod text;

use leveret::Result;
use leveret::test::{Action, Model};

/// Has each action done that many milliseconds from now.
fn plan(actions: &[(u64, Action<'_>)]) -> Result<Model> {
    let model = Model::connect()?;
    for &(delay, action) in actions {
        model.act_after(support::millis(delay), action);
    }
    Ok(model)
}
