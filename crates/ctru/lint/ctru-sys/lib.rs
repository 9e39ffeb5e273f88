//! The names and types of what the adapter and its examples use of `ctru-sys`, for lints alone.
#![no_std]
#![allow(non_camel_case_types, non_upper_case_globals)]

use core::ffi::{c_char, c_void};

pub type APT_HookType = u8;
pub const APTHOOK_ONSUSPEND: APT_HookType = 0;
pub const APTHOOK_ONRESTORE: APT_HookType = 1;
pub const APTHOOK_ONSLEEP: APT_HookType = 2;
pub const APTHOOK_ONWAKEUP: APT_HookType = 3;

pub const GSPGPU_EVENT_PSC0: u8 = 0;
pub const GSPGPU_EVENT_PSC1: u8 = 1;
pub const GSPGPU_EVENT_VBlank0: u8 = 2;
pub const GSPGPU_EVENT_VBlank1: u8 = 3;
pub const GSPGPU_EVENT_PPF: u8 = 4;
pub const GSPGPU_EVENT_P3D: u8 = 5;
pub const GSPGPU_EVENT_DMA: u8 = 6;

pub const GFX_TOP: u8 = 0;
pub const KEY_START: u32 = 8;
pub const USERBREAK_PANIC: u8 = 0;

#[repr(C)]
pub struct aptHookCookie([usize; 3]);

type Callback = Option<unsafe extern "C" fn(*mut c_void)>;
type Hook = Option<unsafe extern "C" fn(APT_HookType, *mut c_void)>;

unsafe extern "C" {
    pub fn aptHook(cookie: *mut aptHookCookie, hook: Hook, data: *mut c_void);
    pub fn aptMainLoop() -> bool;
    pub fn consoleInit(screen: u8, console: *mut c_void) -> *mut c_void;
    pub fn envGetSystemArgList() -> *const c_char;
    pub fn gfxExit();
    pub fn gfxInitDefault();
    pub fn gspSetEventCallback(event: u8, callback: Callback, data: *mut c_void, is_once: bool);
    pub fn hidKeysDown() -> u32;
    pub fn hidScanInput();
    pub fn ndspSetCallback(callback: Callback, data: *mut c_void);
    pub fn srvGetSessionHandle() -> *mut u32;
    pub fn svcBreak(reason: u8);
    pub fn syncArbitrateAddressWithTimeout(word: *mut i32, kind: u8, value: i32, ns: i64) -> i32;
}
