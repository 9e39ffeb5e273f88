//! A thread's settings.

use super::{JoinHandle, Stack, StaticStack};
use crate::horizon::ResultCode;
use crate::{Error, ErrorKind, Rejected, Result};

/// A thread's priority: from 0x18, the highest that a program may use, to 0x3F, the lowest.
///
/// A thread that becomes ready takes the core from a lower one at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Priority(u8);

impl Priority {
    /// 0x18, which is best left to audio.
    pub const HIGHEST: Self = Self(0x18);
    /// 0x28: above the main thread, and below Leveret's threads that only wait.
    pub const HIGH: Self = Self(0x28);
    /// 0x30, the main thread's.
    pub const MAIN: Self = Self(0x30);
    /// 0x38: below the main thread.
    pub const LOW: Self = Self(0x38);
    /// 0x3F.
    pub const LOWEST: Self = Self(0x3F);

    /// For Leveret's threads that only wait: above executors, below audio and libctru's GSP thread.
    pub(crate) const WAITING: Self = Self(0x1C);

    /// The priority with Horizon's number `level`. Starting a thread checks the range.
    pub const fn new(level: u8) -> Self {
        Self(level)
    }

    /// Horizon's number. A smaller one is a higher priority.
    pub const fn level(self) -> u8 {
        self.0
    }
}

/// The core on which a thread runs. A thread never moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Core {
    /// Core 0, where the main thread runs.
    Application = 0,
    /// Core 1, which the system's services use. It needs
    /// [`set_system_core_share`](super::set_system_core_share) first.
    System = 1,
    /// Core 2, which only a New 3DS has. Asking for it crashes Azahar in its Old 3DS mode.
    Extra = 2,
}

impl Core {
    /// A console refuses a core that it lacks, but Azahar crashes.
    fn require(self) -> Result<()> {
        if self == Self::Extra && !super::is_new_3ds()? {
            let message = "cannot start a thread on core 2, which only a New 3DS has";
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        Ok(())
    }
}

/// The name, priority and core of a thread that is to be started.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Builder {
    pub(super) name: &'static str,
    pub(super) priority: Priority,
    pub(super) core: Core,
    /// A pointer, so that a program that never names a core does not link the question.
    require_core: fn(Core) -> Result<()>,
}

impl Builder {
    /// An unnamed thread with the main thread's priority and core.
    pub const fn new() -> Self {
        Self {
            name: "unnamed",
            priority: Priority::MAIN,
            core: Core::Application,
            require_core: |_| Ok(()),
        }
    }

    /// Sets the name that reports of panics and faults give.
    pub const fn name(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Sets the priority.
    pub const fn priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }

    /// Sets the core.
    pub const fn core(self, core: Core) -> Self {
        Self {
            core,
            require_core: Core::require,
            ..self
        }
    }

    /// Runs `body` on a new thread. The closure and its result are kept at the top of `stack`.
    ///
    /// # Errors
    ///
    /// `body` comes back if the stack's last thread is still running or not yet joined, the
    /// priority or core is not allowed, or the process has 32 threads or no memory left. Under libctru it also
    /// does before [`host::attach`](crate::host::attach), or if the memory given there is full.
    pub fn spawn<F, T, const BYTES: usize>(
        self,
        stack: &'static Stack<BYTES>,
        body: F,
    ) -> Result<JoinHandle<T>, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.spawn_on(stack, body)
    }

    pub(crate) fn spawn_on<F, T>(
        self,
        stack: &'static impl StaticStack,
        body: F,
    ) -> Result<JoinHandle<T>, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        if !(Priority::HIGHEST.0..=Priority::LOWEST.0).contains(&self.priority.0) {
            let message = "cannot start the thread: its priority is not within 0x18 to 0x3F";
            let error = Error::new(ErrorKind::InvalidInput, message);
            return Err(Rejected::new(error, body));
        }
        if let Err(error) = (self.require_core)(self.core) {
            return Err(Rejected::new(error, body));
        }
        JoinHandle::start(self, stack, body)
    }

    /// Says what most likely lies behind the kernel's refusal.
    pub(super) fn explain(self, code: ResultCode) -> Error {
        let message = match self.core {
            Core::System => {
                "cannot start a thread on core 1, which needs `set_system_core_share` and may admit only one"
            }
            _ if matches!(code.kind(), ErrorKind::LimitReached) => "cannot start another thread",
            Core::Application => "cannot start the thread",
            Core::Extra => "cannot start a thread on core 2, which the launcher has not granted",
        };
        Error::from_code(code, message)
    }
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}
