//! An imitation of libctru and newlib, which finds a thread's state as they do.

use core::alloc::Layout;
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU32};

use leveret::Result;
use leveret::horizon::RawHandle;
use leveret::host::{self, Arbitration, Libctru, ThreadLocals, ThreadMemory};
use leveret::ipc::{Client, ProcessId};
use leveret::test::require_own_process;

use crate::raw::{self, Global, address_of, pointer_to};

pub const MARK: u32 = 0x2154_5624;
pub const IMAGE: [u8; 12] = *b"initial data";
pub const LOCAL_BYTES: usize = 3080;
const STATE_BYTES: usize = 320;
/// Fills a state from `init_state` to `reclaim_state`, but for its `errno`.
const READY: u8 = 0x5A;

static MAIN_LOCALS: Global<[u8; 8 + LOCAL_BYTES]> = Global::new([0; _]);
static MAIN_STATE: Global<[u8; STATE_BYTES]> = Global::new([0; _]);

pub static ARBITER: AtomicU32 = AtomicU32::new(0);
pub static SERVICE_MANAGER: AtomicU32 = AtomicU32::new(0);
pub static RECLAIMED: AtomicU32 = AtomicU32::new(0);
static EXIT_HANDLER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

#[repr(C)]
pub struct Arguments<const BYTES: usize>(pub u32, pub [u8; BYTES]);

pub struct Imitation {
    pub alignment: usize,
    pub has_room_at_exit: bool,
    pub arguments: Option<&'static Arguments<48>>,
}

pub const USUAL: Imitation = Imitation {
    alignment: 4,
    has_room_at_exit: true,
    arguments: None,
};

// SAFETY: each method does what libctru's would.
unsafe impl Libctru for Imitation {
    fn thread_locals(&self) -> ThreadLocals {
        ThreadLocals {
            image: &IMAGE,
            main: ptr::slice_from_raw_parts(MAIN_LOCALS.as_ptr().wrapping_add(8), LOCAL_BYTES),
            alignment: self.alignment,
        }
    }

    fn main_state(&self) -> *const u8 {
        MAIN_STATE.as_ptr()
    }

    fn state_layout(&self) -> Layout {
        Layout::new::<[u64; STATE_BYTES / 8]>()
    }

    unsafe fn init_state(&self, state: *mut u8) {
        assert!(state.cast::<u64>().is_aligned());
        // SAFETY: the caller's promise.
        unsafe {
            state.write_bytes(READY, STATE_BYTES);
            state.write_bytes(0, 4);
        }
    }

    unsafe fn reclaim_state(&self, state: *mut u8) {
        // `free` would look the state up.
        assert_eq!(errno().cast(), state);
        // SAFETY: the caller's promise.
        unsafe { state.write_bytes(0xDD, STATE_BYTES) };
        RECLAIMED.fetch_add(1, Relaxed);
    }

    unsafe fn arbitrate(&self, request: Arbitration) {
        let registers = [
            ARBITER.load(Relaxed),
            address_of(request.address.cast()),
            request.kind.into(),
            request.value as u32,
            request.timeout as u32,
            (request.timeout >> 32) as u32,
        ];
        // SAFETY: the caller's promise.
        let [result, ..] = unsafe { raw::svc::<{ raw::ARBITRATE }>(registers) };
        assert!(result as i32 >= 0, "arbitration failed: {result:#x}");
    }

    fn service_manager(&self) -> Option<RawHandle> {
        Some(RawHandle(SERVICE_MANAGER.load(Relaxed))).filter(|handle| handle.0 != 0)
    }

    fn arguments(&self) -> *const u32 {
        self.arguments.map_or(ptr::null(), ptr::from_ref).cast()
    }

    fn at_exit(&self, handler: extern "C" fn()) -> bool {
        if self.has_room_at_exit {
            EXIT_HANDLER.store(handler as *mut (), Relaxed);
        }
        self.has_room_at_exit
    }
}

leveret::commands! {
    struct RegisterClient = 0x0001_0002 { client: ProcessId };
}

/// What libctru does before `main`.
pub fn start_up() -> Result<()> {
    require_own_process()?;
    raw::set_word(0x00, MARK);
    raw::set_word(0x04, 0);
    raw::set_word(0x08, address_of(MAIN_STATE.as_ptr()));
    raw::set_word(0x0C, address_of(MAIN_LOCALS.as_ptr()));

    // SAFETY: the call takes nothing.
    let arbiter = raw::created(unsafe { raw::svc::<{ raw::CREATE_ARBITER }>([0; _]) });
    ARBITER.store(arbiter.into_raw().0, Relaxed);

    let name = address_of(c"srv:".as_ptr().cast());
    // SAFETY: the call only reads the name.
    let port = raw::created(unsafe { raw::svc::<{ raw::CONNECT_TO_PORT }>([0, name, 0, 0, 0, 0]) });
    let client = ProcessId::default();
    Client::from(port.try_clone()?).blocking_call(RegisterClient { client })?;
    SERVICE_MANAGER.store(port.into_raw().0, Relaxed);
    Ok(())
}

/// A program that has attached Leveret, with room for every thread.
pub fn attached() -> Result<()> {
    static MEMORY: ThreadMemory<{ 128 * 1024 }> = ThreadMemory::new();
    start_up()?;
    host::attach(&USUAL, &MEMORY).map(drop)
}

/// `exit`, as far as its handlers.
pub fn run_exit_handlers() {
    let handler = EXIT_HANDLER.load(Relaxed);
    assert!(!handler.is_null());
    // SAFETY: `at_exit` stored such a function.
    unsafe { core::mem::transmute::<*mut (), extern "C" fn()>(handler)() };
}

/// `__errno`, which panics where libctru would break.
pub fn errno() -> *mut i32 {
    assert_eq!(raw::word(0x00), MARK, "libctru does not know this thread");
    let state = pointer_to(raw::word(0x08));
    // SAFETY: a marked thread has a state.
    let rest = unsafe { core::slice::from_raw_parts(state.add(4), STATE_BYTES - 4) };
    assert!(state == MAIN_STATE.as_ptr() || rest.iter().all(|&byte| byte == READY));
    state.cast()
}

/// The thread-locals, where code compiled for this `alignment` looks for them.
pub fn locals(alignment: usize) -> *mut [u8; LOCAL_BYTES] {
    let thread_pointer = pointer_to(raw::word(0x0C));
    assert_eq!(thread_pointer.addr() % alignment, 0);
    thread_pointer.wrapping_add(alignment.max(8)).cast()
}

/// Checks that the calling thread is new to libctru, then leaves `tag` all over its memory.
pub fn take_possession(alignment: usize, tag: u8) {
    // SAFETY: both are this thread's own.
    let (errno, locals) = unsafe { (&mut *errno(), &mut *locals(alignment)) };
    assert_eq!(*errno, 0);
    assert_eq!(locals[..IMAGE.len()], IMAGE);
    assert!(locals[IMAGE.len()..].iter().all(|&byte| byte == 0));
    let mut settings = [0x04].into_iter().chain((0x10..0x40).step_by(4));
    assert!(settings.all(|offset| raw::word(offset) == 0));
    *errno = tag.into();
    locals.fill(tag);
    // `fsUseSession`.
    raw::set_word(0x10, 0x2146_5324);
}

pub fn is_still_in_possession(alignment: usize, tag: u8) -> bool {
    // SAFETY: both are this thread's own.
    let (errno, locals) = unsafe { (*errno(), &*locals(alignment)) };
    errno == tag.into() && locals.iter().all(|&byte| byte == tag)
}
