//! Horizon's result codes, and the ways in which a call can fall short of success.

use crate::stop::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ResultCode(pub u32);

impl ResultCode {
    pub const SUCCESS: Self = Self(0);
    pub const TIMEOUT: Self = Self(0x0940_1BFE);
    pub const INVALID_HANDLE: Self = Self(0xD8E0_07F7);
    pub const INVALID_POINTER: Self = Self(0xD8E0_07F6);
    pub const ABOVE_SEMAPHORE_MAXIMUM: Self = Self(0xD8E0_07FD);
    pub const INVALID_COMBINATION: Self = Self(0xD900_07EE);
    pub const NOT_MUTEX_HOLDER: Self = Self(0xD8E0_041F);
    pub const HANDLE_TABLE_FULL: Self = Self(0xD860_0413);
    pub const OUT_OF_THREADS: Self = Self(0xC860_180C);
    pub const OUT_OF_MUTEXES: Self = Self(0xC860_180D);
    pub const OUT_OF_SEMAPHORES: Self = Self(0xC860_180E);
    pub const OUT_OF_EVENTS: Self = Self(0xC860_180F);
    pub const OUT_OF_TIMERS: Self = Self(0xC860_1810);
    pub const OUT_OF_ARBITERS: Self = Self(0xC860_1833);
    pub const OUT_OF_BLOCKS: Self = Self(0xC860_180B);
    pub const OUT_OF_MEMORY: Self = Self(0xC860_180A);
    pub const MISALIGNED_ADDRESS: Self = Self(0xE0E0_1BF1);
    pub const MISALIGNED_SIZE: Self = Self(0xE0E0_1BF2);
    pub const BAD_ADDRESS: Self = Self(0xE0E0_1BF5);
    pub const BAD_PERMISSION: Self = Self(0xE0E0_1BEE);
    pub const WRONG_MEMORY_STATE: Self = Self(0xE0A0_1BF5);
    pub const SESSION_CLOSED: Self = Self(0xC920_181A);
    pub const PORT_FULL: Self = Self(0xD040_1834);
    pub const NOTHING_TO_ACCEPT: Self = Self(0xD840_1823);
    pub const NO_SUCH_PORT: Self = Self(0xD880_07FA);
    pub const PORT_NAME_TOO_LONG: Self = Self(0xE0E0_181E);
    pub const NOT_AUTHORISED: Self = Self(0xD900_1BEA);
    pub const OUT_OF_RANGE: Self = Self(0xE0E0_1BFD);
    pub const NOTHING_TO_REPLY_OR_RECEIVE: Self = Self(0xE7E3_FFFF);

    pub fn is_failure(self) -> bool {
        self.0.cast_signed() < 0
    }
}

/// Why a call did not succeed.
#[derive(Debug)]
pub(crate) enum Refusal {
    /// The program gets this result and carries on.
    Code(ResultCode),
    /// The caller broke a rule, for the reason given. The run stops.
    Forbidden(String),
    /// The run stops with a report that is already written.
    Stop(Stop),
}

impl Refusal {
    /// The result for a service's reply, or else the reason to stop the run.
    pub fn code(self) -> Result<ResultCode, String> {
        match self {
            Self::Code(code) => Ok(code),
            Self::Forbidden(reason) => Err(reason),
            Self::Stop(stop) => unreachable!("a service ended the run with {stop:?}"),
        }
    }
}

impl From<ResultCode> for Refusal {
    fn from(code: ResultCode) -> Self {
        Self::Code(code)
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::Forbidden(reason)
    }
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// Returns an error that stops the run, with a reason written as for `format!`.
macro_rules! stop_run {
    ($($reason:tt)+) => {
        return Err(format!($($reason)+).into())
    };
}
pub(crate) use stop_run;
