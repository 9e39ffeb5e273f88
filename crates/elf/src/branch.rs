//! The ARM instructions that lead from one function to another.

/// A call or a jump. A return is neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    /// Where it leads, unless a register says.
    pub target: Option<u32>,
    /// Whether it sets the link register.
    pub is_call: bool,
}

impl Branch {
    /// That of the instruction `word` at `address`, if it is one.
    pub fn decode(address: u32, word: u32) -> Option<Self> {
        const RETURN: u32 = 0x012F_FF1E;
        if word & 0x0E00_0000 == 0x0A00_0000 {
            let distance = (word << 8).cast_signed() >> 6;
            return Some(Self {
                target: Some(address.wrapping_add(8).wrapping_add_signed(distance)),
                is_call: word & 1 << 24 != 0,
            });
        }
        let is_through_register = word & 0x0FFF_FFD0 == 0x012F_FF10;
        (is_through_register && word & 0x0FFF_FFFF != RETURN).then_some(Self {
            target: None,
            is_call: word & 1 << 5 != 0,
        })
    }
}
