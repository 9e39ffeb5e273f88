//! A `no_std` program on `ctru-sys`. Workers call newlib, while a task counts libctru's vblanks.
#![no_std]
#![no_main]

use core::ffi::{c_char, c_int, c_void};
use core::fmt::{self, Write};
use core::panic::PanicInfo;
use core::{ptr, slice};

use leveret::future::join;
use leveret::host::EventSource;
use leveret::time::Duration;
use leveret::worker::spawn_blocking;
use leveret::{Error, ErrorKind, Executor, Result, fs, task_pool, thread};
use leveret_ctru::ThreadMemory;
use leveret_ctru::events::{self, Gsp};

unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> c_int;
    fn calloc(count: usize, size: usize) -> *mut c_void;
    fn free(memory: *mut c_void);
}

static THREADS: ThreadMemory<{ 32 * 1024 }> = ThreadMemory::new();

/// The console that libctru draws.
struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the format reads that many bytes.
        unsafe { printf(c"%.*s".as_ptr(), text.len() as c_int, text.as_ptr()) };
        Ok(())
    }
}

fn say(line: fmt::Arguments<'_>) {
    let _ = writeln!(Console, "{line}");
}

/// Runs on a worker, which can call `calloc` and `printf` like any thread of libctru's.
fn count_primes(below: usize) -> Result<usize> {
    // SAFETY: it takes no pointer.
    let memory = unsafe { calloc(below, size_of::<bool>()) };
    if memory.is_null() {
        return Err(Error::new(ErrorKind::LimitReached, "no room for the sieve"));
    }
    // SAFETY: the memory is ours, and zeroed.
    let is_composite = unsafe { slice::from_raw_parts_mut(memory.cast::<bool>(), below) };
    let mut primes = 0;
    for number in 2..below {
        if !is_composite[number] {
            primes += 1;
            for multiple in (2 * number..below).step_by(number) {
                is_composite[multiple] = true;
            }
        }
    }
    let share = 100.0 * primes as f64 / below as f64;
    // SAFETY: the memory is not used again, and the format fits its arguments.
    unsafe {
        free(memory);
        printf(c"worker: %.2f%% of %zu are prime\n".as_ptr(), share, below);
    }
    Ok(primes)
}

async fn work(vblank: &'static EventSource) -> Result<()> {
    let mut frames = vblank.listen();
    let few = spawn_blocking(|| count_primes(10_000));
    let many = spawn_blocking(|| count_primes(100_000));
    let (few, many) = join(few, many).await;
    say(format_args!("task: {} and {} primes", few??, many??));
    say(format_args!("task: that took {} frames", frames.take()));

    fs::write("/leveret-on-ctru-sys.txt", b"saved by Leveret\n").await?;
    say(format_args!("task: saved. START leaves."));
    Ok(())
}

async fn work_and_report(vblank: &'static EventSource) {
    if let Err(error) = work(vblank).await {
        say(format_args!("error: {error}"));
    }
}

task_pool!(static WORK: [work_and_report; 1]);

/// Runs frames until the player leaves. `each_frame` must wait for the next one.
fn frame_loop(mut each_frame: impl FnMut()) {
    // SAFETY: libctru has started APT and HID, and this is the main thread.
    while unsafe { ctru_sys::aptMainLoop() } {
        // SAFETY: as above.
        let pressed = unsafe {
            ctru_sys::hidScanInput();
            ctru_sys::hidKeysDown()
        };
        if pressed & ctru_sys::KEY_START != 0 {
            return;
        }
        each_frame();
    }
}

fn run() -> Result<()> {
    leveret_ctru::init(&THREADS)?;
    let vblank = events::gsp(Gsp::TopVblank);
    let mut executor = Executor::new()?;
    WORK.spawn(executor.spawner(), || work_and_report(vblank))?;
    // In place of `gspWaitForVBlank`: tasks run until the frame ends.
    frame_loop(|| _ = executor.block_on(vblank.listen().wait()));
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: nothing else uses the screens, and null names libctru's own console.
    unsafe {
        ctru_sys::gfxInitDefault();
        ctru_sys::consoleInit(ctru_sys::GFX_TOP, ptr::null_mut());
    }
    if let Err(error) = run() {
        say(format_args!("error: {error}"));
        frame_loop(|| thread::sleep(Duration::from_millis(16)));
    }
    // A worker may still be printing, so Leveret stops before the screens do.
    let has_stopped = leveret::shutdown().is_ok();
    // SAFETY: it pairs with `gfxInitDefault`.
    unsafe { ctru_sys::gfxExit() };
    c_int::from(!has_stopped)
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    leveret::println!("{info}");
    loop {
        // SAFETY: it takes no pointer.
        unsafe { ctru_sys::svcBreak(ctru_sys::USERBREAK_PANIC) };
    }
}
