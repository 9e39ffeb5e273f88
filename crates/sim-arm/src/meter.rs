//! The hooks through which Unicorn reports each instruction, and the turn that they meter.
//!
//! A hook on each instruction, and not on each block, is what lets a turn end anywhere and a fault
//! name its exact place. The code is decoded once, so the common path is a look-up and two sums.

use std::collections::BTreeSet;

use leveret_sim::driver::{Address, Counters, Ticks};
use unicorn_engine::{MemType, RegisterARM, Unicorn};

use crate::cpu::{general_register, read_register};
use crate::instruction::{Instruction, Kind};
use crate::probes::{Observation, Probes};
use crate::profile::{Profile, Tally};

const SVC_EXCEPTION: u32 = 2;
const BREAKPOINT_EXCEPTION: u32 = 7;
/// With so many waiting, the engine stops at the next probe.
const MOST_OBSERVATIONS: usize = 4096;

/// Why a turn ended.
#[derive(Clone, Copy, Debug)]
pub enum Exit {
    /// Or the observations have to be taken.
    TimeUp,
    /// Unicorn stops at the hints to yield and to wait, where a console carries on.
    Hint,
    Breakpoint,
    Call(u8),
    Trap(Trap),
}

/// Something that a thread cannot continue from.
#[derive(Clone, Copy, Debug)]
pub enum Trap {
    Read(Address),
    Write(Address),
    Fetch(Address),
    Misaligned(Address),
    Undefined(u32),
    Breakpoint,
    Thumb,
    Exception(u32),
}

/// What is tracked for each thread.
#[derive(Clone, Copy)]
pub struct Trace {
    pub counters: Counters,
    /// The instruction that it began last.
    pub latest: Address,
    /// Whether it may be between an LDREX and its STREX.
    pub may_hold_monitor: bool,
}

pub struct Meter {
    code_start: Address,
    code: Vec<Instruction>,
    pub turn_length: Ticks,
    pub spent: Ticks,
    pub trace: Trace,
    pub exit: Option<Exit>,
    pub profile: Option<Profile>,
    probes: Probes,
    pub observations: Vec<Observation>,
    breakpoints: BTreeSet<Address>,
    pub heeds_breakpoints: bool,
}

type Engine<'a> = Unicorn<'a, Meter>;

impl Trace {
    pub fn new(entry: Address) -> Self {
        Self {
            counters: Counters::default(),
            latest: entry,
            may_hold_monitor: false,
        }
    }
}

impl Meter {
    pub fn new(code_start: Address, code: &[u8], probes: Probes, is_profiled: bool) -> Self {
        let (words, _) = code.as_chunks();
        let profile = is_profiled.then(|| Profile::new(words.len()));
        let words = words.iter().copied().map(u32::from_le_bytes);
        let places: Vec<Address> = probes.places().collect();
        let mut meter = Self {
            code_start,
            code: words.map(Instruction::decode).collect(),
            turn_length: Ticks(0),
            spent: Ticks(0),
            trace: Trace::new(code_start),
            exit: None,
            profile,
            probes,
            observations: Vec::new(),
            breakpoints: BTreeSet::new(),
            heeds_breakpoints: false,
        };
        for place in places {
            meter.mark(place);
        }
        meter
    }

    fn mark(&mut self, address: Address) -> bool {
        let index = self.index_of(address);
        let instruction = self.code.get_mut(index);
        instruction.map(|it| it.is_marked = true).is_some()
    }

    /// Says whether there is an instruction at `address`.
    pub fn set_breakpoint(&mut self, address: Address, is_set: bool) -> bool {
        match is_set {
            true => self.breakpoints.insert(address),
            false => self.breakpoints.remove(&address),
        };
        self.mark(address)
    }

    fn index_of(&self, address: Address) -> usize {
        address.0.wrapping_sub(self.code_start.0) as usize / 4
    }

    fn instruction_at(&self, address: Address) -> Option<Instruction> {
        self.code.get(self.index_of(address)).copied()
    }

    /// Each word of the code, with its address.
    pub fn words(&self) -> impl Iterator<Item = (Address, u32)> {
        let addresses = (self.code_start.0..).step_by(4).map(Address);
        addresses.zip(self.code.iter().map(|instruction| instruction.word))
    }

    /// That of the latest instruction, while the profile is counting.
    pub fn latest_tally(&mut self) -> Option<&mut Tally> {
        let index = self.index_of(self.trace.latest);
        self.profile.as_mut()?.tally(index)
    }

    /// Whether the latest instruction was NOP, YIELD, WFE, WFI or SEV.
    pub fn latest_is_hint(&self) -> bool {
        self.latest_word() & 0x0FFF_FFF8 == 0x0320_F000
    }

    pub fn latest_word(&self) -> u32 {
        let latest = self.instruction_at(self.trace.latest);
        latest.map_or(0, |instruction| instruction.word)
    }
}

#[cold]
fn finish(engine: &mut Engine, exit: Exit) {
    engine.get_data_mut().exit.get_or_insert(exit);
    engine.emu_stop().expect("a running engine can be stopped");
}

#[inline(always)]
pub fn before_instruction(engine: &mut Engine, address: u64, size: u32) {
    let address = Address(address as u32);
    let meter = engine.get_data_mut();
    if meter.spent >= meter.turn_length {
        return finish(engine, Exit::TimeUp);
    }
    let instruction = match meter.instruction_at(address) {
        Some(instruction) if size == 4 => instruction,
        Some(_) => return finish(engine, Exit::Trap(Trap::Thumb)),
        None => return finish(engine, Exit::Trap(Trap::Fetch(address))),
    };
    if instruction.is_marked
        && let Some(exit) = reach_mark(engine, address)
    {
        return finish(engine, exit);
    }
    let meter = engine.get_data_mut();
    meter.spent.0 += u64::from(instruction.ticks);
    meter.trace.counters.instructions += 1;
    meter.trace.latest = address;
    if instruction.kind != Kind::Plain {
        inspect(engine, instruction);
    }
}

/// Gives the reason to stop before this instruction, or else reads its probes.
#[inline(never)]
fn reach_mark(engine: &mut Engine, address: Address) -> Option<Exit> {
    let meter = engine.get_data();
    if meter.heeds_breakpoints && meter.breakpoints.contains(&address) {
        return Some(Exit::Breakpoint);
    }
    if meter.observations.len() >= MOST_OBSERVATIONS {
        return Some(Exit::TimeUp);
    }
    let (probes, spent) = (meter.probes.read(engine, address), meter.spent);
    let observations = probes.into_iter().map(|probe| (spent, probe));
    engine.get_data_mut().observations.extend(observations);
    None
}

/// Takes the place of [`before_instruction`], so that a run without a profile pays nothing.
pub fn before_profiled_instruction(engine: &mut Engine, address: u64, size: u32) {
    let (before, spent_before) = (engine.get_data().trace.counters, engine.get_data().spent);
    before_instruction(engine, address, size);
    let meter = engine.get_data_mut();
    let (after, spent) = (meter.trace.counters, meter.spent - spent_before);
    if let Some(tally) = meter.latest_tally() {
        tally.instructions += after.instructions - before.instructions;
        tally.barriers += after.barriers - before.barriers;
        tally.own_ticks += spent.0;
    }
}

#[inline(never)]
fn inspect(engine: &mut Engine, instruction: Instruction) {
    if !instruction.executes(|| read_register(engine, RegisterARM::CPSR)) {
        return;
    }
    let register = |number| read_register(engine, general_register(number));
    if let Some(address) = instruction.misaligned_address(register) {
        return finish(engine, Exit::Trap(Trap::Misaligned(Address(address))));
    }
    let trace = &mut engine.get_data_mut().trace;
    match instruction.kind {
        Kind::Barrier => trace.counters.barriers += 1,
        Kind::LoadExclusive => trace.may_hold_monitor = true,
        Kind::StoreExclusive => trace.may_hold_monitor = false,
        Kind::Plain | Kind::WordAligned | Kind::Doubleword => {}
    }
}

pub fn on_exception(engine: &mut Engine, number: u32) {
    let exit = match number {
        SVC_EXCEPTION => Exit::Call(engine.get_data().latest_word() as u8),
        BREAKPOINT_EXCEPTION => Exit::Trap(Trap::Breakpoint),
        _ => Exit::Trap(Trap::Exception(number)),
    };
    finish(engine, exit);
}

/// Returns `false`, which tells Unicorn to give up on the access.
pub fn on_bad_access(engine: &mut Engine, kind: MemType, address: u64, _: usize, _: i64) -> bool {
    let address = Address(address as u32);
    let trap = match kind {
        MemType::WRITE_UNMAPPED | MemType::WRITE_PROT => Trap::Write(address),
        MemType::FETCH_UNMAPPED | MemType::FETCH_PROT => Trap::Fetch(address),
        _ => Trap::Read(address),
    };
    engine.get_data_mut().exit.get_or_insert(Exit::Trap(trap));
    false
}
