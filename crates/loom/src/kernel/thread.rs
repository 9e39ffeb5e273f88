//! What the kernel keeps for each thread.

use std::cell::{Cell, OnceCell, UnsafeCell};
use std::rc::Rc;

use loom::thread::JoinHandle;

use super::PROCESS;
use super::object::{Kind, Object};
use crate::time::{Duration, Instant};

const MAIN_PRIORITY: u32 = 0x30;

loom::thread_local! {
    static CURRENT: Thread = Thread::new();
}

struct Thread {
    number: u32,
    object: OnceCell<Rc<Object>>,
    block: Box<UnsafeCell<[u32; 0x80]>>,
    /// Each thread has its own, which only its timeouts advance.
    clock: Cell<Instant>,
    timeouts: Cell<u32>,
    refused_call: Cell<Option<u8>>,
}

impl Thread {
    fn new() -> Self {
        let number = PROCESS.with_borrow_mut(|process| {
            process.threads_seen += 1;
            process.threads_seen
        });
        Self {
            number,
            object: OnceCell::new(),
            // The first word is the thread's budget. At 0, each first wait would leave the quick path.
            block: Box::new(UnsafeCell::new([0x1000; _])),
            clock: Cell::new(Instant::from_ticks(0)),
            timeouts: Cell::new(0),
            refused_call: Cell::new(None),
        }
    }
}

fn new_object(priority: u32) -> Rc<Object> {
    let priority = Cell::new(priority);
    Object::new(Kind::Thread { priority }, 0)
}

/// Starts a thread that Leveret does not know, as a host program would.
pub fn spawn<T: 'static>(body: impl FnOnce() -> T + 'static) -> JoinHandle<T> {
    loom::thread::spawn(body)
}

pub fn join_all(threads: impl IntoIterator<Item = JoinHandle<()>>) {
    for thread in threads {
        thread.join().unwrap();
    }
}

/// Starts a thread as CreateThread does.
pub(super) fn create(priority: u32, body: impl FnOnce() + 'static) -> Rc<Object> {
    let object = new_object(priority);
    let own = object.clone();
    let child = spawn(move || {
        CURRENT.with(|thread| _ = thread.object.set(own.clone()));
        body();
        own.enter();
        own.release(1);
    });
    PROCESS.with_borrow_mut(|process| process.children.push(child));
    object
}

pub(super) fn current() -> Rc<Object> {
    CURRENT.with(|thread| {
        thread
            .object
            .get_or_init(|| new_object(MAIN_PRIORITY))
            .clone()
    })
}

pub(super) fn priority_of(object: &Object) -> &Cell<u32> {
    match &object.kind {
        Kind::Thread { priority } => priority,
        _ => panic!("only a thread has a priority"),
    }
}

/// The calling thread's priority.
pub fn priority() -> u32 {
    let thread = current();
    thread.enter();
    priority_of(&thread).get()
}

/// Has the calling thread's calls of one SVC fail from now on.
pub fn refuse(number: u8) {
    CURRENT.with(|thread| thread.refused_call.set(Some(number)));
}

pub(super) fn is_refused(number: u8) -> bool {
    CURRENT.with(|thread| thread.refused_call.get() == Some(number))
}

/// From 1.
pub fn thread_number() -> u32 {
    CURRENT.with(|thread| thread.number)
}

pub fn thread_block() -> *mut u32 {
    CURRENT.with(|thread| thread.block.get().cast())
}

pub(super) fn now() -> Instant {
    CURRENT.with(|thread| thread.clock.get())
}

/// Ends a wait early. A thread that keeps doing so gives way, or its loop would never end.
pub(super) fn time_out(nanos: u64) {
    let timeouts = CURRENT.with(|thread| {
        thread
            .clock
            .set(thread.clock.get() + Duration::from_nanos(nanos));
        thread.timeouts.replace(thread.timeouts.get() + 1)
    });
    if timeouts >= 2 {
        loom::thread::yield_now();
    }
}
