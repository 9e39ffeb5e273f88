//! Lets one host thread run at a time, in the order that the kernel chooses.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use super::ending::exit;
use super::host::Host;
use crate::driver::Kernel;
use crate::machine::{CallRegisters, ThreadId, Turn};
use crate::stop::Stop;
use crate::svc::Svc;
use crate::tasks::Probe;
use crate::time::Ticks;

struct Run {
    kernel: Option<Kernel<Host>>,
    /// The next turn, until its thread has taken it.
    offered: Option<Turn>,
}

static RUN: Mutex<Run> = Mutex::new(Run {
    kernel: None,
    offered: None,
});

/// A panic on a model thread ends the process, so the lock is never found poisoned.
const NOT_POISONED: &str = "a panic in the model ends the process";

fn lock() -> MutexGuard<'static, Run> {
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
    }
}

fn receive(run: MutexGuard<'_, Run>, thread: ThreadId, signal: &Condvar) -> Option<CallRegisters> {
    let is_not_ours = |run: &mut Run| run.offered.is_none_or(|turn| turn.thread != thread);
    let mut run = signal.wait_while(run, is_not_ours).expect(NOT_POISONED);
    run.offered.take()?.returned
}

fn pass_and_receive(mut run: MutexGuard<'_, Run>, thread: ThreadId) -> Option<CallRegisters> {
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
    receive(lock(), thread, signal);
}

/// Makes a call, and tells whether it was a scheduling point.
pub(super) fn call(thread: ThreadId, number: u8, registers: &mut CallRegisters) -> bool {
    let mut run = lock();
    let answer = run.kernel().call(thread, Ticks(0), number, *registers);
    let at_once = answer.unwrap_or_else(|stop| exit(run.kernel().finish(stop)));
    let returned = at_once.or_else(|| pass_and_receive(run, thread));
    *registers = returned.expect("the turn after a call brings its results");
    at_once.is_none()
}

pub(super) fn observe(thread: ThreadId, probe: Probe) {
    lock().kernel().observe(thread, Ticks(0), probe);
}

pub(super) fn compute(thread: ThreadId, spent: Ticks) {
    let mut run = lock();
    run.kernel().end_turn(thread, spent);
    pass_and_receive(run, thread);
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

/// Locks from a thread that may itself hold the lock. Others hold it only for a moment.
fn lock_unless_held() -> Option<MutexGuard<'static, Run>> {
    for _ in 0..200 {
        if let Ok(run) = RUN.try_lock() {
            return Some(run);
        }
        thread::sleep(Duration::from_millis(1));
    }
    None
}

/// Whether the calling thread is in the program's code, and not in the model's.
pub(super) fn is_outside_kernel() -> bool {
    lock_unless_held().is_some()
}

/// Ends the run from any point of a thread.
pub(super) fn abandon(stop: Stop) -> ! {
    match lock_unless_held() {
        Some(mut run) => exit(run.kernel().finish(stop)),
        None => exit(stop),
    }
}
