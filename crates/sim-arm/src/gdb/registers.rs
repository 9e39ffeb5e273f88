//! The ARM11's registers, as gdb sees them.

use gdbstub::arch::Arch;

use crate::cpu::Registers;
use crate::instruction::PC;

pub enum Arm11 {}

impl Arch for Arm11 {
    type Usize = u32;
    type Registers = Registers;
    type RegId = ();
    type BreakpointKind = usize;

    fn target_description_xml() -> Option<&'static str> {
        macro_rules! registers {
            ($bits:literal $kind:literal: $($name:ident)+) => {
                concat!($(
                    "<reg name='", stringify!($name), "' bitsize='", $bits, "' type='", $kind, "'/>",
                )+)
            };
        }
        Some(concat!(
            "<target version='1.0'><architecture>armv6k</architecture><osabi>none</osabi>",
            "<feature name='org.gnu.gdb.arm.core'>",
            registers!(32 "uint32": r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12),
            registers!(32 "data_ptr": sp),
            registers!(32 "code_ptr": lr pc),
            registers!(32 "uint32": cpsr),
            "</feature><feature name='org.gnu.gdb.arm.vfp'>",
            registers!(64 "ieee_double": d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 d12 d13 d14 d15),
            registers!(32 "uint32": fpscr),
            "</feature></target>",
        ))
    }
}

impl gdbstub::arch::Registers for Registers {
    type ProgramCounter = u32;

    fn pc(&self) -> u32 {
        self.general[PC as usize]
    }

    fn gdb_serialize(&self, write: impl FnMut(Option<u8>)) {
        let words = self.general.into_iter().chain([self.status]);
        let bytes = words.flat_map(u32::to_le_bytes);
        let bytes = bytes.chain(self.vfp.into_iter().flat_map(u64::to_le_bytes));
        let bytes = bytes.chain(self.vfp_status.to_le_bytes());
        bytes.map(Some).for_each(write);
    }

    fn gdb_deserialize(&mut self, mut bytes: &[u8]) -> Result<(), ()> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], ()> {
            let taken = bytes.split_off(..N).ok_or(())?;
            taken.try_into().map_err(drop)
        }
        for register in self.general.iter_mut().chain([&mut self.status]) {
            *register = u32::from_le_bytes(take(&mut bytes)?);
        }
        for register in &mut self.vfp {
            *register = u64::from_le_bytes(take(&mut bytes)?);
        }
        self.vfp_status = u32::from_le_bytes(take(&mut bytes)?);
        Ok(())
    }
}
