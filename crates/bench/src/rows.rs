//! What is measured, against what, and to which target.

/// What Leveret's figure should be, as a multiple of the baseline's unless it says otherwise.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    /// The figure is only reported.
    None,
}

pub struct Row {
    pub name: &'static str,
    pub unit: &'static str,
    pub baseline_is: &'static str,
    pub target: Target,
    /// The baseline, if that is not measured.
    pub fixed_baseline: Option<f64>,
}

impl Row {
    pub fn needs_tls(&self) -> bool {
        self.name.starts_with("tls_")
    }

    pub fn is_better_higher(&self) -> bool {
        matches!(self.target, Target::AtLeast(_))
    }
}

/// The other counts of a row that is measured as work. Each is a figure named `ROW_COUNT`.
pub const COUNTS: [&str; 3] = ["instructions", "barriers", "kernel_calls"];

const EMBASSY: &str = "Embassy";
pub const THREAD_SAFE_EMBASSY: &str = "Embassy, thread-safe";
const BUILTINS: &str = "compiler-builtins";

const fn row(
    name: &'static str,
    unit: &'static str,
    baseline_is: &'static str,
    target: Target,
) -> Row {
    Row {
        name,
        unit,
        baseline_is,
        target,
        fixed_baseline: None,
    }
}

/// A row whose baseline is what it may cost.
const fn budgeted(name: &'static str, unit: &'static str, budget: f64) -> Row {
    Row {
        fixed_baseline: Some(budget),
        ..row(name, unit, "the budget", Target::AtMost(1.0))
    }
}

/// lilos refuses to build for this target, so its figure is taken by hand, as the manual describes.
const fn against_lilos(name: &'static str, ticks: f64, target: Target) -> Row {
    Row {
        fixed_baseline: Some(ticks),
        ..row(name, "ticks", "lilos 1.3, taken by hand", target)
    }
}

/// A row whose baseline is the time from one vblank to the next.
const fn share_of_a_frame(name: &'static str) -> Row {
    Row {
        fixed_baseline: Some(4_481_136.0),
        ..row(name, "ticks", "one frame", Target::None)
    }
}

#[rustfmt::skip]
pub const ROWS: &[Row] = {
    use Target::*;
    const TICKS_PER_MILLISECOND: f64 = 268_112.0;
    &[
        against_lilos("yield", 97.4, AtMost(0.63)),
        against_lilos("yield_16_tasks", 81.0, AtMost(0.85)),
        row("yield_embassy", "ticks", EMBASSY, None),
        row("yield_16_tasks_embassy", "ticks", EMBASSY, None),
        row("spawn_1", "ticks", EMBASSY, AtMost(1.0)),
        row("spawn_4", "ticks", EMBASSY, AtMost(0.95)),
        row("spawn", "ticks", EMBASSY, AtMost(0.7)),
        row("spawn_shared", "ticks", EMBASSY, AtMost(0.95)),
        row("signal_round_trip", "ticks", EMBASSY, AtMost(0.8)),
        row("channel_round_trip", "ticks", EMBASSY, AtMost(0.65)),
        row("channel_stream", "ticks", EMBASSY, AtMost(0.95)),
        row("mutex_uncontended", "ticks", EMBASSY, AtMost(1.15)),
        row("mutex_8_waiters", "ticks", EMBASSY, AtMost(0.4)),
        row("signal_round_trip_shared", "ticks", THREAD_SAFE_EMBASSY, AtMost(0.75)),
        row("channel_round_trip_shared", "ticks", THREAD_SAFE_EMBASSY, AtMost(0.95)),
        row("channel_stream_shared", "ticks", THREAD_SAFE_EMBASSY, None),
        row("mutex_uncontended_shared", "ticks", THREAD_SAFE_EMBASSY, AtMost(0.6)),
        row("mutex_8_waiters_shared", "ticks", THREAD_SAFE_EMBASSY, AtMost(0.5)),
        row("timeout", "ticks", EMBASSY, AtMost(0.9)),
        row("timers_1000", "ticks", EMBASSY, None),
        row("thread_to_task", "ticks", "a raw semaphore", AtMost(1.06)),
        row("sleep", "ticks", "a raw timed wait", AtMost(1.5)),
        row("sleep_lateness_idle", "ticks", "a raw timed wait", None),
        row("sleep_lateness_busy", "ticks", "a raw timed wait", None),
        budgeted("sleep_lateness_slow_polls", "ticks", 2.0 * TICKS_PER_MILLISECOND),
        budgeted("instant_difference", "ticks", 50.0),
        row("yield_with_timer", "ticks", "no timer armed", None),
        row("tasks_1000", "ticks", "10 tasks", AtMost(1.1)),
        row("file_owned", "KiB/s", "a blocking loop of 64 KiB reads", AtLeast(0.97)),
        row("file_borrowed", "KiB/s", "a blocking loop of 64 KiB reads", AtLeast(0.9)),
        row("tcp_bulk", "KiB/s", "a blocking loop", AtLeast(0.9)),
        row("tcp_bulk_send", "KiB/s", "a blocking loop", AtLeast(0.9)),
        row("echo_1", "ticks", "a blocking thread", AtMost(2.3)),
        row("echo_1_no_loopback", "ticks", "a blocking thread", None),
        row("echo_48", "ticks", "a blocking thread", None),
        row("echo_48_no_loopback", "ticks", "a blocking thread", None),
        row("echo_first", "ticks", "a blocking thread", None),
        row("echo_first_no_loopback", "ticks", "a blocking thread", None),
        budgeted("idle_wakes", "wakes", 2.0),
        budgeted("paced_requests", "requests", 2.3),
        row("memcpy_1k", "ticks", BUILTINS, AtMost(0.45)),
        row("memcpy_1k_unaligned", "ticks", BUILTINS, AtMost(0.2)),
        row("memset_1k", "ticks", BUILTINS, AtMost(0.3)),
        row("memcmp_1k", "ticks", BUILTINS, AtMost(0.25)),
        budgeted("frame", "ticks", 900_000.0),
        share_of_a_frame("clear"),
        share_of_a_frame("sprite_opaque"),
        share_of_a_frame("sprite_transparent"),
        share_of_a_frame("screen_of_pixels"),
        budgeted("screen_of_text", "ticks", 250_000.0),
        budgeted("println_scrolling", "ticks", 150_000.0),
        budgeted("audio_cpu", "%", 2.0),
        budgeted("audio_latency", "ms", 10.0),
        budgeted("audio_underruns", "underruns", 0.0),
        budgeted("tls_stall", "ticks", 4.0 * TICKS_PER_MILLISECOND),
        budgeted("tls_handshake", "ticks", 150.0 * TICKS_PER_MILLISECOND),
        budgeted("tls_heap", "bytes", 96.0 * 1024.0),
        row("tls_bulk", "KiB/s", "bare ChaCha20-Poly1305", AtLeast(0.9)),
        row("slot_overhead", "bytes", EMBASSY, AtMost(1.0)),
        budgeted("default_stacks", "bytes", 96.0 * 1024.0),
        row("hello_size", "bytes", "the default `main!`", None),
        budgeted("hello_size_default", "bytes", 100_000.0),
    ]
};
