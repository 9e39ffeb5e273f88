//! IPC messages, as replies to a client and as requests to a server.
//!
//! The runtime's own files run over a kernel that delivers the input. Each handle in it must be
//! closed exactly once, and the address sanitizer watches every buffer.
#![no_main]

mod commands;
#[path = "../../../src/error/mod.rs"]
mod error;
mod horizon;
mod kernel;
#[path = "../../../src/ipc/mailbox.rs"]
mod mailbox;
#[path = "../../../src/ipc/request.rs"]
mod request;

use std::pin::pin;
use std::task::{Context, Waker};

use error::{Error, ErrorKind, Result};
use horizon::ipc as __private;
use horizon::ipc::{self, Client, Command, Decode, Field};
use horizon::{RawHandle, svc};
use mailbox::Mailbox;
use reactor::Recipient;
use request::Request;

mod base {
    pub mod settings {
        pub const ERROR_CONTEXTS: usize = 1;
        pub const IPC_SESSIONS: usize = 1;
        pub const IPC_STATIC_BYTES: usize = 64;
    }
}

mod wait {
    pub mod lock {
        use std::sync::{Mutex, MutexGuard};

        pub struct Lock<T>(Mutex<T>);

        impl<T> Lock<T> {
            pub const fn new(value: T) -> Self {
                Self(Mutex::new(value))
            }

            pub fn lock(&self) -> MutexGuard<'_, T> {
                self.0.lock().unwrap()
            }
        }
    }
}

mod reactor {
    use super::{RawHandle, svc};

    pub trait Recipient {
        fn wait_or_receive(&self, handles: &[RawHandle]) -> (svc::Result<()>, usize);
        unsafe fn keep_request(&self) -> svc::Result<()>;
        fn release(&self);
    }
}

struct Connection {
    session: RawHandle,
    mailbox: &'static Mailbox,
}

fn start() {
    let samples = commands::SAMPLES.map(leveret_fuzz::bytes_of);
    leveret_fuzz::seed("ipc", samples);
}

libfuzzer_sys::fuzz_target!(init: start(), |bytes: &[u8]| {
    let mut words = [0; _];
    for (word, bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
    kernel::run(words, || commands::call_each(&Client::from(kernel::new_handle())));
    // No kernel delivers the others, and their buffers would not be real.
    if kernel::is_well_formed(&words) {
        kernel::run(words, serve);
    }
});

fn serve() {
    let (session, mailbox) = (RawHandle(u32::MAX), Mailbox::claim().unwrap());
    mailbox.wait_or_receive(&[session]).0.unwrap();
    // SAFETY: a request has just been received.
    if unsafe { mailbox.keep_request() }.is_ok() {
        let mut connection = Connection { session, mailbox };
        let request = Request::new(&mut connection, mailbox.take().unwrap());
        let answering = pin!(commands::answer(request));
        assert!(
            answering
                .poll(&mut Context::from_waker(Waker::noop()))
                .is_ready()
        );
    }
    mailbox.release();
}
