//! What the first program to use the screens after power-on must write to the GPU's registers.
//!
//! The values and their order are libctru's. Offsets count from the GPU's first register.

use crate::horizon::ipc::{Client, Static};
use crate::{Result, commands};

commands! {
    struct WriteHWRegs<'a> = 0x0001_0082, "cannot set the screens up" {
        offset: u32,
        size: u32,
        value: Static<'a, 0>,
    };
    struct WriteHWRegsWithMask<'a> = 0x0002_0084, "cannot set the screens up" {
        offset: u32,
        size: u32,
        value: Static<'a, 0>,
        mask: Static<'a, 1>,
    };
}

enum Step {
    /// Consecutive registers, from this offset.
    Set(u32, &'static [u32]),
    /// An offset, a value, and the bits that change.
    SetBits(u32, u32, u32),
}
use Step::{Set, SetBits};

/// A place in VRAM that holds no picture.
const BLANK: u32 = 0x1830_0000;

const TOP_TIMING: &[u32] = &[
    0x1C2, 0xD1, 0x1C1, 0x1C1, 0, 0xCF, 0xD1, 0x1C5_01C1, 0x1_0000, 0x19D, 0x2, 0x192, 0x192,
    0x192, 0x1, 0x2, 0x196_0192, 0, 0,
];
const BOTTOM_TIMING: &[u32] = &[
    0x1C2, 0xD1, 0x1C1, 0x1C1, 0xCD, 0xCF, 0xD1, 0x1C5_01C1, 0x1_0000, 0x19D, 0x52, 0x192, 0x192,
    0x4F, 0x50, 0x52, 0x198_0194, 0, 0x11,
];

const STEPS: &[Step] = &[
    // The 3D core.
    Set(0x1000, &[0]),
    Set(0x1080, &[0x1234_5678]),
    Set(0x10C0, &[0xFFFF_FFF0]),
    Set(0x10D0, &[0x1]),
    Set(0x1914, &[0x1]),
    // Each screen's timing, size and format.
    Set(0x400, TOP_TIMING),
    Set(0x45C, &[0x190_00F0, 0x1C1_00D1, 0x192_0002]),
    Set(0x470, &[0x8_0340]),
    Set(0x49C, &[0]),
    Set(0x500, BOTTOM_TIMING),
    Set(0x55C, &[0x140_00F0, 0x1C1_00D1, 0x192_0052]),
    Set(0x570, &[0x8_0300]),
    Set(0x59C, &[0]),
    // The framebuffers, and which of them is shown.
    Set(0x468, &[BLANK; 2]),
    Set(0x568, &[BLANK; 2]),
    Set(0x494, &[BLANK; 2]),
    Set(0x478, &[1]),
    Set(0x578, &[1]),
    // The clocks, and the status of the engines that copy and fill.
    SetBits(0xC18, 0, 0xFF00),
    Set(0x4, &[0x7_0100]),
    SetBits(0x1C, 0, 0xFF),
    SetBits(0x2C, 0, 0xFF),
    Set(0x50, &[0x2222_1200]),
    SetBits(0x54, 0xFF2, 0xFFFF),
    Set(0x474, &[0x1_0501]),
    Set(0x574, &[0x1_0501]),
];

pub(super) fn set_registers(session: &Client) -> Result<()> {
    const GPU: u32 = 0x40_0000;
    STEPS.iter().try_for_each(|step| match *step {
        Set(first, values) => (0..).zip(values).try_for_each(|(index, value)| {
            session.blocking_call(WriteHWRegs {
                offset: GPU + first + 4 * index,
                size: 4,
                value: Static(&value.to_le_bytes()),
            })
        }),
        SetBits(offset, value, mask) => session.blocking_call(WriteHWRegsWithMask {
            offset: GPU + offset,
            size: 4,
            value: Static(&value.to_le_bytes()),
            mask: Static(&mask.to_le_bytes()),
        }),
    })
}
