//! Reporting a panic or a fault on the 3DS.

mod backtrace;
mod fault;
mod report;

use core::fmt;
use core::panic::PanicInfo;

use backtrace::Backtrace;
use fault::Fault;

use super::panicking::{claim_panic, yield_to_panic};
use super::start::{close_files_after_panic, continue_on};
use crate::app::LifeCycle;
use crate::base::settings;
use crate::horizon::{stack_area, svc};
use crate::{heap, println, task, thread};

pub(crate) use fault::{install_handler, leave_locks_alone, while_it_is_read};

/// For the report. The thread's own stack may be small, or overflowed.
const STACK_BYTES: usize = settings::default_stack(32 * 1024);

/// What ends the program, and where.
pub(crate) struct Crash<'a> {
    cause: Cause<'a>,
    pub(crate) backtrace: Backtrace,
}

enum Cause<'a> {
    Panic(&'a PanicInfo<'a>),
    Fault(Fault),
}

/// The panic handler. `IN_FULL` if the program has the life cycle.
#[inline(never)]
pub fn report_panic<const IN_FULL: bool>(info: &PanicInfo<'_>) -> ! {
    Crash {
        cause: Cause::Panic(info),
        backtrace: Backtrace::from_here(),
    }
    .end_program::<IN_FULL>()
}

impl Crash<'_> {
    /// As the model's.
    pub(crate) fn exit_status(&self) -> u8 {
        match self.cause {
            Cause::Panic(_) => 101,
            Cause::Fault(_) => 70,
        }
    }

    fn end_program<const IN_FULL: bool>(&self) -> ! {
        let stack = stack_area::allocate(STACK_BYTES);
        let top = stack.as_ref().ok().map(|stack| stack.end());
        // SAFETY: the pages are new, and never freed: this frame is never left.
        unsafe { continue_on(top, report::<IN_FULL>, self) }
    }
}

extern "C" fn report<const IN_FULL: bool>(crash: &Crash<'_>) -> ! {
    if IN_FULL && LifeCycle::get().is_ok() {
        report::report_in_full(crash);
    }
    // Formatting the message may panic in turn.
    if claim_panic() {
        #[cfg(feature = "log")]
        crate::logger::flush_before_panic();
        println!("{crash}\n{}", crash.backtrace);
        fail_the_tests();
        fault::leave_locks_alone();
        close_files_after_panic();
    }
    yield_to_panic();
    svc::break_on_panic()
}

/// Gives a file of tests its verdict.
pub(crate) fn fail_the_tests() {
    #[cfg(leveret_test)]
    println!("test result: FAILED. A test panicked, which ends the run");
}

/// Who crashed, and why.
impl fmt::Display for Crash<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(task) = task::current_name() {
            write!(f, "task '{task}' on ")?;
        }
        // A thread may overflow before it has told the registry its name.
        let name = self.backtrace.stack.map(|stack| stack.name());
        let name = name.or_else(thread::name).unwrap_or("unnamed");
        match &self.cause {
            Cause::Panic(info) => match heap::latest_refusal() {
                Some(refusal) => write!(f, "thread '{name}' {info}\nnote: {refusal}"),
                None => write!(f, "thread '{name}' {info}"),
            },
            Cause::Fault(fault) => write!(f, "thread '{name}' {fault}"),
        }
    }
}
