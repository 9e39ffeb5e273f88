//! The life of a host thread that stands for a Horizon thread.

use std::sync::{Arc, Condvar};
use std::{io, thread};

use super::addresses::pointer_to;
use super::role::{LOCAL, Role, as_model, role, set_role};
use super::turns;
use crate::machine::{Address, ThreadId};
use crate::svc::Svc;
use crate::tasks::{Pool, Probe};
use crate::time::Ticks;

/// Unoptimised host code needs far more stack than the program gave the thread, and copies a
/// task's future several times. Only the pages that are touched cost memory.
const HOST_STACK_SIZE: usize = if usize::BITS > 32 {
    512 << 20
} else {
    16 << 20
};

/// This many calls of [`thread_block`] with no SVC between them count as computation.
const LOOKUPS_PER_TURN: u32 = 4096;
const TICKS_PER_LOOKUP: u64 = 32;

/// Tells the model that the runtime has reached the [`Probe`] of this id.
pub fn probe(id: u32, value: usize) {
    if let (Role::Running(thread), Some(probe)) = (role(), Probe::decode(id, value)) {
        as_model(|| turns::observe(thread, probe));
    }
}

/// Tells the model where the slots of a [`Pool`] lie.
pub fn pool_opened(name: &str, first: usize, stride: usize, capacity: usize) {
    if let Role::Running(thread) = role() {
        let pool = || Pool {
            name: name.to_owned(),
            first,
            stride,
            capacity,
        };
        as_model(|| turns::observe(thread, Probe::PoolOpened(pool())));
    }
}

/// The calling thread's own block of 0x200 bytes, aligned to 8 and unique among live threads.
///
/// It works on any host thread, even with no model running, and starts zeroed outside the model.
///
/// On a thread of the model, 4096 calls with no SVC between them count as 131,072 ticks of
/// computation and let other threads run. Otherwise a task that yields for ever would stop time.
#[inline]
pub fn thread_block() -> *mut u8 {
    LOCAL.with(|local| {
        let block = local.block.get();
        if block.is_null() {
            return local.outsider_block.get().cast();
        }
        local.lookups.set(local.lookups.get() + 1);
        if local.lookups.get() == LOOKUPS_PER_TURN {
            local.lookups.set(0);
            charge_lookups();
        }
        block
    })
}

#[cold]
fn charge_lookups() {
    if let Role::Running(thread) = role() {
        let spent = Ticks(TICKS_PER_LOOKUP * u64::from(LOOKUPS_PER_TURN));
        as_model(|| turns::compute(thread, spent));
    }
}

/// Makes supervisor call `number` with r0 to r5, and leaves its results there.
///
/// # Safety
///
/// Each address that the call uses, whether in a register, a message or the thread's block, must
/// come from [`address_of`](super::address_of) and be valid for what Horizon does with it, for as
/// long as Horizon would use it. A thread's entry must be an `extern "C" fn(u32)`.
///
/// # Panics
///
/// If the calling thread is not one that the model runs.
#[track_caller]
pub unsafe fn svc(number: u8, registers: &mut [u32; 6]) {
    match role() {
        Role::Outsider => panic!(
            "supervisor call {number:#04x} was made on a thread that the Horizon model does not \
             run: start the code with `leveret::main!` or `leveret::test::run`, and make threads \
             with Leveret, not with `std::thread`"
        ),
        Role::Exiting(thread) => {
            as_model(|| turns::fault(thread, &format!("SVC {number:#04x} came after ExitThread")))
        }
        Role::Running(thread) if number == Svc::ExitThread as u8 => set_role(Role::Exiting(thread)),
        Role::Running(thread) => {
            if as_model(|| turns::call(thread, number, registers)) {
                LOCAL.with(|local| local.lookups.set(0));
            }
        }
    }
}

pub(super) enum Body {
    Main(Box<dyn FnOnce() + Send>),
    Entry(extern "C" fn(u32), u32),
}

pub(super) fn spawn(
    thread: ThreadId,
    block: Address,
    turn_signal: Arc<Condvar>,
    body: Body,
) -> io::Result<()> {
    // The host runs the destructors of thread-locals last of all. A second host thread waits for
    // them, so that no code of this thread runs once its block has gone to another.
    thread::Builder::new().spawn(move || {
        turns::await_first_turn(thread, &turn_signal);
        let last_call = thread::Builder::new()
            .name(format!("horizon-{}", thread.0))
            .stack_size(HOST_STACK_SIZE)
            .spawn(move || live(thread, block, body))
            .map(thread::JoinHandle::join);
        match last_call {
            Ok(Ok(svc)) => turns::leave(thread, svc),
            Ok(Err(_)) => turns::fault(thread, "it unwound"),
            Err(error) => turns::fault(thread, &format!("the host could not start it: {error}")),
        }
    })?;
    Ok(())
}

/// Runs the thread's code, and gives the call that ends it.
fn live(thread: ThreadId, block: Address, body: Body) -> Svc {
    LOCAL.with(|local| {
        local.role.set(Role::Running(thread));
        local.block.set(pointer_to(block.0));
    });
    let is_main = matches!(body, Body::Main(_));
    match body {
        Body::Main(main) => main(),
        Body::Entry(entry, argument) => entry(argument),
    }
    match role() {
        Role::Exiting(_) => {
            // On a console, thread-locals are dropped before ExitThread, and may call the kernel.
            set_role(Role::Running(thread));
            Svc::ExitThread
        }
        _ if is_main => Svc::ExitProcess,
        _ => as_model(|| turns::fault(thread, "its entry function returned without ExitThread")),
    }
}
