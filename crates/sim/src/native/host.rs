//! The host as a [`Machine`].
//!
//! It cannot tell whether memory is live or writable. The contract of [`super::svc`] vouches for
//! every address that the kernel asks it to use.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar};

use super::addresses::{address_of, translate_to_memory};
use super::threads::{self, Body};
use crate::machine::{
    Access, Address, Buffer, Counters, Machine, SegmentKind, THREAD_BLOCK_SIZE, ThreadId,
    ThreadStart,
};

/// Aligned to its size, so that addresses within it can be offset.
#[repr(C, align(0x200))]
struct Block([u8; THREAD_BLOCK_SIZE as usize]);

struct HostThread {
    block: Address,
    turn_signal: Arc<Condvar>,
}

pub(super) struct Host {
    main: Option<Box<dyn FnOnce() + Send>>,
    threads: BTreeMap<ThreadId, HostThread>,
    /// Used again, as Horizon does, so that a program cannot take an address for an identity.
    free_blocks: Vec<Address>,
}

impl Host {
    pub fn new(main: Box<dyn FnOnce() + Send>) -> Self {
        Self {
            main: Some(main),
            threads: BTreeMap::new(),
            free_blocks: Vec::new(),
        }
    }

    /// What `thread` waits on between its turns.
    pub fn turn_signal(&self, thread: ThreadId) -> &Arc<Condvar> {
        &self.threads[&thread].turn_signal
    }

    fn allocate_block(&mut self) -> Address {
        self.free_blocks.pop().unwrap_or_else(|| {
            let block = Box::into_raw(Box::new(Block([0; _])));
            Address(address_of(block.cast()))
        })
    }
}

fn body_at(start: ThreadStart) -> Result<Body, String> {
    let entry = translate_to_memory(start.entry.0)
        .ok_or_else(|| format!("the entry {} is not the address of a function", start.entry))?;
    // SAFETY: the caller of `svc` promised that a thread's entry is a function of this type.
    let entry = unsafe { std::mem::transmute::<*mut u8, extern "C" fn(u32)>(entry) };
    Ok(Body::Entry(entry, start.argument))
}

/// Copies a buffer that the program has vouched for, unless its address is unknown.
pub(super) fn read_buffer(buffer: Buffer) -> Option<Vec<u8>> {
    let source = translate_to_memory(buffer.address.0)?;
    let mut bytes = vec![0; buffer.size as usize];
    // SAFETY: the program vouches for the source, and the target is new and of that size.
    unsafe { ptr::copy_nonoverlapping(source, bytes.as_mut_ptr(), bytes.len()) };
    Some(bytes)
}

impl Machine for Host {
    const ID: u32 = 0x4C56_0001;

    fn allows(&self, buffer: Buffer, _: Access) -> bool {
        translate_to_memory(buffer.address.0).is_some()
    }

    fn read(&self, address: Address, bytes: &mut [u8]) {
        let source = translate_to_memory(address.0).expect("the kernel checks before it reads");
        // SAFETY: the program vouches for the source, and `bytes` is the kernel's own.
        unsafe { ptr::copy_nonoverlapping(source, bytes.as_mut_ptr(), bytes.len()) };
    }

    /// A thread of `std` needs no turn, and may be changing the word.
    fn read_atomic(&self, address: Address) -> u32 {
        let word = translate_to_memory(address.0).expect("the kernel checks before it reads");
        // SAFETY: the program vouches for the word, and the kernel has checked its alignment.
        unsafe { AtomicU32::from_ptr(word.cast()) }.load(Relaxed)
    }

    fn write(&mut self, address: Address, bytes: &[u8]) {
        let target = translate_to_memory(address.0).expect("the kernel checks before it writes");
        // SAFETY: the target is a thread block, lies in a window or is vouched for by the program,
        // and `bytes` is the kernel's own.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), target, bytes.len()) };
    }

    fn initial_memory(&self) -> Vec<(Buffer, SegmentKind)> {
        Vec::new()
    }

    // The windows are always there, so only the kernel's own accesses heed these three.
    fn add_pages(&mut self, _: Buffer, _: Access) -> Result<(), String> {
        Ok(())
    }

    fn remove_pages(&mut self, _: Buffer) {}

    fn protect_pages(&mut self, _: Buffer, _: Option<Access>) {}

    fn start_thread(&mut self, thread: ThreadId, start: ThreadStart) -> Result<Address, String> {
        let body = match self.main.take() {
            Some(main) => Body::Main(main),
            None => body_at(start)?,
        };
        let block = self.allocate_block();
        let turn_signal = Arc::new(Condvar::new());
        threads::spawn(thread, block, Arc::clone(&turn_signal), body)
            .map_err(|error| format!("the host could not start a thread: {error}"))?;
        self.threads
            .insert(thread, HostThread { block, turn_signal });
        Ok(block)
    }

    fn end_thread(&mut self, thread: ThreadId) {
        if let Some(ended) = self.threads.remove(&thread) {
            self.free_blocks.push(ended.block);
        }
    }

    fn map(&mut self, buffer: Buffer, _: Access) -> Result<Address, String> {
        Ok(buffer.address)
    }

    /// The server used the client's own memory, so there is nothing to undo.
    fn unmap(&mut self, _: Buffer, _: Option<Address>) {}

    fn counters(&self, _: ThreadId) -> Counters {
        Counters::default()
    }

    fn locate(&self, _: ThreadId) -> Vec<String> {
        Vec::new()
    }
}
