//! The capacities of Leveret's own threads and tables.
//!
//! Each is fixed when the crate is built, from an environment variable of the same name with
//! `LEVERET_` in front. `docs/reference/capacities.md` lists them.

use super::const_text::ConstText;

macro_rules! settings {
    ($($(#[$attribute:meta])* $name:ident = $default:expr, $range:expr;)*) => {$(
        $(#[$attribute])*
        pub(crate) const $name: usize = setting(
            concat!("LEVERET_", stringify!($name)),
            option_env!(concat!("LEVERET_", stringify!($name))),
            $default,
            $range,
        );
    )*};
}

/// Luma3DS gives the socket service this much, and nobody is known to give less.
pub(crate) const LEAST_SOCKET_MEMORY: usize = 0x6_0000;

const STACK_SIZES: core::ops::RangeInclusive<usize> = 2048..=1 << 24;

/// Frames are far larger without optimisation, which is how `cargo 3ds` builds by default.
pub(crate) const fn default_stack(optimised: usize) -> usize {
    if cfg!(debug_assertions) {
        4 * optimised
    } else {
        optimised
    }
}

/// Calls to the program's own sessions must leave a slot for their handlers.
const fn default_requests() -> usize {
    match IPC_SESSIONS {
        _ if cfg!(leveret_loom) => 1,
        ..=4 => 8,
        sessions @ 5..=124 => sessions + 4,
        _ => 128,
    }
}

settings! {
    // Only `cargo leveret` sets that cfg. Under libctru there is no memory to allocate.
    STACK_GAP = if cfg!(leveret_standalone) { 512 * 1024 } else { 0 }, 0..=1 << 24;
    #[cfg(leveret_test)]
    TEST_STACK = 32 * 1024, 4096..=1 << 24;
    ERROR_CONTEXTS = 16, 1..=1024;
    TIMEKEEPER_STACK = default_stack(4096), STACK_SIZES;
    REACTOR_STACK = default_stack(4096), STACK_SIZES;
    REACTOR_HANDLES = if cfg!(leveret_loom) { 2 } else { 16 }, 1..=128;
    // A call to the program's own server lands its reply on the stack.
    SERVICE_STACK = default_stack(8192) + 2 * IPC_STATIC_BYTES.saturating_sub(1024), STACK_SIZES;
    BLOCKING_STACK = default_stack(16384), STACK_SIZES;
    REQUESTS = default_requests(), 1..=128;
    REQUEST_WORDS = 32, 32..=1 << 16;
    IPC_SESSIONS = 4, 1..=128;
    IPC_STATIC_BYTES = 1024, 4..=0x3_FFFC;
    #[cfg(feature = "embassy-time")]
    EMBASSY_TIMERS = 64, 1..=4096;
    LIFE_CYCLE_STACK = default_stack(8192), STACK_SIZES;
    #[cfg(feature = "log")]
    LOG_STACK = default_stack(8192), STACK_SIZES;
    #[cfg(feature = "log")]
    LOG_BYTES = 4096, 512..=1 << 24;
    AUDIO_STACK = default_stack(8192), STACK_SIZES;
    AUDIO_BUFFER_BYTES = 65536, 32768..=1 << 24;
    EXIT_MILLIS = 3000, 1..=1 << 30;
    SHUTDOWN_MILLIS = 3000, 0..=1 << 30;

    FILE_STACK = default_stack(12288), STACK_SIZES;
    OPEN_FILES = 32, 1..=256;
    OPEN_DIRS = 8, 1..=256;
    DIR_BATCH = 8, 1..=1024;
    PATH_REQUESTS = 8, 1..=128;
    FILE_CHUNK = 65536, 512..=1 << 24;
    FILE_BUFFERS = 2, 1..=64;
    FILE_BUFFER_BYTES = 32768, 512..=1 << 24;
    SMALL_FILE_BUFFER_BYTES = 4096, 512..=1 << 24;
    WRITE_BUFFERS = 4, 1..=256;
    WRITE_BUFFER_BYTES = 8192, 512..=1 << 24;

    SOCKETS = 64, 1..=64;
    SOCKET_MEMORY = 0x10_0000, LEAST_SOCKET_MEMORY..=1 << 25;
    SOCKET_TRANSFER = 0x8000, 512..=1 << 20;
    UNREAD_BYTES = 8192, 0..=1 << 24;
    SOCKET_POLL_STACK = default_stack(8192), STACK_SIZES;
    LINGER_MILLIS = 30_000, 0..=1 << 30;
    CONNECT_MILLIS = 30_000, 1..=1 << 30;
}

const fn setting(
    name: &str,
    text: Option<&str>,
    default: usize,
    range: core::ops::RangeInclusive<usize>,
) -> usize {
    let Some(text) = text else { return default };
    match usize::from_str_radix(text.trim_ascii(), 10) {
        Ok(value) if *range.start() <= value && value <= *range.end() => value,
        _ => {
            let message = ConstText::new()
                .text(name)
                .text(" must be a whole number from ")
                .number(*range.start())
                .text(" to ")
                .number(*range.end());
            panic!("{}", message.as_str());
        }
    }
}
