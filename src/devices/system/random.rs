//! Random bytes, from the console's security processor.

use crate::Result;
use crate::horizon::services::ps;

/// Fills `bytes` from the system's cryptographic generator.
///
/// On the desktop they are the host's, and in tests they follow the seed.
///
/// # Errors
///
/// If the system gives none. The bytes must then not be used: there is no weaker source behind it.
pub fn fill_random(bytes: &mut [u8]) -> Result<()> {
    ps::fill_random(bytes)
}

/// So many random bytes, as in `u64::from_le_bytes(random()?)`.
///
/// # Errors
///
/// As for [`fill_random`].
pub fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    fill_random(&mut bytes).map(|()| bytes)
}

/// [`fill_random`] as a source for `rand_core` 0.10. Each use blocks for a few requests, so seed a
/// quicker generator from it.
#[cfg(feature = "rand_core")]
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemRng;

#[cfg(feature = "rand_core")]
impl rand_core::TryRng for SystemRng {
    type Error = crate::Error;

    fn try_next_u32(&mut self) -> Result<u32> {
        random().map(u32::from_le_bytes)
    }

    fn try_next_u64(&mut self) -> Result<u64> {
        random().map(u64::from_le_bytes)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<()> {
        fill_random(bytes)
    }
}

#[cfg(feature = "rand_core")]
impl rand_core::TryCryptoRng for SystemRng {}

/// # Safety
///
/// `start` must be valid for writing `length` bytes.
pub unsafe fn fill_uninitialised(start: *mut u8, length: usize) -> Result<()> {
    // SAFETY: the caller vouches for the memory, which is initialised before it is borrowed.
    fill_random(unsafe {
        start.write_bytes(0, length);
        core::slice::from_raw_parts_mut(start, length)
    })
}

/// Makes [`system::fill_random`](crate::system::fill_random) the back end of `getrandom` 0.3 and 0.4.
///
/// Call it once, in a program that depends on `getrandom` and is built with
/// `--cfg getrandom_backend="custom"`. `docs/guide/system.md` has the steps.
#[macro_export]
macro_rules! getrandom_backend {
    () => {
        #[allow(unexpected_cfgs)]
        const _: () = {
            // Otherwise the linker would only say that there is no C library.
            #[cfg(all(target_os = "horizon", not(getrandom_backend = "custom")))]
            ::core::compile_error!(
                "`getrandom` is not told to use this back end: in .cargo/config.toml, under [build], \
                 set rustflags = ['--cfg', 'getrandom_backend=\"custom\"']"
            );

            #[unsafe(no_mangle)]
            unsafe extern "Rust" fn __getrandom_v03_custom(
                start: *mut u8,
                length: usize,
            ) -> ::core::result::Result<(), ::getrandom::Error> {
                // SAFETY: `getrandom` passes a buffer that may be written.
                let filled = unsafe { $crate::__private::fill_uninitialised(start, length) };
                filled.map_err(|_| ::getrandom::Error::UNEXPECTED)
            }
        };
    };
}
