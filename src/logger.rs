//! A backend for the `log` crate that never blocks a task.
//!
//! ```
//! # leveret::test::run(|| -> leveret::Result<()> {
//! leveret::logger::init(log::LevelFilter::Info)?;
//! log::info!("{} carrots left", 3);
//! # Ok(()) });
//! ```
//!
//! A record is formatted where it is made, and queued. A thread at [`Priority::LOW`] passes it to
//! [`println!`](crate::println), so it appears when the program has time to spare. What does not
//! fit in the queue is dropped, and a line says how much. The queue is emptied at the exit, before
//! a panic's report, and by `log::logger().flush()`, which blocks for what is queued at the call.

use core::fmt::{self, Write};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use heapless::{Deque, String, Vec};
use log::{Level, LevelFilter, Metadata, Record};

use crate::config::{LOG_BYTES, LOG_STACK};
use crate::horizon::clock::KernelTimeout;
use crate::horizon::lock::{Guard, Lock};
use crate::horizon::parker::Parker;
use crate::horizon::teardown::{self, Stage, Stop};
use crate::primitives::shared_static;
use crate::rt::print::{Tone, print_in};
use crate::thread::{Builder, Daemon, Priority, Stack};
use crate::{Error, ErrorKind, Result, StuckThread};

/// The longest record, so that its length fits in a byte.
const RECORD_BYTES: usize = u8::MAX as usize;
const CUT: &str = "...";

shared_static! {
    static QUEUE: Lock<Queue> = Lock::new(Queue { bytes: Deque::new(), lost: 0 });
    /// Held from taking a record until it is printed, to keep the order.
    static PRINTING: Lock<()> = Lock::new(());
    static PARKER: Parker = Parker::new();
    static THREAD: Daemon = Daemon::new();
}
static STACK: Stack<LOG_STACK> = Stack::new();
static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

/// Makes Leveret the program's logger, for records up to `level`. A record is cut at 255 bytes.
///
/// # Errors
///
/// [`InUse`](ErrorKind::InUse) if the program has a logger already. Others if the thread cannot
/// start.
pub fn init(level: LevelFilter) -> Result<()> {
    start()?;
    let taken = Error::new(ErrorKind::InUse, "the program has a logger already");
    log::set_logger(&Logger).or(Err(taken))?;
    IS_INSTALLED.store(true, Relaxed);
    log::set_max_level(level);
    Ok(())
}

/// Another logger is left alone: the panic may have come from under its lock.
#[cfg(target_os = "horizon")]
pub(crate) fn flush_before_panic() {
    if IS_INSTALLED.load(Relaxed) {
        // Through the crate, so that a program with no logger links none.
        log::logger().flush();
    }
}

struct Queue {
    /// Each record is its tone, its length and its text.
    bytes: Deque<u8, LOG_BYTES>,
    /// Records dropped after the last one that is queued. Until they are reported, all are.
    lost: u32,
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record<'_>) {
        let mut text = Text(String::new());
        if write!(text, "{:<5} {}", record.level(), record.args()).is_err() {
            let _ = text.0.push_str(CUT);
        }
        let tone = match record.level() {
            Level::Error => Tone::Error,
            Level::Warn => Tone::Warning,
            _ => Tone::Plain,
        };
        let bytes = [tone as u8, text.0.len() as u8];
        let bytes = bytes.iter().chain(text.0.as_bytes());

        let mut queue = QUEUE.lock();
        if queue.lost == 0 && LOG_BYTES - queue.bytes.len() >= 2 + text.0.len() {
            queue.bytes.extend(bytes);
        } else {
            queue.lost = queue.lost.saturating_add(1);
        }
        drop(queue);
        // If it cannot start again after a shutdown, the record waits for the next try.
        let _ = start();
        PARKER.unpark();
    }

    fn flush(&self) {
        print_queued();
    }
}

/// Takes whole characters while there is room for them and for [`CUT`].
struct Text(String<RECORD_BYTES>);

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = RECORD_BYTES - CUT.len() - self.0.len();
        let (fitting, rest) = text.split_at(text.floor_char_boundary(room));
        self.0.write_str(fitting)?;
        rest.is_empty().then_some(()).ok_or(fmt::Error)
    }
}

fn start() -> Result<()> {
    teardown::register(Stage::Log, &(stop as Stop));
    let settings = Builder::new().name("leveret log").priority(Priority::LOW);
    THREAD.start_with(settings, &STACK, || Ok(run))
}

fn stop() -> Result<(), StuckThread> {
    THREAD.stop(|| PARKER.unpark())
}

fn run() {
    while !THREAD.is_stopping() {
        let printed = print_record(&PRINTING.lock());
        STACK.check();
        if printed.is_none() {
            report_losses(&PRINTING.lock());
            PARKER.park(KernelTimeout::FOREVER);
        }
    }
    print_queued();
}

/// Leaves later records, which other threads may add faster than they can be printed.
fn print_queued() {
    let in_order = PRINTING.lock();
    let mut left = QUEUE.lock().bytes.len();
    while left > 0 {
        left -= print_record(&in_order).unwrap_or(left);
    }
    report_losses(&in_order);
}

/// Only once the records before them have been printed.
fn report_losses(_in_order: &Guard<'_, ()>) {
    let mut queue = QUEUE.lock();
    if queue.lost == 0 || !queue.bytes.is_empty() {
        return;
    }
    let lost = core::mem::take(&mut queue.lost);
    drop(queue);
    let cause = "the queue of LEVERET_LOG_BYTES was full";
    print_in(
        Tone::Warning,
        format_args!("{lost} log records lost: {cause}"),
    );
}

/// Gives the bytes that the record took in the queue, if there was one.
fn print_record(_in_order: &Guard<'_, ()>) -> Option<usize> {
    let mut queue = QUEUE.lock();
    let (tone, length) = (queue.bytes.pop_front()?, queue.bytes.pop_front()?);
    let text = (0..length).map_while(|_| queue.bytes.pop_front());
    let text: Vec<u8, RECORD_BYTES> = text.collect();
    drop(queue);
    let text = str::from_utf8(&text).unwrap_or_default();
    let tones = [Tone::Plain, Tone::Warning, Tone::Error];
    print_in(tones[usize::from(tone)], format_args!("{text}"));
    Some(2 + usize::from(length))
}
