//! The emulated processor and its memory, as the model's [`Machine`].

mod debugging;
mod traps;

use std::collections::BTreeMap;
use std::io::{self, BufWriter};
use std::mem;
use std::rc::Rc;

use fastrand::Rng;
use leveret_elf::{BacktraceReader, Reading};
use leveret_sim::driver::{
    Access, Address, Buffer, CallRegisters, Counters, Machine, ProfileMark, SegmentKind,
    THREAD_BLOCK_SIZE, ThreadId, ThreadStart, Ticks, Turn,
};

use crate::cpu::{Cpu, Registers, Suspended, USER_MODE};
use crate::instruction::{LR, PC, SP};
use crate::memory::{Area, MemoryMap, Permission, THREAD_BLOCKS, pages_around};
use crate::meter::{Exit, Trace};
use crate::probes::{Observation, Probes};
use crate::profile::ProfileOptions;
use crate::symbols::Symbols;

/// The scratch register that every call may destroy, beside r0 to r3.
const R12: u32 = 12;
const CONDITION_FLAGS: u32 = 0xF << 28;
const ROUNDING_MODE_SHIFT: u32 = 22;
/// A new thread's lr. A start-up routine takes any other value for a launcher to return to.
const NOWHERE: Address = Address(0);
const MOST_CALLS: usize = 256;

struct Thread {
    block: Address,
    /// Stale while the thread is on the engine.
    suspended: Suspended,
    trace: Trace,
}

pub struct Arm {
    cpu: Cpu,
    memory: MemoryMap,
    initial_memory: Vec<(Buffer, SegmentKind)>,
    threads: BTreeMap<ThreadId, Thread>,
    on_engine: Option<ThreadId>,
    totals: Counters,
    symbols: Rc<Symbols>,
    backtraces: BacktraceReader,
    /// The lines of the backtrace that is being printed.
    held_back: Vec<u8>,
    garbage: Rng,
}

fn segment(area: &Area) -> (Buffer, SegmentKind) {
    let kind = match area.permission {
        Permission::Execute => SegmentKind::Code,
        Permission::Write => SegmentKind::Data,
        Permission::Read | Permission::Nothing => SegmentKind::Constants,
    };
    (area.pages(), kind)
}

impl Arm {
    /// The first of `areas` is the code.
    pub fn new(
        areas: &[Area],
        symbols: Symbols,
        garbage: Rng,
        is_profiled: bool,
    ) -> Result<Self, String> {
        let symbols = Rc::new(symbols);
        let cpu = Cpu::new(&areas[0], Probes::new(Rc::clone(&symbols)), is_profiled);
        let mut arm = Self {
            cpu: cpu.map_err(|error| format!("Unicorn could not start: {error:?}"))?,
            memory: MemoryMap::default(),
            initial_memory: areas.iter().map(segment).collect(),
            threads: BTreeMap::new(),
            on_engine: None,
            totals: Counters::default(),
            symbols,
            backtraces: BacktraceReader::default(),
            held_back: Vec::new(),
            garbage,
        };
        for area in areas {
            arm.map_area(area)?;
        }
        Ok(arm)
    }

    /// What all threads have executed, including those that have exited.
    pub fn totals(&self) -> Counters {
        self.totals
    }

    pub fn begin_turn(&mut self, turn: Turn) {
        self.put_on_engine(turn.thread);
        if let Some(registers) = turn.returned {
            self.return_from_call(registers);
        }
        let thread = self.threads.get_mut(&turn.thread);
        let trace = &mut thread.expect("only live threads get turns").trace;
        if turn.switched_in && mem::take(&mut trace.may_hold_monitor) {
            self.cpu.clear_exclusive_monitor();
        }
    }

    /// Runs a thread for up to `length`. Also gives the time that it took.
    pub fn run(&mut self, thread: ThreadId, length: Ticks) -> (Exit, Ticks) {
        self.put_on_engine(thread);
        let thread = self.threads.get_mut(&thread);
        let trace = &mut thread.expect("only live threads get turns").trace;
        let before = trace.counters;
        let ending = self.cpu.run(trace, length);
        self.totals.instructions += trace.counters.instructions - before.instructions;
        self.totals.barriers += trace.counters.barriers - before.barriers;
        ending
    }

    /// The probes that the latest [`run`](Self::run) has passed.
    pub fn take_observations(&mut self) -> Vec<Observation> {
        mem::take(&mut self.cpu.meter().observations)
    }

    /// Of the thread whose turn has just ended.
    pub fn call_registers(&self) -> CallRegisters {
        std::array::from_fn(|number| self.cpu.register(number as u32))
    }

    /// For the thread that is on the engine.
    pub fn return_from_call(&mut self, registers: CallRegisters) {
        for (number, value) in (0..).zip(registers) {
            self.cpu.set_register(number, value);
        }
        self.cpu.set_register(R12, self.garbage.u32(..));
    }

    /// Charges the profile for the call that ended the latest turn.
    pub fn profile_call(&mut self, cost: Ticks) {
        if let Some(tally) = self.cpu.meter().latest_tally() {
            tally.add_call(cost);
        }
    }

    pub fn print_profile(&mut self, options: &ProfileOptions) {
        // The reader may have had enough, as `head` does.
        let _ = options.report(
            self.cpu.meter(),
            &self.symbols,
            &mut BufWriter::new(io::stderr()),
        );
    }

    fn can_push_at(&self, stack_pointer: Address) -> bool {
        let below = Address(stack_pointer.0.wrapping_sub(4));
        self.memory.permission_at(below) == Some(Permission::Write)
    }

    fn map_area(&mut self, area: &Area) -> Result<(), String> {
        self.map_pages(area.pages(), area.permission)?;
        self.cpu.write(area.address, &area.bytes);
        Ok(())
    }

    fn map_pages(&mut self, pages: Buffer, permission: Permission) -> Result<(), String> {
        self.memory.insert(pages, permission);
        let mapped = self.cpu.map(pages, permission);
        mapped.map_err(|error| format!("Unicorn could not map {}: {error:?}", pages.address))
    }

    fn vacate_engine(&mut self) {
        let previous = self.on_engine.take();
        if let Some(thread) = previous.and_then(|id| self.threads.get_mut(&id)) {
            self.cpu.suspend_into(&mut thread.suspended);
        }
    }

    fn put_on_engine(&mut self, thread: ThreadId) {
        if self.on_engine != Some(thread) {
            self.vacate_engine();
            self.cpu.resume(&self.threads[&thread].suspended);
            self.on_engine = Some(thread);
        }
    }

    fn free_block(&self) -> Option<Address> {
        let mut blocks = THREAD_BLOCKS
            .step_by(THREAD_BLOCK_SIZE as usize)
            .map(Address);
        blocks.find(|&block| self.threads.values().all(|thread| thread.block != block))
    }

    fn first_registers(&mut self, start: ThreadStart) -> Registers {
        let mut general = std::array::from_fn(|_| self.garbage.u32(..));
        general[0] = start.argument;
        general[SP as usize] = start.stack_top.0;
        general[LR as usize] = NOWHERE.0;
        general[PC as usize] = start.entry.0;
        Registers {
            general,
            status: USER_MODE | self.garbage.u32(..) & CONDITION_FLAGS,
            vfp: std::array::from_fn(|_| self.garbage.u64(..)),
            // Any mode but 0, which is the rounding to nearest that compilers assume.
            vfp_status: self.garbage.u32(1..=3) << ROUNDING_MODE_SHIFT,
        }
    }
}

impl Machine for Arm {
    const ID: u32 = 0x4C56_0002;

    fn allows(&self, buffer: Buffer, access: Access) -> bool {
        self.memory.allows(buffer, access)
    }

    fn read(&self, address: Address, bytes: &mut [u8]) {
        self.cpu.read(address, bytes);
    }

    fn write(&mut self, address: Address, bytes: &[u8]) {
        self.cpu.write(address, bytes);
    }

    fn initial_memory(&self) -> Vec<(Buffer, SegmentKind)> {
        self.initial_memory.clone()
    }

    fn add_pages(&mut self, pages: Buffer, access: Access) -> Result<(), String> {
        self.map_pages(pages, Some(access).into())
    }

    fn remove_pages(&mut self, pages: Buffer) {
        self.memory.remove(pages);
        self.cpu.unmap(pages);
    }

    fn protect_pages(&mut self, pages: Buffer, access: Option<Access>) {
        self.memory.insert(pages, access.into());
        self.cpu.protect(pages, access.into());
    }

    fn start_thread(&mut self, id: ThreadId, start: ThreadStart) -> Result<Address, String> {
        let (entry, stack_top) = (start.entry, start.stack_top);
        if self.memory.permission_at(entry) != Some(Permission::Execute) || entry.0 % 4 != 0 {
            return Err(format!("the entry {entry} is not ARM code"));
        }
        if !self.can_push_at(stack_top) {
            return Err(format!("the stack below {stack_top} is not writable"));
        }
        let block = self.free_block().ok_or("no thread block is free")?;

        let registers = self.first_registers(start);
        self.vacate_engine();
        self.cpu.reset_to(&registers, block);
        let thread = Thread {
            block,
            suspended: self.cpu.snapshot(),
            trace: Trace::new(entry),
        };
        self.threads.insert(id, thread);
        Ok(block)
    }

    fn end_thread(&mut self, thread: ThreadId) {
        self.threads.remove(&thread);
    }

    /// The server gets a copy, at the same offset in pages that otherwise hold garbage.
    fn map(&mut self, buffer: Buffer, access: Access) -> Result<Address, String> {
        let pages = pages_around(buffer);
        let lead = buffer.address.0 - pages.address.0;
        let address = self.memory.place_ipc_pages(pages.size);
        let address = address.ok_or_else(|| format!("no room to map {} bytes", buffer.size))?;

        let mut bytes = vec![0; pages.size as usize];
        self.garbage.fill(&mut bytes);
        let copy = &mut bytes[lead as usize..][..buffer.size as usize];
        self.cpu.read(buffer.address, copy);
        let permission = Some(access).into();
        self.map_area(&Area {
            address,
            bytes,
            permission,
        })?;
        Ok(address.offset(lead))
    }

    fn unmap(&mut self, mapped: Buffer, write_back: Option<Address>) {
        if let Some(client_side) = write_back {
            let mut bytes = vec![0; mapped.size as usize];
            self.cpu.read(mapped.address, &mut bytes);
            self.cpu.write(client_side, &bytes);
        }
        self.remove_pages(pages_around(mapped));
    }

    fn counters(&self, thread: ThreadId) -> Counters {
        self.threads[&thread].trace.counters
    }

    fn mark_profile(&mut self, mark: ProfileMark) {
        if let Some(profile) = &mut self.cpu.meter().profile {
            profile.mark(mark);
        }
    }

    fn locate(&self, id: ThreadId) -> Vec<String> {
        let thread = &self.threads[&id];
        let register = |number| match self.on_engine == Some(id) {
            true => Address(self.cpu.register(number)),
            false => Address(thread.suspended.register(number)),
        };
        let word_at = |address| {
            let is_mapped = self.allows(Buffer { address, size: 4 }, Access::Read);
            is_mapped.then(|| self.read_atomic(address))
        };
        let (pc, lr) = (thread.trace.latest, register(LR));
        let calls = self
            .symbols
            .callers([pc, lr, register(SP)], word_at, MOST_CALLS);
        self.symbols.describe(pc, lr, &calls)
    }

    fn own_call_among(&self, calls: &[u32]) -> Option<String> {
        Some(self.symbols.own_call_among(calls)?.to_string())
    }

    fn static_at(&self, address: usize) -> Option<String> {
        let name = self.symbols.symbol_at(Address(address as u32))?.name();
        // Arenas and Leveret's own tables have names that mean nothing to the program.
        (!name.contains("leveret::")).then_some(name)
    }

    fn decode_line(&mut self, line: Vec<u8>) -> Option<Vec<u8>> {
        let reading = self.backtraces.read(&String::from_utf8_lossy(&line));
        if reading == Reading::Text {
            return Some(line);
        }
        self.held_back.extend(line);
        let Reading::Whole(backtrace) = reading else {
            self.held_back.push(b'\n');
            return None;
        };
        let as_printed = mem::take(&mut self.held_back);
        Some(
            self.symbols
                .decode(&backtrace)
                .map_or(as_printed, String::into_bytes),
        )
    }
}
