//! A kernel that delivers one message again and again, and keeps the books on handles and buffers.
//!
//! It reads descriptors by itself, and shares nothing with the code under test.

use std::cell::{RefCell, UnsafeCell};
use std::collections::BTreeSet;
use std::mem;
use std::ops::Range;

use crate::base::settings::IPC_STATIC_BYTES;
use crate::horizon::{Handle, RawHandle, ResultCode};

pub type Result<T> = std::result::Result<T, ResultCode>;
type Words = [u32; 64];

/// Both are offsets in words into the thread's block.
const MESSAGE: usize = 0x20;
const RECEIVE_SLOTS: usize = 0x60;

#[derive(Default)]
struct Books {
    message: Vec<u32>,
    last_handle: u32,
    open: BTreeSet<u32>,
    /// An address is an index into these.
    pointers: Vec<*mut u8>,
    /// Each descriptor and address that the reply must repeat, with its memory.
    mapped: Vec<([u32; 2], Vec<u8>)>,
}

thread_local! {
    static BOOKS: RefCell<Books> = RefCell::default();
    static BLOCK: UnsafeCell<[u32; 0x80]> = const { UnsafeCell::new([0; _]) };
}

/// Runs a program that gets `message` as every request and reply.
pub fn run(message: Words, program: impl FnOnce()) {
    BOOKS.with_borrow_mut(|books| books.message = message.into());
    program();
    let books = BOOKS.take();
    assert!(books.open.is_empty(), "a handle was leaked");
    assert!(books.mapped.is_empty(), "the request got no reply");
}

enum Kind {
    Handles,
    ProcessId,
    Static,
    Mapped,
}

/// Each descriptor with the places of its words, up to a malformed one, and whether that was all.
fn descriptors(words: &Words) -> (Vec<(Kind, u32, Range<usize>)>, bool) {
    let mut next = 1 + (words[0] >> 6 & 0x3F) as usize;
    let (end, mut found) = (next + (words[0] & 0x3F) as usize, Vec::new());
    while next < end && end <= words.len() {
        let word = words[next];
        let (kind, count) = match word & 0xE {
            0 if word == 0x20 => (Kind::ProcessId, 1),
            0 if word & 0x20 == 0 => (Kind::Handles, 1 + (word >> 26) as usize),
            2 => (Kind::Static, 1),
            0xA | 0xC | 0xE => (Kind::Mapped, 1),
            _ => break,
        };
        if next + count >= end {
            break;
        }
        found.push((kind, word, next + 1..next + 1 + count));
        next += 1 + count;
    }
    (found, next == end && end <= words.len())
}

/// The header that means "no reply" is not a request's.
pub fn is_well_formed(words: &Words) -> bool {
    descriptors(words).1 && words[0] != 0xFFFF_0000
}

fn in_block(offset: usize) -> *mut Words {
    thread_block().wrapping_add(offset).cast()
}

/// Only a request gets real buffers: a client must not follow the addresses in a reply.
fn deliver(is_request: bool) {
    let mut words: Words = BOOKS.with_borrow(|books| books.message[..].try_into().unwrap());
    for (kind, word, places) in descriptors(&words).0 {
        let (descriptor, first) = (places.start - 1, places.start);
        match kind {
            Kind::Handles => {
                for word in words[places].iter_mut().filter(|word| **word != 0) {
                    *word = mem::ManuallyDrop::new(new_handle()).as_raw().0;
                }
            }
            Kind::Static if is_request => {
                // One that is longer than its slot would stop the kernel.
                let bytes = (word >> 14).min(IPC_STATIC_BYTES as u32);
                let slot = RECEIVE_SLOTS + 2 * (word >> 10 & 0xF) as usize;
                words[descriptor] = bytes << 14 | word & 0x3FFF;
                // SAFETY: the slot lies in the block.
                words[first] = unsafe { thread_block().add(slot + 1).read() };
            }
            Kind::Mapped if is_request => {
                let mut memory = vec![0_u8; (word >> 4 & 0xFF) as usize];
                let pair = [word & 0xFFE, address_of(memory.as_mut_ptr())];
                words[descriptor..=first].copy_from_slice(&pair);
                BOOKS.with_borrow_mut(|books| books.mapped.push((pair, memory)));
            }
            _ => {}
        }
    }
    // SAFETY: the message lies in the block.
    unsafe { in_block(MESSAGE).write(words) };
}

fn take_reply() {
    // SAFETY: the message lies in the block.
    let words = unsafe { in_block(MESSAGE).read() };
    let (descriptors, is_whole) = descriptors(&words);
    assert!(
        is_whole && words[0] >> 16 != 0xFFFF,
        "the reply is malformed"
    );
    let mut returned = Vec::new();
    for (kind, word, places) in descriptors {
        match kind {
            Kind::Handles => words[places]
                .iter()
                .map(|&word| RawHandle(word))
                .for_each(close),
            Kind::Mapped => returned.push([word, words[places.start]]),
            _ => {}
        }
    }
    let mapped = BOOKS.with_borrow_mut(|books| mem::take(&mut books.mapped));
    assert!(
        mapped.iter().map(|(pair, _)| pair).eq(&returned),
        "a buffer stays mapped"
    );
}

pub unsafe fn send_sync_request(_session: RawHandle) -> Result<()> {
    deliver(false);
    Ok(())
}

pub unsafe fn reply_and_receive(sessions: &[RawHandle], _target: RawHandle) -> (Result<()>, usize) {
    match sessions {
        [] => take_reply(),
        _ => deliver(true),
    }
    (Ok(()), 0)
}

pub fn new_handle() -> Handle {
    BOOKS.with_borrow_mut(|books| {
        books.last_handle += 1;
        books.open.insert(books.last_handle);
        Handle(RawHandle(books.last_handle))
    })
}

pub fn duplicate(RawHandle(handle): RawHandle) -> Handle {
    let is_open = BOOKS.with_borrow(|books| books.open.contains(&handle));
    assert!(is_open, "a handle was used that is not open");
    new_handle()
}

pub fn close(RawHandle(handle): RawHandle) {
    let was_open = BOOKS.with_borrow_mut(|books| books.open.remove(&handle));
    assert!(was_open, "a handle was closed that is not open");
}

pub fn thread_id(_thread: RawHandle) -> Result<u32> {
    Ok(1)
}

pub fn thread_block() -> *mut u32 {
    BLOCK.with(|block| block.get().cast())
}

pub fn address_of<T>(pointer: *const T) -> u32 {
    BOOKS.with_borrow_mut(|books| {
        books.pointers.push(pointer.cast_mut().cast());
        books.pointers.len() as u32 - 1
    })
}

pub fn pointer_to<T>(address: u32) -> *mut T {
    BOOKS.with_borrow(|books| books.pointers[address as usize].cast())
}
