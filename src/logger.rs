//! A backend for the `log` crate that prints when the program has time to spare.
//!
//! ```
//! # leveret::test::run(|| -> leveret::Result<()> {
//! leveret::logger::init(log::LevelFilter::Info)?;
//! log::info!("{} carrots left", 3);
//! # Ok(()) });
//! ```
//!
//! A record is formatted where it is made, and queued. A thread at [`Priority::LOW`] passes it to
//! [`println!`](crate::println). The queue is emptied at the exit, before a panic's report, and by
//! `log::logger().flush()`, which blocks for what is queued at the call.
//!
//! No record is dropped or cut. A thread that finds the queue full prints the oldest records
//! itself. It also prints a record of more than 255 bytes, and any after a
//! [`shutdown`](crate::shutdown). So a thread that logs needs 4 KiB of stack.

use core::fmt::{self, Write};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use heapless::{Deque, String, Vec};
use log::{Level, LevelFilter, Metadata, Record};

use crate::base::primitives::shared_static;
use crate::base::settings::{LOG_BYTES, LOG_STACK};
use crate::base::shutdown::{Part, Rank, StuckThread};
use crate::horizon::clock::KernelTimeout;
use crate::print::{Line, Tone};
use crate::thread::{Builder, Daemon, Priority, set_stack};
use crate::wait::lock::{Lock, ReentrantLock};
use crate::wait::parker::Parker;
use crate::{Error, ErrorKind, Result};

/// The longest record that is queued, so that its length fits in a byte.
const RECORD_BYTES: usize = u8::MAX as usize;

static PART: Part = Part::new(Rank::Buffers, stop);

shared_static! {
    static QUEUE: Lock<Queue> = Lock::new(Queue { bytes: Deque::new(), is_closed: false });
    /// Held from taking a record until it is printed, to keep the order. Printing may panic.
    static PRINTING: ReentrantLock = ReentrantLock::new();
    static PARKER: Parker = Parker::new();
    static THREAD: Daemon = Daemon::new();
}
set_stack!(static STACK: LOG_STACK);
static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

/// Makes Leveret the program's logger, for records up to `level`.
///
/// # Errors
///
/// [`InUse`](ErrorKind::InUse) if the program has a logger already. Others if the thread cannot
/// start.
pub fn init(level: LevelFilter) -> Result<()> {
    PART.join();
    let settings = Builder::new().name("leveret log").priority(Priority::LOW);
    THREAD.start_with(settings, &STACK, || Ok(run))?;
    let taken = Error::new(ErrorKind::InUse, "the program has a logger already");
    log::set_logger(&Logger).or(Err(taken))?;
    IS_INSTALLED.store(true, Relaxed);
    log::set_max_level(level);
    Ok(())
}

/// Another logger is left alone: the panic may have come from under its lock.
pub(crate) fn flush_before_panic() {
    if IS_INSTALLED.load(Relaxed) {
        // Through the crate, so that a program with no logger links none.
        log::logger().flush();
    }
}

/// Lets other threads log, if the calling one was logging.
///
/// # Safety
///
/// None of its frames may run again.
#[cfg(target_os = "horizon")]
pub(crate) unsafe fn abandon_logging() {
    // SAFETY: the caller's promise. At worst a record is cut short, which the reader checks.
    unsafe {
        QUEUE.abandon();
        PRINTING.abandon();
    }
}

struct Queue {
    /// Each record is its tone, its length and its text.
    bytes: Deque<u8, LOG_BYTES>,
    /// The thread was stopped, so whoever adds a record prints it.
    is_closed: bool,
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record<'_>) {
        let mut text = Text {
            short: String::new(),
            long: None,
            tone: match record.level() {
                Level::Error => Tone::Error,
                Level::Warn => Tone::Warning,
                _ => Tone::Plain,
            },
        };
        // What a failing `Display` wrote is still worth showing.
        let _ = write!(text, "{:<5} {}", record.level(), record.args());
        match &mut text.long {
            Some(line) => line.end(),
            None => enqueue(text.tone, &text.short),
        }
    }

    fn flush(&self) {
        print_queued();
    }
}

/// Collects a record for the queue, and prints one that turns out to be too long for that.
struct Text {
    short: String<RECORD_BYTES>,
    long: Option<Line>,
    tone: Tone,
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if let Some(line) = &mut self.long {
            return line.write_str(text);
        }
        if self.short.push_str(text).is_ok() {
            return Ok(());
        }
        print_queued();
        let line = self.long.insert(Line::new(self.tone));
        line.write_str(&self.short)?;
        line.write_str(text)
    }
}

fn enqueue(tone: Tone, text: &str) {
    let mut queue = QUEUE.lock();
    while LOG_BYTES - queue.bytes.len() < 2 + text.len() {
        drop(queue);
        print_record();
        queue = QUEUE.lock();
    }
    let header = [tone as u8, text.len() as u8];
    queue.bytes.extend(header.iter().chain(text.as_bytes()));
    let is_closed = queue.is_closed;
    drop(queue);
    if is_closed {
        print_queued();
    } else {
        PARKER.unpark();
    }
}

fn stop() -> Result<(), StuckThread> {
    QUEUE.lock().is_closed = true;
    // Here, since a busy thread of the program could keep the logger's off the core.
    print_queued();
    THREAD.stop(|| PARKER.unpark())
}

fn run() {
    while !THREAD.is_stopping() {
        let printed = print_record();
        STACK.check();
        if printed.is_none() {
            PARKER.park(KernelTimeout::FOREVER);
        }
    }
}

/// Leaves later records, which other threads may add faster than they can be printed.
fn print_queued() {
    let _in_order = PRINTING.lock();
    let mut left = QUEUE.lock().bytes.len();
    while left > 0 {
        left = left.saturating_sub(print_record().unwrap_or(left));
    }
}

/// Gives the bytes that the record took in the queue, if there was one.
#[inline(never)]
fn print_record() -> Option<usize> {
    let _in_order = PRINTING.lock();
    let mut queue = QUEUE.lock();
    let (tone, length) = (queue.bytes.pop_front()?, queue.bytes.pop_front()?);
    let mut text = Vec::<u8, RECORD_BYTES>::new();
    text.extend((0..length).map_while(|_| queue.bytes.pop_front()));
    drop(queue);
    let text = str::from_utf8(&text).unwrap_or_default();
    let tones = [Tone::Plain, Tone::Warning, Tone::Error];
    let mut line = Line::new(*tones.get(usize::from(tone))?);
    let _ = line.write_str(text);
    line.end();
    Some(2 + usize::from(length))
}
