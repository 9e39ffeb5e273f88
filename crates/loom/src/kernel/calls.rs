//! The supervisor calls, by number and register.

use std::mem;

use super::object::{Kind, Object, Patience};
use super::{enter, open, pointer_to, thread, try_enter};

pub const CREATE_THREAD: u8 = 0x08;
pub const CREATE_MUTEX: u8 = 0x13;
pub const CREATE_SEMAPHORE: u8 = 0x15;

const CURRENT_THREAD: u32 = 0xFFFF_8000;

const TIMED_OUT: u32 = 0x0940_1BFE;
const OUT_OF_RESOURCE: u32 = 0xC860_180A;
const INVALID_HANDLE: u32 = 0xD8E0_07F7;
const OVER_MAXIMUM: u32 = 0xD8E0_07FD;

/// Gives r0 to r2.
///
/// # Safety
///
/// The inputs must be valid for the call.
pub unsafe fn call(number: u8, inputs: &[u32]) -> [u32; 3] {
    let output = match (number, inputs) {
        _ if thread::is_refused(number) => Err(OUT_OF_RESOURCE),
        (CREATE_THREAD, &[priority, entry, argument, ..]) => {
            let entry = pointer_to::<()>(entry);
            // SAFETY: the caller vouches for the entry and its argument.
            let body = move || unsafe {
                mem::transmute::<*mut (), unsafe extern "C" fn(u32)>(entry)(argument);
            };
            Ok(open(thread::create(priority, body)))
        }
        // ExitThread. The entry function returns next.
        (0x09, _) => Ok(0),
        (0x0A, _) => {
            loom::thread::yield_now();
            Ok(0)
        }
        (0x0B, &[_, CURRENT_THREAD]) => Ok(thread::priority()),
        (0x0C, &[handle, priority]) => set_priority(handle, priority),
        (CREATE_MUTEX, &[_, 0]) => Ok(open(Object::new(Kind::Semaphore { maximum: 1 }, 1))),
        (0x14, &[mutex]) => release(mutex, 1),
        (CREATE_SEMAPHORE, &[_, count, maximum]) => {
            Ok(open(Object::new(Kind::Semaphore { maximum }, count)))
        }
        (0x16, &[_, semaphore, amount]) => release(semaphore, amount),
        (0x21, _) => Ok(open(Object::new(Kind::Arbiter, 0))),
        (0x22, &[arbiter, address, 0, 1, ..]) => {
            enter(arbiter).object.wake(address);
            Ok(0)
        }
        (0x22, &[arbiter, address, 1 | 3, 0, low, high]) => {
            // SAFETY: the caller vouches for the word.
            let word = unsafe { &*pointer_to(address) };
            let patience = Patience::from_words(low, high);
            enter(arbiter)
                .object
                .sleep_if_negative(address, word, patience);
            Ok(0)
        }
        (0x23, &[handle]) => {
            enter(handle).is_open.set(false);
            Ok(0)
        }
        (0x24, &[handle, _, low, high]) => {
            let is_signalled = enter(handle).object.wait(Patience::from_words(low, high));
            is_signalled.then_some(0).ok_or(TIMED_OUT)
        }
        (0x27, &[_, CURRENT_THREAD]) => Ok(open(thread::current())),
        (0x28, _) => {
            let ticks = thread::now().ticks();
            return [ticks as u32, (ticks >> 32) as u32, 0];
        }
        _ => panic!("SVC {number:#04x} with {inputs:x?} does not exist under loom"),
    };
    output.map_or_else(|result| [result, 0, 0], |value| [0, value, 0])
}

/// A stale handle is an error here, and not a failed test: the runtime allows for it.
fn set_priority(handle: u32, priority: u32) -> Result<u32, u32> {
    let handle = try_enter(handle).ok_or(INVALID_HANDLE)?;
    thread::priority_of(&handle.object).set(priority);
    Ok(0)
}

fn release(handle: u32, amount: u32) -> Result<u32, u32> {
    let had_room = enter(handle).object.release(amount);
    had_room.then_some(0).ok_or(OVER_MAXIMUM)
}
