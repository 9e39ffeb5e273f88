//! Points at which the model learns what tasks do, for its reports of deadlocks and its traces.
//!
//! In a `.3dsx` a probe is only a [note](super::notes) that names an address and a register.

/// What happens at a probe.
#[derive(Clone, Copy)]
pub(crate) enum Probe {
    /// See [`seam::pool_opened`](super::seam::pool_opened).
    #[cfg(target_os = "horizon")]
    PoolOpened = 1,
    // The value of these is the task.
    Spawned = 2,
    Finished = 3,
    PollBegins = 4,
    Woken = 6,
    /// It has no value.
    PollEnds = 5,
    /// The value is the mutex.
    Locked = 7,
}

/// What a future is pending on. The value is that thing's address.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    Mutex = 16,
    Semaphore,
    RequestSlot,
    ChannelItem,
    ChannelRoom,
    Notify,
    Oneshot,
    Watch,
    PoolSlot,
    Group,
    Task,
    KernelHandle,
    Socket,
    Job,
    File,
    ServiceTurn,
    Deadline,
    ExecutorStop,
}

/// Tells the model of a [`Probe`].
///
/// The next instruction stands for it, which the compiler may share with another path. So that
/// code must use the value too, and reaching it twice must mean the same as once.
macro_rules! probe {
    ($probe:ident) => {{
        $crate::horizon::notes::note!(
            4,
            "2b, {}, 0",
            const $crate::horizon::probes::Probe::$probe as u32
        );
        #[cfg(not(target_os = "horizon"))]
        $crate::horizon::seam::probe($crate::horizon::probes::Probe::$probe as u32, 0);
    }};
    ($probe:ident, $value:expr) => {
        $crate::horizon::probes::probe_at!("", $crate::horizon::probes::Probe::$probe, $value)
    };
}
pub(crate) use probe;

/// Tells the model of a [`Wait`]. All ways of being pending end alike, so it needs an instruction.
macro_rules! pending_on {
    ($wait:expr, $value:expr) => {
        $crate::horizon::probes::probe_at!("nop", $wait, $value)
    };
}
pub(crate) use pending_on;

macro_rules! probe_at {
    ($instruction:literal, $id:expr, $value:expr) => {{
        let value: *const _ = $value;
        #[cfg(target_os = "horizon")]
        // SAFETY: the section is not loaded. The `mov` in it is how a note names a register.
        unsafe {
            core::arch::asm!(
                concat!("2: ", $instruction),
                ".pushsection .leveret.notes, \"\", %progbits",
                ".word 4, 2b, {id}",
                "mov r0, {value}",
                ".popsection",
                id = const $id as u32,
                value = in(reg) value.addr(),
                options(nomem, nostack, preserves_flags),
            );
        }
        #[cfg(not(target_os = "horizon"))]
        $crate::horizon::seam::probe($id as u32, value.addr());
    }};
}
pub(crate) use probe_at;
