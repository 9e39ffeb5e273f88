//! Runs ordinary host code as a Horizon process.
//!
//! Each Horizon thread is a host thread, so debuggers and sanitizers work. They take turns to
//! run, and a turn ends only in [`svc`] and, rarely, in [`thread_block`].
//! Host code takes no virtual time. A thread that lends its [`Identity`] is the exception to both.
//!
//! CreateThread's entry is the [`address_of`] an `extern "C" fn(u32)`. ExitThread returns to its
//! caller, which must then return from that function at once.
//!
//! ```
//! use leveret_sim::native;
//!
//! native::run(|| {
//!     let line = "hello";
//!     let mut registers = [native::address_of(line.as_ptr()), line.len() as u32, 0, 0, 0, 0];
//!     // SAFETY: OutputDebugString only reads the text.
//!     unsafe { native::svc(0x3D, &mut registers) };
//!     assert_eq!(registers[0], 0);
//! });
//! ```

mod addresses;
mod crashes;
mod ending;
mod guests;
mod host;
mod role;
mod threads;
mod turns;
mod windows;

pub use self::addresses::{address_of, pointer_to};
pub use self::crashes::on_crash;
pub(crate) use self::ending::keep_process_alive;
#[cfg(unix)]
pub use self::ending::note_host_exit;
pub use self::guests::{Identity, KeptTurn, keep_turn};
pub use self::role::{as_model, is_in_program, is_model_thread};
pub use self::threads::{pool_opened, probe, svc, thread_block};

use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, io, thread};

use self::host::Host;
use crate::config::Config;
use crate::driver::{Kernel, Plan};
use crate::front_end::FrontEnd;
use crate::machine::{Address, ThreadStart};
use crate::stop::Stop;

/// Runs `main` as the first thread of the process, at priority 0x30 on core 0, and exits the host
/// process when the program ends.
///
/// Returning from `main` is ExitProcess with status 0. A panic on any of the model's threads
/// prints its message and exits with 101, without unwinding.
///
/// # Panics
///
/// If it has been called before: one run of the model is one process.
pub fn run(main: impl FnOnce() + Send + 'static) -> ! {
    run_with(config_from_env(), main)
}

/// The choices of the environment for this process, which ends if they make no sense.
pub fn config_from_env() -> Config {
    let program = env::current_exe().unwrap_or_default();
    Config::from_env(&program).unwrap_or_else(|reason| Stop::Unusable(reason).exit())
}

/// As [`run`], but with choices that do not come from the environment.
///
/// # Panics
///
/// If either has been called before.
pub fn run_with(config: Config, main: impl FnOnce() + Send + 'static) -> ! {
    play(config, None, main)
}

/// As [`run_with`], for a run that a person may play through `front_end`.
///
/// # Panics
///
/// If any of the three has been called before.
pub fn play(
    config: Config,
    front_end: Option<Box<dyn FrontEnd>>,
    main: impl FnOnce() + Send + 'static,
) -> ! {
    start(config, front_end, main);
    loop {
        thread::park();
    }
}

/// Starts the one run of this process, on threads of its own.
pub(crate) fn start(
    config: Config,
    front_end: Option<Box<dyn FrontEnd>>,
    main: impl FnOnce() + Send + 'static,
) {
    static STARTED: AtomicBool = AtomicBool::new(false);
    assert!(
        !STARTED.swap(true, Ordering::Relaxed),
        "the model is already running in this process, and one run is one process"
    );
    crashes::install_handlers();
    // Its first use allocates under a lock, which must not fall to the program's heap.
    let _ = io::stdout();

    // The host has the closure, and needs none of these.
    let start = ThreadStart {
        entry: Address::NULL,
        argument: 0,
        stack_top: Address::NULL,
    };
    let host = Host::new(Box::new(main));
    let plan = Plan::new(config).map_err(Stop::Unusable);
    let kernel = plan.and_then(|plan| Kernel::with_front_end(plan, front_end, host, start));
    turns::start(kernel.unwrap_or_else(|stop| ending::exit(stop)));
}
