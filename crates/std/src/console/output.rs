//! Standard output and standard error, which go where `leveret::println!` does, a line at a time.

use std::ffi::{c_int, c_void};
use std::{fmt, slice};

use super::lock::Lock;
use super::{errno, runtime};

static OUTPUT: Lock<Stream> = Lock::new(Stream::new(leveret::__private::print_line));
static ERROR: Lock<Stream> = Lock::new(Stream::new(runtime::print_warning));

struct Stream {
    print: fn(fmt::Arguments<'_>),
    /// The start of a line whose end has not been written yet.
    unfinished: Vec<u8>,
}

impl Stream {
    const fn new(print: fn(fmt::Arguments<'_>)) -> Self {
        let unfinished = Vec::new();
        Self { print, unfinished }
    }

    fn write(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let line_end = piece.strip_suffix(b"\n");
            let text = line_end.unwrap_or(piece);
            if self.unfinished.is_empty() && line_end.is_some() {
                self.print(text);
            } else if self.unfinished.try_reserve(text.len()).is_ok() {
                self.unfinished.extend_from_slice(text);
                if line_end.is_some() {
                    self.end_line();
                }
            } else {
                // With the heap full, a broken line is better than none.
                self.end_line();
                self.print(text);
            }
        }
    }

    fn end_line(&mut self) {
        if !self.unfinished.is_empty() {
            self.print(&self.unfinished);
            self.unfinished.clear();
        }
    }

    fn print(&self, line: &[u8]) {
        let text = fmt::from_fn(|f| {
            line.utf8_chunks().try_for_each(|chunk| {
                let is_valid = chunk.invalid().is_empty();
                f.write_str(chunk.valid())?;
                f.write_str(if is_valid { "" } else { "\u{FFFD}" })
            })
        });
        (self.print)(format_args!("{text}"));
    }
}

/// Prints the lines that have no end yet. It never waits, so a crash can use it.
pub(super) fn end_lines() {
    OUTPUT.try_with(Stream::end_line);
    ERROR.try_with(Stream::end_line);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, start: *const c_void, length: usize) -> isize {
    let stream = match descriptor {
        libc::STDOUT_FILENO => &OUTPUT,
        libc::STDERR_FILENO => &ERROR,
        _ => return errno::fail(errno::NO_FILES) as isize,
    };
    if length > 0 {
        // SAFETY: the caller gives a buffer of that length.
        let bytes = unsafe { slice::from_raw_parts(start.cast(), length) };
        stream.with(|stream| stream.write(bytes));
    }
    length as isize
}

#[unsafe(no_mangle)]
extern "C" fn isatty(_descriptor: c_int) -> c_int {
    0
}
