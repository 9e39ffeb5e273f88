//! The window in which a Leveret program is played on the desktop, and the speakers.
//!
//! It is a [`FrontEnd`] for the model. `leveret::main!` and the ARM model both start it with [`run`].
//! The system's libraries are loaded when they are first needed, so a build needs only Rust.

mod canvas;
mod controls;
mod keys;
mod layout;
mod link;
mod overlay;
mod renderer;
mod speaker;
mod window;

use std::io::{self, Write};
use std::{env, panic, process, thread};

use leveret_sim::driver::Config;
use leveret_sim::front_end::FrontEnd;

/// What a main thread has on Linux and macOS.
const MODEL_STACK_SIZE: usize = 8 << 20;

/// Calls `model`, with a front end if `config` wants a window on this machine.
///
/// Call it on the main thread, where macOS needs the window to be. `model` then runs on another
/// thread. It is expected to end the process.
pub fn run(
    config: Config,
    model: impl FnOnce(Config, Option<Box<dyn FrontEnd>>) + Send + 'static,
) -> ! {
    if !config.wants_window(has_display()) {
        model(config, None);
        process::exit(0);
    }
    let title = config.name.clone();
    let (front_end, link) = link::new();
    window::report_failure_to(link.clone());
    let start = panic::AssertUnwindSafe(move || model(config, Some(Box::new(front_end))));
    thread::Builder::new()
        .stack_size(MODEL_STACK_SIZE)
        .spawn(move || process::exit(panic::catch_unwind(start).map_or(101, |()| 0)))
        .expect("the host can start a thread");

    link.wait_until_wanted();
    link.fail(window::show(title, link.clone()).to_owned())
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// macOS and Windows always have a screen, but over SSH or in CI nobody is in front of it.
fn has_display() -> bool {
    match env::consts::OS {
        "macos" | "windows" => !is_set("SSH_CONNECTION") && !is_set("CI"),
        _ => is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"),
    }
}

fn warn(text: &str) {
    // Unlike `eprintln!`, this does not panic once a pipe has closed.
    let _ = writeln!(io::stderr(), "leveret-sim: {text}");
}
