//! Sound on Linux. PipeWire and PulseAudio both offer ALSA's default device.
//!
//! The library is loaded at run time, since the crates for ALSA need its headers to build.

use std::error::Error;
use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::ptr;

use leveret_sim::front_end::{SAMPLE_RATE, Sample};
use libloading::Library;

use super::{LATENCY, Pieces};

const PLAYBACK: c_int = 0;
const SIGNED_16_BITS: c_int = if cfg!(target_endian = "little") { 2 } else { 3 };
const INTERLEAVED_WRITES: c_int = 3;

type Pcm = *mut c_void;
/// Its arguments are pointers and numbers that only describe the error.
type ErrorHandler =
    extern "C" fn(*const c_char, c_int, *const c_char, c_int, *const c_char, *mut c_void);

/// Functions of `alsa/pcm.h` and `alsa/error.h`.
struct Alsa {
    set_error_handler: unsafe extern "C" fn(ErrorHandler) -> *mut c_void,
    describe: unsafe extern "C" fn(c_int) -> *const c_char,
    open: unsafe extern "C" fn(*mut Pcm, *const c_char, c_int, c_int) -> c_int,
    set_params: unsafe extern "C" fn(Pcm, c_int, c_int, c_uint, c_uint, c_int, c_uint) -> c_int,
    write: unsafe extern "C" fn(Pcm, *const Sample, c_ulong) -> c_long,
    recover: unsafe extern "C" fn(Pcm, c_int, c_int) -> c_int,
    drain: unsafe extern "C" fn(Pcm) -> c_int,
    prepare: unsafe extern "C" fn(Pcm) -> c_int,
    close: unsafe extern "C" fn(Pcm) -> c_int,
}

impl Alsa {
    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: ALSA's initialisers ask nothing of the process.
        let library = Box::leak(Box::new(unsafe { Library::new("libasound.so.2") }?));
        // SAFETY: each field has the type of its C declaration, and the library is never unloaded.
        unsafe {
            Ok(Self {
                set_error_handler: *library.get(b"snd_lib_error_set_local")?,
                describe: *library.get(b"snd_strerror")?,
                open: *library.get(b"snd_pcm_open")?,
                set_params: *library.get(b"snd_pcm_set_params")?,
                write: *library.get(b"snd_pcm_writei")?,
                recover: *library.get(b"snd_pcm_recover")?,
                drain: *library.get(b"snd_pcm_drain")?,
                prepare: *library.get(b"snd_pcm_prepare")?,
                close: *library.get(b"snd_pcm_close")?,
            })
        }
    }

    fn check(&self, result: c_int) -> Result<(), String> {
        if result >= 0 {
            return Ok(());
        }
        // SAFETY: it gives a terminated string for any number.
        let text = unsafe { CStr::from_ptr((self.describe)(result)) };
        Err(format!("ALSA says '{}'", text.to_string_lossy()))
    }
}

struct Device {
    alsa: Alsa,
    /// Open until the drop.
    pcm: Pcm,
}

impl Device {
    fn open(alsa: Alsa) -> Result<Self, String> {
        extern "C" fn ignore(
            _: *const c_char,
            _: c_int,
            _: *const c_char,
            _: c_int,
            _: *const c_char,
            _: *mut c_void,
        ) {
        }
        // SAFETY: the handler does nothing. Without it, a missing device prints eight lines.
        unsafe { (alsa.set_error_handler)(ignore) };
        let mut pcm = ptr::null_mut();
        // SAFETY: the pointers are valid for the call.
        alsa.check(unsafe { (alsa.open)(&mut pcm, c"default".as_ptr(), PLAYBACK, 0) })?;
        let device = Self { alsa, pcm };

        let (channels, resamples, micros) = (2, 1, LATENCY.as_micros() as c_uint);
        // SAFETY: the device is open.
        device.alsa.check(unsafe {
            (device.alsa.set_params)(
                pcm,
                SIGNED_16_BITS,
                INTERLEAVED_WRITES,
                channels,
                SAMPLE_RATE,
                resamples,
                micros,
            )
        })?;
        Ok(device)
    }

    fn write(&self, mut samples: &[Sample]) -> Result<(), String> {
        let Self { alsa, pcm } = self;
        while !samples.is_empty() {
            // SAFETY: the device is open, and its frames have the layout of a `Sample`.
            let result = unsafe { (alsa.write)(*pcm, samples.as_ptr(), samples.len() as c_ulong) };
            match usize::try_from(result) {
                Ok(written) => samples = &samples[written..],
                // SAFETY: the device is open.
                Err(_) => alsa.check(unsafe { (alsa.recover)(*pcm, result as c_int, 1) })?,
            }
        }
        Ok(())
    }

    /// Plays what is left, even if that is too short to have started the device.
    fn flush(&self) -> Result<(), String> {
        // SAFETY: the device is open. Draining fails only if it has run dry, which preparing mends.
        self.alsa.check(unsafe {
            (self.alsa.drain)(self.pcm);
            (self.alsa.prepare)(self.pcm)
        })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: the device is open, and is not used again.
        unsafe { (self.alsa.close)(self.pcm) };
    }
}

pub fn play_to_end(pieces: Pieces) -> Result<(), Box<dyn Error>> {
    let device = Device::open(Alsa::load()?)?;
    for first in &pieces {
        let mut next = Ok(first);
        while let Ok(samples) = next {
            device.write(&samples)?;
            next = pieces.recv_timeout(LATENCY);
        }
        device.flush()?;
    }
    Ok(())
}
