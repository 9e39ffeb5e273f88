//! Lets one host thread run at a time, in the order that the kernel chooses.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use super::ending::exit;
use super::guests::{Guest, lock_with_turn};
use super::host::Host;
use crate::driver::Kernel;
use crate::machine::{CallRegisters, ThreadId, Turn};
use crate::stop::Stop;
use crate::svc::Svc;
use crate::tasks::Probe;
use crate::time::Ticks;

pub(super) struct Run {
    kernel: Option<Kernel<Host>>,
    /// The next turn, until its thread has taken it.
    offered: Option<Turn>,
    /// The thread that has taken the present turn.
    pub holder: Option<ThreadId>,
    pub guests: BTreeMap<ThreadId, Guest>,
}

static RUN: Mutex<Run> = Mutex::new(Run {
    kernel: None,
    offered: None,
    holder: None,
    guests: BTreeMap::new(),
});

/// A panic on a model thread ends the process, so the lock is never found poisoned.
pub(super) const NOT_POISONED: &str = "a panic in the model ends the process";

pub(super) type Locked = MutexGuard<'static, Run>;

pub(super) fn lock() -> Locked {
    RUN.lock().expect(NOT_POISONED)
}

impl Run {
    fn kernel(&mut self) -> &mut Kernel<Host> {
        let kernel = self.kernel.as_mut();
        kernel.expect("no thread gets a turn before the run starts")
    }

    /// Offers the next turn to its thread, or ends the process.
    fn pass(&mut self, from: Option<ThreadId>) {
        let kernel = self.kernel();
        let turn = kernel
            .next_turn()
            .unwrap_or_else(|stop| exit(kernel.finish(stop)));
        if Some(turn.thread) != from {
            kernel.machine().turn_signal(turn.thread).notify_one();
        }
        self.offered = Some(turn);
        self.holder = None;
    }
}

fn receive(run: Locked, thread: ThreadId, signal: &Condvar) -> (Locked, Option<CallRegisters>) {
    let is_not_ours = |run: &mut Run| run.offered.is_none_or(|turn| turn.thread != thread);
    let mut run = signal.wait_while(run, is_not_ours).expect(NOT_POISONED);
    run.holder = Some(thread);
    let returned = run.offered.take().and_then(|turn| turn.returned);
    (run, returned)
}

fn pass_and_receive(mut run: Locked, thread: ThreadId) -> (Locked, Option<CallRegisters>) {
    let signal = Arc::clone(run.kernel().machine().turn_signal(thread));
    run.pass(Some(thread));
    receive(run, thread, &signal)
}

pub(super) fn start(kernel: Kernel<Host>) {
    let mut run = lock();
    run.kernel = Some(kernel);
    run.pass(None);
}

pub(super) fn await_first_turn(thread: ThreadId, signal: &Condvar) {
    drop(receive(lock(), thread, signal));
}

/// Makes a call, and tells whether it was a scheduling point.
pub(super) fn call(thread: ThreadId, number: u8, registers: &mut CallRegisters) -> bool {
    let mut run = lock_with_turn(thread);
    let answer = run.kernel().call(thread, Ticks(0), number, *registers);
    let at_once = answer.unwrap_or_else(|stop| exit(run.kernel().finish(stop)));
    let returned = at_once.or_else(|| pass_and_receive(run, thread).1);
    *registers = returned.expect("the turn after a call brings its results");
    at_once.is_none()
}

pub(super) fn observe(thread: ThreadId, probe: Probe) {
    let mut run = lock_with_turn(thread);
    run.kernel().observe(thread, Ticks(0), probe);
}

pub(super) fn compute(thread: ThreadId, spent: Ticks) {
    drop(end_turn(lock_with_turn(thread), thread, spent));
}

/// Returns with the thread's next turn.
pub(super) fn end_turn(mut run: Locked, thread: ThreadId, spent: Ticks) -> Locked {
    run.kernel().end_turn(thread, spent);
    pass_and_receive(run, thread).0
}

/// Makes a call that does not return to `thread`, and ends its last turn.
pub(super) fn leave(thread: ThreadId, svc: Svc) {
    let mut run = lock();
    let answer = run
        .kernel()
        .call(thread, Ticks(0), svc as u8, CallRegisters::default());
    if let Err(stop) = answer {
        exit(run.kernel().finish(stop));
    }
    run.pass(Some(thread));
}

pub(super) fn fault(thread: ThreadId, reason: &str) -> ! {
    let mut run = lock();
    let stop = run.kernel().fault(thread, reason);
    exit(run.kernel().finish(stop))
}

/// Ends the run from any point of the program's code.
pub(super) fn abandon(stop: Stop) -> ! {
    exit(lock().kernel().finish(stop))
}
