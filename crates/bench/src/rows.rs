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
}

impl Row {
    pub fn is_better_higher(&self) -> bool {
        matches!(self.target, Target::AtLeast(_))
    }
}

/// The other counts of a row that is measured as work. Each is a figure named `ROW_COUNT`.
pub const COUNTS: [&str; 3] = ["instructions", "barriers", "kernel_calls"];

pub const EMBASSY: &str = "Embassy";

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
    }
}

#[rustfmt::skip]
pub const ROWS: &[Row] = {
    use Target::*;
    &[
        row("yield", "ticks", EMBASSY, AtMost(0.7)),
        row("yield_16_tasks", "ticks", EMBASSY, AtMost(0.85)),
        row("spawn", "ticks", EMBASSY, AtMost(0.95)),
        row("signal_round_trip", "ticks", EMBASSY, AtMost(0.75)),
        row("channel_round_trip", "ticks", EMBASSY, AtMost(0.95)),
        row("mutex_uncontended", "ticks", EMBASSY, AtMost(0.6)),
        row("mutex_8_waiters", "ticks", EMBASSY, AtMost(0.5)),
        row("timers_1000", "ticks", EMBASSY, AtMost(0.1)),
        row("thread_to_task", "ticks", "a raw semaphore", AtMost(1.06)),
        row("sleep", "ticks", "a raw timed wait", AtMost(1.5)),
        row("sleep_lateness_idle", "ticks", "a raw timed wait", None),
        row("sleep_lateness_busy", "ticks", "a raw timed wait", None),
        row("yield_with_timer", "ticks", "no timer armed", None),
        row("tasks_1000", "ticks", "10 tasks", AtMost(1.1)),
        row("file_owned", "KiB/s", "a blocking loop of 64 KiB reads", AtLeast(0.97)),
        row("file_borrowed", "KiB/s", "a blocking loop of 64 KiB reads", AtLeast(0.9)),
        row("tcp_bulk", "KiB/s", "a blocking loop", AtLeast(0.9)),
        row("tcp_bulk_send", "KiB/s", "a blocking loop", AtLeast(0.9)),
        row("echo_1", "ticks", "a blocking thread", None),
        row("echo_1_no_loopback", "ticks", "a blocking thread", None),
        row("echo_48", "ticks", "a blocking thread", None),
        row("echo_48_no_loopback", "ticks", "a blocking thread", None),
        row("echo_first", "ticks", "a blocking thread", None),
        row("echo_first_no_loopback", "ticks", "a blocking thread", None),
        row("slot_overhead", "bytes", EMBASSY, AtMost(1.0)),
        row("default_stacks", "bytes", "the budget", AtMost(1.0)),
        row("hello_size", "bytes", "the budget", AtMost(1.0)),
        row("hello_size_default", "bytes", "life cycle and screens off", None),
    ]
};

pub const HELLO_BUDGET: f64 = 12.0 * 1024.0;
pub const STACKS_BUDGET: f64 = 96.0 * 1024.0;
