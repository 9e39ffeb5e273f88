//! What the model needs to know about an ARM instruction: its cost, and whether to look closer.
//!
//! The costs follow Azahar's. They ignore caches, and stalls between dependent instructions.

pub const SP: u32 = 13;
pub const LR: u32 = 14;
pub const PC: u32 = 15;

const UNPREDICTED_JUMP: u8 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Barrier,
    LoadExclusive,
    StoreExclusive,
    /// Moves several words, or a VFP register, and so needs an address that is a multiple of 4.
    WordAligned,
    /// LDRD or STRD: as `WordAligned`, but its offset can be any number.
    Doubleword,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub word: u32,
    pub ticks: u8,
    pub kind: Kind,
    /// Whether a probe or a breakpoint may lie here.
    pub is_marked: bool,
}

impl Instruction {
    pub fn decode(word: u32) -> Self {
        let mut instruction = Self {
            word,
            ticks: 1,
            kind: Kind::Plain,
            is_marked: false,
        };
        if instruction.condition() != 0xF {
            (instruction.ticks, instruction.kind) = instruction.classify();
        }
        // Checking every push and pop would slow all code down, to catch what no compiler emits.
        let is_checked = matches!(instruction.kind, Kind::WordAligned | Kind::Doubleword);
        if is_checked && matches!(instruction.base_register(), SP | PC) {
            instruction.kind = Kind::Plain;
        }
        instruction
    }

    fn field(self, lowest_bit: u32, width: u32) -> u32 {
        self.word >> lowest_bit & ((1 << width) - 1)
    }

    fn bit(self, position: u32) -> bool {
        self.field(position, 1) == 1
    }

    fn fits(self, mask: u32, pattern: u32) -> bool {
        self.word & mask == pattern
    }

    fn condition(self) -> u32 {
        self.field(28, 4)
    }

    fn base_register(self) -> u32 {
        self.field(16, 4)
    }

    fn writes_pc(self) -> bool {
        self.field(12, 4) == PC
    }

    fn classify(self) -> (u8, Kind) {
        match self.field(25, 3) {
            0b000 if self.fits(0x90, 0x90) => self.classify_multiply_or_extra_transfer(),
            0b000 | 0b001 => (self.data_processing_ticks(), Kind::Plain),
            0b011 if self.bit(4) => (1, Kind::Plain),
            0b010 | 0b011 => (self.single_transfer_ticks(), Kind::Plain),
            0b100 => {
                let registers = self.field(0, 16).count_ones() as u8;
                (1 + registers / 2, Kind::WordAligned)
            }
            0b101 => (1, Kind::Plain),
            0b110 => self.classify_coprocessor_transfer(),
            _ => self.classify_coprocessor_or_svc(),
        }
    }

    fn classify_multiply_or_extra_transfer(self) -> (u8, Kind) {
        let is_load = self.bit(20);
        if self.field(5, 2) != 0 {
            let is_doubleword = self.bit(6) && !is_load;
            return (
                1,
                if is_doubleword {
                    Kind::Doubleword
                } else {
                    Kind::Plain
                },
            );
        }
        match self.field(23, 2) {
            0b11 if is_load => (2, Kind::LoadExclusive),
            0b11 => (2, Kind::StoreExclusive),
            // A multiply with a 64-bit result.
            0b01 => (3, Kind::Plain),
            _ => (2, Kind::Plain),
        }
    }

    fn data_processing_ticks(self) -> u8 {
        let is_bx = self.fits(0x0FFF_FFF0, 0x012F_FF10);
        let is_blx = self.fits(0x0FFF_FFF0, 0x012F_FF30);
        let is_return = is_bx && self.field(0, 4) == LR || self.fits(0x0FFF_FFFF, 0x01A0_F00E);
        // Status register moves, hints and the like, whose fields mean other things.
        let is_miscellaneous = self.fits(0x0190_0000, 0x0100_0000);
        let shifts_by_register = !self.bit(25) && self.bit(4);
        if is_return {
            1
        } else if is_bx {
            4
        } else if is_blx {
            2
        } else if is_miscellaneous {
            1
        } else if self.writes_pc() {
            UNPREDICTED_JUMP + u8::from(shifts_by_register)
        } else {
            1 + u8::from(shifts_by_register)
        }
    }

    fn single_transfer_ticks(self) -> u8 {
        let is_jump = self.bit(20) && self.writes_pc();
        if is_jump && self.base_register() != SP {
            return UNPREDICTED_JUMP - 1;
        }
        let scales_its_index = self.bit(25) && self.field(5, 7) != 0;
        1 + u8::from(scales_its_index)
    }

    fn classify_coprocessor_transfer(self) -> (u8, Kind) {
        let moves_register_pair = self.field(23, 2) == 0;
        let moves_one_register = self.bit(24) && !self.bit(21);
        if moves_register_pair {
            (2, Kind::Plain)
        } else if moves_one_register {
            (1, Kind::WordAligned)
        } else {
            (1 + self.field(0, 8) as u8 / 2, Kind::WordAligned)
        }
    }

    fn classify_coprocessor_or_svc(self) -> (u8, Kind) {
        const ANY_SOURCE_REGISTER: u32 = 0x0FFF_0FFF;
        const BARRIERS: [u32; 3] = [0x0E07_0FBA, 0x0E07_0F9A, 0x0E07_0F95];
        let is_svc = self.bit(24);
        let is_register_move = self.bit(4);
        if is_svc {
            return (8, Kind::Plain);
        }
        if BARRIERS.contains(&(self.word & ANY_SOURCE_REGISTER)) {
            return (2, Kind::Barrier);
        }
        if is_register_move {
            return (2, Kind::Plain);
        }
        let divides = self.fits(0x0FB0_0E50, 0x0E80_0A00);
        let takes_root = self.fits(0x0FBF_0ED0, 0x0EB1_0AC0);
        let (single, double) = if divides || takes_root {
            (15, 29)
        } else {
            (1, 2)
        };
        (if self.bit(8) { double } else { single }, Kind::Plain)
    }

    /// The address that it is about to use, if an ARM11 would abort on its alignment.
    pub fn misaligned_address(self, register: impl Fn(u32) -> u32) -> Option<u32> {
        let base = || register(self.base_register());
        let (address, alignment) = match self.kind {
            Kind::Plain | Kind::Barrier => return None,
            Kind::WordAligned => (base(), 4),
            Kind::Doubleword => (base().wrapping_add(self.doubleword_offset(&register)), 4),
            Kind::LoadExclusive | Kind::StoreExclusive => {
                (base(), [4, 8, 1, 2][self.field(21, 2) as usize])
            }
        };
        (!address.is_multiple_of(alignment)).then_some(address)
    }

    fn doubleword_offset(self, register: impl Fn(u32) -> u32) -> u32 {
        let (applies_before, adds, is_immediate) = (self.bit(24), self.bit(23), self.bit(22));
        if !applies_before {
            return 0;
        }
        let size = if is_immediate {
            self.field(8, 4) << 4 | self.field(0, 4)
        } else {
            register(self.field(0, 4))
        };
        if adds { size } else { size.wrapping_neg() }
    }

    /// Whether its condition holds. `status` gives the CPSR.
    pub fn executes(self, status: impl FnOnce() -> u32) -> bool {
        if self.condition() >= 0xE {
            return true;
        }
        let status = status();
        let [negative, zero, carry, overflow] = [31, 30, 29, 28].map(|bit| status >> bit & 1 == 1);
        let holds = match self.condition() >> 1 {
            0 => zero,
            1 => carry,
            2 => negative,
            3 => overflow,
            4 => carry && !zero,
            5 => negative == overflow,
            _ => negative == overflow && !zero,
        };
        let is_inverted = self.condition() & 1 == 1;
        holds != is_inverted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_have_their_costs_and_kinds() {
        let cases = [
            ("add r0, r1, r2", 0xE081_0002, 1, Kind::Plain),
            ("lsl r0, r1, r2", 0xE1A0_0211, 2, Kind::Plain),
            ("mul r0, r1, r2", 0xE000_0291, 2, Kind::Plain),
            ("umull r0, r1, r2, r3", 0xE081_0392, 3, Kind::Plain),
            ("bx lr", 0xE12F_FF1E, 1, Kind::Plain),
            ("bx r0", 0xE12F_FF10, 4, Kind::Plain),
            ("add pc, r0, r1", 0xE080_F001, 7, Kind::Plain),
            ("ldr pc, [r0]", 0xE590_F000, 6, Kind::Plain),
            ("nop", 0xE320_F000, 1, Kind::Plain),
            ("uxtb r0, r1", 0xE6EF_0071, 1, Kind::Plain),
            ("ldrsh r0, [r1]", 0xE1D1_00F0, 1, Kind::Plain),
            ("ldrd r0, r1, [r2]", 0xE1C2_00D0, 1, Kind::Doubleword),
            ("ldm r0, {r1-r4}", 0xE890_001E, 3, Kind::WordAligned),
            ("push {r4, lr}", 0xE92D_4010, 2, Kind::Plain),
            ("ldrex r0, [r1]", 0xE191_0F9F, 2, Kind::LoadExclusive),
            ("strexb r0, r2, [r1]", 0xE1C1_0F92, 2, Kind::StoreExclusive),
            ("mcr p15, 0, r3, c7, c10, 5", 0xEE07_3FBA, 2, Kind::Barrier),
            ("mrc p15, 0, r0, c13, c0, 3", 0xEE1D_0F70, 2, Kind::Plain),
            ("vldr s0, [r0]", 0xED90_0A00, 1, Kind::WordAligned),
            ("vdiv.f32 s0, s0, s1", 0xEE80_0A20, 15, Kind::Plain),
            ("vdiv.f64 d0, d0, d1", 0xEE80_0B01, 29, Kind::Plain),
            ("svc 0x28", 0xEF00_0028, 8, Kind::Plain),
        ];
        for (text, word, ticks, kind) in cases {
            let instruction = Instruction::decode(word);
            assert_eq!(
                (instruction.ticks, instruction.kind),
                (ticks, kind),
                "{text}"
            );
        }
    }

    #[test]
    fn alignment_depends_on_the_width_and_on_the_offset() {
        let cases = [
            ("ldrex r0, [r1]", 0xE191_0F9F, Some(0x1002)),
            ("ldrexh r0, [r1]", 0xE1F1_0F9F, None),
            ("ldrd r2, r3, [r1, #2]", 0xE1C1_20D2, None),
            ("ldrd r2, r3, [r1, #-1]", 0xE141_20D1, Some(0x1001)),
            ("ldrd r2, r3, [r1], #2", 0xE0C1_20D2, Some(0x1002)),
            ("ldrd r2, r3, [r1, r0]", 0xE181_20D0, None),
            ("ldr r0, [r1]", 0xE591_0000, None),
        ];
        for (text, word, expected) in cases {
            let found = Instruction::decode(word).misaligned_address(|_| 0x1002);
            assert_eq!(found, expected, "{text}");
        }
    }
}
