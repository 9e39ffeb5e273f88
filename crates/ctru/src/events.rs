//! libctru's callbacks, as events that tasks wait for.
//!
//! No callback here uses its data word: libctru stores the function and the word one after the
//! other, so a new function can be called with an old word.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr;

use leveret::host::EventSource;

/// An interrupt of the GPU or the screens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Gsp {
    /// The first unit has filled its memory.
    FirstFill = ctru_sys::GSPGPU_EVENT_PSC0,
    /// The second unit has filled its memory.
    SecondFill = ctru_sys::GSPGPU_EVENT_PSC1,
    /// The top screen's vertical blank.
    TopVblank = ctru_sys::GSPGPU_EVENT_VBlank0,
    /// The bottom screen's vertical blank.
    BottomVblank = ctru_sys::GSPGPU_EVENT_VBlank1,
    /// A display transfer or texture copy has ended.
    Transfer = ctru_sys::GSPGPU_EVENT_PPF,
    /// A command list has ended.
    CommandList = ctru_sys::GSPGPU_EVENT_P3D,
    /// A DMA has ended.
    Dma = ctru_sys::GSPGPU_EVENT_DMA,
}

/// A change in the program's life cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Apt {
    /// The HOME Menu or an applet takes over.
    Suspend = ctru_sys::APTHOOK_ONSUSPEND,
    /// The program is back from there.
    Restore = ctru_sys::APTHOOK_ONRESTORE,
    /// The console goes to sleep.
    Sleep = ctru_sys::APTHOOK_ONSLEEP,
    /// It has woken.
    WakeUp = ctru_sys::APTHOOK_ONWAKEUP,
}

static GSP: [EventSource; 7] = [const { EventSource::new() }; _];
static APT: [EventSource; 4] = [const { EventSource::new() }; _];
static AUDIO_FRAMES: EventSource = EventSource::new();

/// Takes libctru's one callback for `event`, in place of any other, and gives its events.
///
/// citro3d needs both vblank callbacks itself. In such a program, raise an [`EventSource`] of your
/// own in the frame loop.
pub fn gsp(event: Gsp) -> &'static EventSource {
    extern "C" fn raise<const EVENT: usize>(_: *mut c_void) {
        GSP[EVENT].raise();
    }
    let callbacks: [extern "C" fn(*mut c_void); GSP.len()] = [
        raise::<0>, raise::<1>, raise::<2>, raise::<3>, raise::<4>, raise::<5>, raise::<6>,
    ];
    let callback = callbacks[event as usize];
    // SAFETY: the callback may run at any time, on any thread.
    unsafe { ctru_sys::gspSetEventCallback(event as u8, Some(callback), ptr::null_mut(), false) };
    &GSP[event as usize]
}

/// Takes libctru's one audio callback, in place of any other, and gives an event for each frame
/// of 160 samples. Call it after `ndspInit`, which clears the callback.
pub fn audio_frames() -> &'static EventSource {
    extern "C" fn raise(_: *mut c_void) {
        AUDIO_FRAMES.raise();
    }
    // SAFETY: the callback may run at any time, on any thread.
    unsafe { ctru_sys::ndspSetCallback(Some(raise), ptr::null_mut()) };
    &AUDIO_FRAMES
}

/// The events of an APT hook, from [`init`](crate::init) on. Other hooks run as before.
///
/// libctru calls the hooks inside `aptMainLoop`, and waits for no task. So the main thread's tasks
/// hear of a suspension once it is over.
pub fn apt(event: Apt) -> &'static EventSource {
    &APT[event as usize]
}

/// # Safety
///
/// Only once, and on the main thread, where libctru walks its list of hooks.
pub(crate) unsafe fn hook_apt() {
    static mut COOKIE: MaybeUninit<ctru_sys::aptHookCookie> = MaybeUninit::uninit();
    // The exit hook is left out: it runs after `exit` has stopped Leveret.
    extern "C" fn raise(hook: ctru_sys::APT_HookType, _: *mut c_void) {
        if let Some(source) = APT.get(usize::from(hook)) {
            source.raise();
        }
    }
    // SAFETY: the cookie is libctru's from now on, and the caller vouches for the rest.
    unsafe { ctru_sys::aptHook((&raw mut COOKIE).cast(), Some(raise), ptr::null_mut()) };
}
