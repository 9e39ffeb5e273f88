//! ARM relocation types, sorted by what happens to them when the image moves.

use std::fmt;

use object::elf;

#[derive(Clone, Copy)]
pub struct RelocationType(pub u32);

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// A note to the linker that leaves no address behind.
    Marker,
    /// A word that holds an address.
    AbsoluteWord,
    /// A word that holds the distance from itself to its target.
    RelativeWord,
    /// The same in 31 bits.
    Relative31,
    /// A distance inside an instruction.
    RelativeInstruction,
    /// An address in fewer than 32 bits, or spread over instructions.
    AbsolutePart,
    GlobalOffsetTable,
    ThreadLocal,
    Unknown,
}

/// Lists each type once, for both its class and its name.
macro_rules! known_types {
    ($($class:ident: $($name:ident)+;)+) => {
        &[$($((elf::$name, stringify!($name), Class::$class),)+)+]
    };
}

const KNOWN: &[(u32, &str, Class)] = known_types! {
    Marker: R_ARM_NONE R_ARM_V4BX;
    AbsoluteWord: R_ARM_ABS32 R_ARM_TARGET1;
    RelativeWord: R_ARM_REL32;
    Relative31: R_ARM_PREL31;
    RelativeInstruction:
        R_ARM_PC24 R_ARM_CALL R_ARM_JUMP24 R_ARM_PLT32 R_ARM_PC13
        R_ARM_THM_PC22 R_ARM_THM_PC8 R_ARM_THM_PC9 R_ARM_THM_PC11 R_ARM_THM_PC12
        R_ARM_THM_JUMP6 R_ARM_THM_JUMP19 R_ARM_THM_JUMP24 R_ARM_THM_ALU_PREL_11_0
        R_ARM_MOVW_PREL_NC R_ARM_MOVT_PREL R_ARM_THM_MOVW_PREL_NC R_ARM_THM_MOVT_PREL
        R_ARM_ALU_PC_G0_NC R_ARM_ALU_PC_G0 R_ARM_ALU_PC_G1_NC R_ARM_ALU_PC_G1 R_ARM_ALU_PC_G2
        R_ARM_LDR_PC_G1 R_ARM_LDR_PC_G2 R_ARM_LDRS_PC_G0 R_ARM_LDRS_PC_G1 R_ARM_LDRS_PC_G2
        R_ARM_LDC_PC_G0 R_ARM_LDC_PC_G1 R_ARM_LDC_PC_G2;
    AbsolutePart:
        R_ARM_ABS16 R_ARM_ABS12 R_ARM_ABS8 R_ARM_THM_ABS5
        R_ARM_MOVW_ABS_NC R_ARM_MOVT_ABS R_ARM_THM_MOVW_ABS_NC R_ARM_THM_MOVT_ABS;
    // rust-lld resolves TARGET2 through the table unless told otherwise.
    GlobalOffsetTable:
        R_ARM_GOTOFF R_ARM_GOTPC R_ARM_GOT32 R_ARM_GOT_ABS R_ARM_GOT_PREL R_ARM_GOT_BREL12
        R_ARM_GOTOFF12 R_ARM_THM_GOT_BREL12 R_ARM_BASE_ABS R_ARM_TARGET2;
    ThreadLocal:
        R_ARM_TLS_GD32 R_ARM_TLS_LDM32 R_ARM_TLS_LDO32 R_ARM_TLS_IE32 R_ARM_TLS_LE32
        R_ARM_TLS_LDO12 R_ARM_TLS_LE12 R_ARM_TLS_IE12GP R_ARM_TLS_GOTDESC R_ARM_TLS_CALL;
    Unknown: R_ARM_SBREL32 R_ARM_ABS32_NOI R_ARM_REL32_NOI;
};

impl RelocationType {
    fn describe(self) -> Option<(&'static str, Class)> {
        let (_, name, class) = KNOWN.iter().find(|(number, ..)| *number == self.0)?;
        Some((name, *class))
    }

    pub fn class(self) -> Class {
        self.describe().map_or(Class::Unknown, |(_, class)| class)
    }
}

impl fmt::Display for RelocationType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.describe() {
            Some((name, _)) => formatter.write_str(name),
            None => write!(formatter, "relocation type {}", self.0),
        }
    }
}
