//! The processor and memory on which the program runs, as the kernel sees them.

use std::fmt;

use crate::time::Ticks;

/// The size in bytes of each thread's own block.
pub const THREAD_BLOCK_SIZE: u32 = 0x200;

/// The size in bytes of a page of memory.
pub const PAGE_SIZE: u32 = 0x1000;

/// The page in which the kernel describes the console.
pub const CONFIGURATION_PAGE: Buffer = Buffer {
    address: Address(0x1FF8_0000),
    size: PAGE_SIZE,
};

/// The page after it, in which the system keeps what changes, such as whether headphones are in.
pub const SHARED_PAGE: Buffer = Buffer {
    address: Address(0x1FF8_1000),
    size: PAGE_SIZE,
};

/// The sound processor's memory, as far as it holds the two regions that programs use.
pub(crate) const DSP_MEMORY: Buffer = Buffer {
    address: Address(0x1FF5_0000),
    size: 0x2_8000,
};

/// r0 to r5, which carry a call's arguments and results.
pub type CallRegisters = [u32; 6];

/// An address as the program sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub u32);

impl Address {
    pub(crate) const NULL: Self = Self(0);

    /// The address `bytes` further on.
    #[must_use]
    pub const fn offset(self, bytes: u32) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#010x}", self.0)
    }
}

/// What GetThreadId returns. Never 0, and never used twice in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadId(pub u32);

/// What may be done with a range of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reading alone.
    Read,
    /// Reading and writing.
    Write,
}

/// A range of the program's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// Its first byte.
    pub address: Address,
    /// Its length in bytes.
    pub size: u32,
}

/// What a range of the program's initial memory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    /// Instructions.
    Code,
    /// Data that can only be read.
    Constants,
    /// Data that can be written too.
    Data,
}

/// The registers that a new thread can rely on.
#[derive(Clone, Copy, Debug)]
pub struct ThreadStart {
    /// Its first instruction.
    pub entry: Address,
    /// Its r0.
    pub argument: u32,
    /// Its stack pointer.
    pub stack_top: Address,
}

/// What a thread has executed so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Instructions, including those whose condition failed.
    pub instructions: u64,
    /// Memory barriers, synchronisation barriers and prefetch flushes.
    pub barriers: u64,
}

/// What a program asks of a machine that keeps a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProfileMark<'a> {
    /// Count what follows towards the region of this name, which may be empty.
    Start(&'a str),
    /// Count nothing until the next start.
    Stop,
    /// Forget all that was counted.
    Reset,
}

/// The kernel's order to run one thread.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// The thread to run.
    pub thread: ThreadId,
    /// After this long, which is at least one tick, the kernel wants to look again. A driver that
    /// overruns it makes pre-emption late.
    pub length: Ticks,
    /// The registers with which the thread's last call returns, if it was in one.
    pub returned: Option<CallRegisters>,
    /// Whether something else had the core since this thread's last turn.
    pub switched_in: bool,
}

/// The processor and memory on which the program runs.
pub trait Machine {
    /// What GetSystemInfo gives for type 0x20000, parameter 0.
    const ID: u32;

    /// Whether the program may use all of `buffer`, which is not empty, in this way.
    fn allows(&self, buffer: Buffer, access: Access) -> bool;

    /// Copies from memory that is mapped, whatever its permission.
    fn read(&self, address: Address, bytes: &mut [u8]);

    /// As [`read`](Self::read), for an aligned word that the program changes atomically.
    fn read_atomic(&self, address: Address) -> u32 {
        let mut bytes = [0; 4];
        self.read(address, &mut bytes);
        u32::from_le_bytes(bytes)
    }

    /// Copies to memory that is mapped, whatever its permission.
    fn write(&mut self, address: Address, bytes: &[u8]);

    /// The whole pages that the program starts with, as far as the machine knows them.
    fn initial_memory(&self) -> Vec<(Buffer, SegmentKind)>;

    /// Maps whole pages that were free. They may hold anything.
    ///
    /// # Errors
    ///
    /// The reason why the machine has no room for them. It stops the run.
    fn add_pages(&mut self, pages: Buffer, access: Access) -> Result<(), String>;

    /// Unmaps any of the pages that [`Machine::add_pages`] has mapped.
    fn remove_pages(&mut self, pages: Buffer);

    /// Changes what the program may do with pages of data. `None` is nothing at all.
    fn protect_pages(&mut self, pages: Buffer, access: Option<Access>);

    /// Prepares a thread for its first turn, and gives the address of its block.
    ///
    /// # Errors
    ///
    /// The reason why the thread could never run. It stops the run.
    fn start_thread(&mut self, thread: ThreadId, start: ThreadStart) -> Result<Address, String>;

    /// Forgets a thread that has exited.
    fn end_thread(&mut self, thread: ThreadId);

    /// Shows a client's buffer, which is not empty, to a server, and gives its address there.
    ///
    /// # Errors
    ///
    /// The reason why there is no room for it. It stops the run.
    fn map(&mut self, buffer: Buffer, access: Access) -> Result<Address, String>;

    /// Undoes [`Machine::map`]. The client is owed the server's writes if `write_back` names its
    /// buffer.
    fn unmap(&mut self, mapped: Buffer, write_back: Option<Address>);

    /// What a live thread has executed, or zeros if the machine cannot count.
    fn counters(&self, thread: ThreadId) -> Counters;

    /// The program says what it wants profiled.
    fn mark_profile(&mut self, _mark: ProfileMark) {}

    /// Lines for a report that say where a live thread is in the program.
    fn locate(&self, thread: ThreadId) -> Vec<String>;

    /// The function and line of the first of these calls that the program's own code makes.
    fn own_call_among(&self, _calls: &[u32]) -> Option<String> {
        None
    }

    /// The name of the static that holds this address.
    fn static_at(&self, _address: usize) -> Option<String> {
        None
    }

    /// What to print, if anything, for a line of the program's output.
    fn decode_line(&mut self, line: Vec<u8>) -> Option<Vec<u8>> {
        Some(line)
    }
}
