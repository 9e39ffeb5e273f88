//! The supervisor calls, with their registers in order.

use super::clock::KernelTimeout;
use super::seam::{address_of, call};
use super::{Handle, RawHandle, ResultCode};
use crate::base::primitives::AtomicI32;

pub(crate) type Result<T> = core::result::Result<T, ResultCode>;

/// How a wait that did not fail ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waited {
    Signalled,
    TimedOut,
}

pub(super) fn status([result, ..]: [u32; 3]) -> Result<()> {
    ResultCode::from_bits(result).check()
}

pub(super) fn value(outputs: [u32; 3]) -> Result<u32> {
    status(outputs).map(|()| outputs[1])
}

/// Issues a call that touches none of the program's memory and ends no handle's life.
///
/// A bad handle only makes such a call fail.
#[inline(always)]
fn plain<const NUMBER: u8, const COUNT: usize>(inputs: [u32; COUNT]) -> [u32; 3] {
    // SAFETY: this file passes only the numbers of calls for which any input is safe.
    unsafe { call::<NUMBER, COUNT>(inputs) }
}

/// Takes the handle that a call has just made.
pub(super) fn created(outputs: [u32; 3]) -> Result<Handle> {
    // SAFETY: the kernel made it for this caller alone.
    value(outputs).map(|raw| unsafe { Handle::from_raw(RawHandle(raw)) })
}

fn created_pair(outputs: [u32; 3]) -> Result<(Handle, Handle)> {
    Ok((created(outputs)?, created([outputs[0], outputs[2], 0])?))
}

/// Ends the process. Horizon has no exit status; the model reads one from r0.
pub(crate) fn exit_process(status: u8) -> ! {
    loop {
        plain::<0x03, _>([0x4C56_0000 | u32::from(status)]);
    }
}

/// # Safety
///
/// The memory below `stack_top` must be the new thread's alone until its handle is signalled,
/// and `entry` must be sound to call there with `argument`.
pub(crate) unsafe fn create_thread(
    entry: unsafe extern "C" fn(u32),
    argument: u32,
    stack_top: *mut u8,
    priority: u8,
    core: u32,
) -> Result<Handle> {
    let entry = address_of(entry as *const u8);
    let inputs = [
        priority.into(),
        entry,
        argument,
        address_of(stack_top),
        core,
    ];
    // SAFETY: the caller vouches for the stack and the entry.
    created(unsafe { call::<0x08, _>(inputs) })
}

/// # Safety
///
/// Only as the last act of a thread's entry function: on the desktop this returns.
pub(crate) unsafe fn exit_thread() {
    // SAFETY: nothing on the stack is still in use.
    unsafe { call::<0x09, _>([]) };
}

pub(crate) fn sleep_thread(time: KernelTimeout) {
    plain::<0x0A, _>(time.words());
}

pub(crate) fn thread_priority(thread: RawHandle) -> Result<u32> {
    value(plain::<0x0B, _>([0, thread.0]))
}

pub(crate) fn set_thread_priority(thread: RawHandle, priority: u32) -> Result<()> {
    status(plain::<0x0C, _>([thread.0, priority]))
}

pub(crate) fn create_mutex() -> Result<Handle> {
    created(plain::<0x13, _>([0, 0]))
}

pub(crate) fn release_mutex(mutex: RawHandle) -> Result<()> {
    status(plain::<0x14, _>([mutex.0]))
}

pub(crate) fn create_semaphore(initial: u32, maximum: u32) -> Result<Handle> {
    created(plain::<0x15, _>([0, initial, maximum]))
}

pub(crate) fn release_semaphore(semaphore: RawHandle, amount: u32) -> Result<()> {
    status(plain::<0x16, _>([0, semaphore.0, amount]))
}

pub(crate) fn create_event(reset: u32) -> Result<Handle> {
    created(plain::<0x17, _>([0, reset]))
}

pub(crate) fn signal_event(event: RawHandle) -> Result<()> {
    status(plain::<0x18, _>([event.0]))
}

pub(crate) fn clear_event(event: RawHandle) -> Result<()> {
    status(plain::<0x19, _>([event.0]))
}

pub(crate) fn create_timer(reset: u32) -> Result<Handle> {
    created(plain::<0x1A, _>([0, reset]))
}

pub(crate) fn set_timer(
    timer: RawHandle,
    first: KernelTimeout,
    period: KernelTimeout,
) -> Result<()> {
    let ([first_low, first_high], [period_low, period_high]) = (first.words(), period.words());
    let inputs = [timer.0, period_low, first_low, first_high, period_high];
    status(plain::<0x1B, _>(inputs))
}

pub(crate) fn cancel_timer(timer: RawHandle) -> Result<()> {
    status(plain::<0x1C, _>([timer.0]))
}

pub(crate) fn clear_timer(timer: RawHandle) -> Result<()> {
    status(plain::<0x1D, _>([timer.0]))
}

pub(crate) fn create_arbiter() -> Result<Handle> {
    created(plain::<0x21, _>([]))
}

/// Sleeps if `word` is negative. The result does not tell a wake from a timeout, so none is given.
pub(crate) fn sleep_if_negative(arbiter: RawHandle, word: &AtomicI32, timeout: KernelTimeout) {
    let kind = if timeout == KernelTimeout::FOREVER {
        1
    } else {
        3
    };
    let [low, high] = timeout.words();
    // SAFETY: these two kinds of arbitration only read the word.
    unsafe { call::<0x22, _>([arbiter.0, address_of(word), kind, 0, low, high]) };
}

pub(crate) fn wake_sleeper(arbiter: RawHandle, word: &AtomicI32) {
    // SAFETY: this kind of arbitration uses the address only as a name.
    unsafe { call::<0x22, _>([arbiter.0, address_of(word), 0, 1, 0, 0]) };
}

/// # Safety
///
/// The caller must own the handle, and not use it again.
pub(crate) unsafe fn close_handle(handle: RawHandle) {
    // SAFETY: nobody else counts on the handle.
    unsafe { call::<0x23, _>([handle.0]) };
}

pub(crate) fn wait(handle: RawHandle, timeout: KernelTimeout) -> Result<Waited> {
    let [low, high] = timeout.words();
    let [result, ..] = plain::<0x24, _>([handle.0, 0, low, high]);
    match ResultCode::from_bits(result) {
        ResultCode::TIMEOUT => Ok(Waited::TimedOut),
        result => result.check().map(|()| Waited::Signalled),
    }
}

pub(crate) fn duplicate_handle(handle: RawHandle) -> Result<Handle> {
    created(plain::<0x27, _>([0, handle.0]))
}

pub(crate) fn system_tick() -> u64 {
    let [low, high, _] = plain::<0x28, _>([]);
    u64::from(high) << 32 | u64::from(low)
}

/// The low word of the answer, if the kernel knows the question.
pub(crate) fn system_info(kind: u32, parameter: u32) -> Option<u32> {
    let [result, low, _] = plain::<0x2A, _>([0, kind, parameter]);
    (result == 0).then_some(low)
}

pub(crate) fn connect_to_port(name: &core::ffi::CStr) -> Result<Handle> {
    // SAFETY: the kernel only reads the name, up to its terminator.
    created(unsafe { call::<0x2D, _>([0, address_of(name.as_ptr())]) })
}

/// # Safety
///
/// The thread's command buffer and receive slots must name only memory and handles that the
/// kernel and the server may use as their descriptors say.
pub(crate) unsafe fn send_sync_request(session: RawHandle) -> Result<()> {
    // SAFETY: the caller vouches for the message.
    status(unsafe { call::<0x32, _>([session.0]) })
}

pub(crate) fn thread_id(thread: RawHandle) -> Result<u32> {
    value(plain::<0x37, _>([0, thread.0]))
}

pub(crate) fn resource_limits() -> Result<Handle> {
    created(plain::<0x38, _>([0, RawHandle::CURRENT_PROCESS.0]))
}

/// A resource's limit and how much of it is in use.
pub(crate) fn resource_usage(limits: RawHandle, name: u32) -> Result<(i64, i64)> {
    let (mut limit, mut used) = (0_i64, 0_i64);
    let inputs = |output: *mut i64| [address_of(output), limits.0, address_of(&name), 1];
    // SAFETY: the kernel reads one name and writes one value.
    status(unsafe { call::<0x39, _>(inputs(&raw mut limit)) })?;
    // SAFETY: as above.
    status(unsafe { call::<0x3A, _>(inputs(&raw mut used)) })?;
    Ok((limit, used))
}

/// Stops the program as one that has panicked.
#[cfg(target_os = "horizon")]
pub(crate) fn break_on_panic() -> ! {
    plain::<0x3C, _>([0, 0, 0]);
    // A debugger or an emulator may return from the break.
    exit_process(101)
}

/// Only Leveret's model reads `line` and `goes_on`, and joins the pieces of a line.
pub(crate) fn output_debug_string(piece: &str, line: u32, goes_on: bool) {
    let tag = if goes_on { 0x4C56_474F } else { 0 };
    // SAFETY: the kernel only reads the text.
    unsafe { call::<0x3D, _>([address_of(piece.as_ptr()), piece.len() as u32, tag, line]) };
}

/// The index of a handle that was signalled, the lowest if several were.
pub(crate) fn wait_any(handles: &[RawHandle]) -> Result<usize> {
    value(wait_many(handles, KernelTimeout::FOREVER)).map(|index| index as usize)
}

/// As [`wait_any`], but gives `None` after `timeout`.
pub(crate) fn wait_any_for(handles: &[RawHandle], timeout: KernelTimeout) -> Result<Option<usize>> {
    let outputs = wait_many(handles, timeout);
    let timed_out = ResultCode::from_bits(outputs[0]) == ResultCode::TIMEOUT;
    value(outputs).map(|index| (!timed_out).then_some(index as usize))
}

fn wait_many(handles: &[RawHandle], timeout: KernelTimeout) -> [u32; 3] {
    let [low, high] = timeout.words();
    let inputs = [
        low,
        address_of(handles.as_ptr()),
        handles.len() as u32,
        0,
        high,
    ];
    // SAFETY: the kernel only reads the list.
    unsafe { call::<0x25, _>(inputs) }
}

/// An unnamed port: its server's end, then its client's.
pub(crate) fn create_port(most_sessions: u32) -> Result<(Handle, Handle)> {
    created_pair(plain::<0x47, _>([0, 0, 0, most_sessions]))
}

pub(crate) fn create_session_to_port(client_port: RawHandle) -> Result<Handle> {
    created(plain::<0x48, _>([0, client_port.0]))
}

/// A session: its server's end, then its client's.
pub(crate) fn create_session() -> Result<(Handle, Handle)> {
    created_pair(plain::<0x49, _>([]))
}

pub(crate) fn accept_session(server_port: RawHandle) -> Result<Handle> {
    created(plain::<0x4A, _>([0, server_port.0]))
}

/// Answers `session`, if it is one, then waits for any of `handles`, if there are any. Gives the
/// index too, since a closed session is reported as a failure with its index.
///
/// # Safety
///
/// As for [`send_sync_request`].
pub(crate) unsafe fn reply_and_receive(
    handles: &[RawHandle],
    session: RawHandle,
) -> (Result<()>, usize) {
    // The kernel wants a list even if it is empty.
    let list = handles
        .first()
        .map_or(&raw const session, |_| handles.as_ptr());
    let inputs = [0, address_of(list), handles.len() as u32, session.0];
    // SAFETY: the kernel only reads the list, and the caller vouches for the message.
    let outputs = unsafe { call::<0x4F, _>(inputs) };
    (status(outputs), outputs[1] as usize)
}
