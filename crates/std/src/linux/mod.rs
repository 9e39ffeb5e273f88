//! Makes `std`'s threads, locks and clocks those of the model, on Linux.
//!
//! The model lets one thread run at a time, so a thread that blocked in the host would stop them all.
//! A function that is defined here replaces the C library's for the whole process. It serves the
//! program's own calls, and passes on those of the model, the window and the test harness.

/// The C library's own function of this name.
macro_rules! host {
    ($name:ident: $type:ty) => {{
        use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
        // Not a `OnceLock`, which may call these functions.
        static FOUND: AtomicPtr<libc::c_void> = AtomicPtr::new(std::ptr::null_mut());
        if FOUND.load(Relaxed).is_null() {
            let name = concat!(stringify!($name), "\0");
            // SAFETY: the name is a C string.
            let address = unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()) };
            FOUND.store(address, Relaxed);
        }
        // SAFETY: the address is null, or that of a function whose type the caller has stated.
        unsafe { std::mem::transmute::<*mut libc::c_void, Option<$type>>(FOUND.load(Relaxed)) }
            .expect("the C library is linked dynamically")
    }};
}

mod clock;
mod futex;
mod process;
mod threads;
