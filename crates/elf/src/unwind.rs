//! Finds the calls that are under way, by the file's call frame information.

use std::cell::RefCell;
use std::collections::BTreeMap;

use addr2line::gimli::{
    Arm, BaseAddresses, CfaRule, CieOrFde, DebugFrame, DebugFrameOffset, EndianSlice, LittleEndian,
    RegisterRule, UnwindContext, UnwindSection,
};
use object::{Object, ObjectSection};

use crate::{Branch, Elf};

/// How far a return address is looked for, above a frame whose size only r11 tells.
const LONGEST_SEARCH: u32 = 1 << 20;

/// Where unwinding starts.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    /// The instruction that is being executed.
    pub pc: u32,
    /// The link register.
    pub lr: u32,
    /// The stack pointer.
    pub sp: u32,
}

/// How to leave a function from one of its instructions.
#[derive(Clone, Copy)]
struct Rule {
    /// How far the caller's stack pointer is above this one, if that is fixed.
    frame_bytes: Option<u32>,
    /// How far below the caller's stack pointer the return address is, unless it is in lr.
    saved_at: Option<u32>,
}

pub(crate) struct Table {
    section: Vec<u8>,
    entries_by_start: BTreeMap<u32, usize>,
    known_rules: RefCell<BTreeMap<u32, Option<Rule>>>,
}

fn debug_frame(bytes: &[u8]) -> DebugFrame<EndianSlice<'_, LittleEndian>> {
    let mut section = DebugFrame::new(bytes, LittleEndian);
    section.set_address_size(4);
    section
}

impl Table {
    fn of(elf: &Elf) -> Self {
        let file = elf.parsed();
        let bytes = file.section_by_name(".debug_frame");
        let bytes = bytes.and_then(|section| section.data().ok());
        let bytes = bytes.unwrap_or_default();

        let (section, bases) = (debug_frame(bytes), BaseAddresses::default());
        let mut entries_by_start = BTreeMap::new();
        let mut entries = section.entries(&bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(entry) = entry
                && let Ok(entry) = entry.parse(DebugFrame::cie_from_offset)
            {
                entries_by_start.insert(entry.initial_address() as u32, entry.offset());
            }
        }
        Self {
            section: bytes.to_vec(),
            entries_by_start,
            known_rules: RefCell::default(),
        }
    }

    fn rule(&self, address: u32) -> Option<Rule> {
        let mut known = self.known_rules.borrow_mut();
        *known
            .entry(address)
            .or_insert_with(|| self.read_rule(address))
    }

    fn read_rule(&self, address: u32) -> Option<Rule> {
        let (section, bases) = (debug_frame(&self.section), BaseAddresses::default());
        let (_, &offset) = self.entries_by_start.range(..=address).next_back()?;
        let offset = DebugFrameOffset(offset);
        let entry = section.fde_from_offset(&bases, offset, DebugFrame::cie_from_offset);
        let (entry, mut context) = (entry.ok()?, UnwindContext::new());
        let row = entry.unwind_info_for_address(&section, &bases, &mut context, address.into());
        let row = row.ok()?;
        Some(Rule {
            frame_bytes: match *row.cfa() {
                CfaRule::RegisterAndOffset { register, offset } if register == Arm::SP => {
                    Some(offset as u32)
                }
                _ => None,
            },
            saved_at: match row.register(Arm::LR) {
                RegisterRule::Offset(offset) => Some(offset.unsigned_abs() as u32),
                _ => None,
            },
        })
    }
}

impl Elf {
    fn call_at(&self, address: u32) -> Option<Branch> {
        Branch::decode(address, self.instruction(address)?).filter(|branch| branch.is_call)
    }

    /// The address of each call that is under way, the innermost first.
    ///
    /// `word_at` gives the word at a place in the stack, as an address in the file.
    pub fn callers(
        &self,
        registers: Registers,
        word_at: impl Fn(u32) -> Option<u32>,
    ) -> impl Iterator<Item = u32> {
        let table = self.unwinding.get_or_init(|| Table::of(self));
        let Registers { mut pc, lr, mut sp } = registers;
        // Only the innermost function can still have its return address in the register.
        let mut lr = Some(lr);
        std::iter::from_fn(move || {
            let (in_register, rule) = (lr.take(), table.rule(pc));
            let frame_bytes = rule.and_then(|rule| rule.frame_bytes);
            let return_address = match rule.and_then(|rule| rule.saved_at) {
                None => {
                    sp = sp.wrapping_add(frame_bytes.unwrap_or(0));
                    in_register?
                }
                Some(saved_at) => {
                    let place = match frame_bytes {
                        Some(bytes) => sp.wrapping_add(bytes).wrapping_sub(saved_at),
                        None => self.search(pc, sp, &word_at)?,
                    };
                    sp = place.checked_add(saved_at).filter(|&above| above > sp)?;
                    word_at(place)?
                }
            };
            pc = return_address.wrapping_sub(4);
            self.call_at(pc).map(|_| pc)
        })
    }

    /// The first place above `sp` that could hold the return address of the function at `pc`.
    fn search(&self, pc: u32, sp: u32, word_at: impl Fn(u32) -> Option<u32>) -> Option<u32> {
        let function = self.symbol_at(pc)?.range.start;
        let mut places = (sp..sp.saturating_add(LONGEST_SEARCH)).step_by(4);
        places.find(|&place| {
            let call = word_at(place).and_then(|word| self.call_at(word.wrapping_sub(4)));
            call.is_some_and(|call| call.target.is_none_or(|target| target == function))
        })
    }
}
