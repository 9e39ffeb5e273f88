//! Sets a program up as Luma3DS does, and leaves garbage wherever Luma promises nothing.

use std::ops::Range;

use fastrand::Rng;
use leveret_sim::driver::{Address, CONFIGURATION_PAGE, ThreadStart};

use crate::image::{Image, Segment};
use crate::memory::{Area, PAGE_SIZE, Permission, THREAD_BLOCKS};

const STACK_TOP: Address = Address(0x1000_0000);
const STACK_SIZE: u32 = PAGE_SIZE;
/// The first stack, and the emptiness below it that catches an overflow.
const STACK_SURROUNDINGS: Range<u32> = 0x0E00_0000..STACK_TOP.0;
const KERNEL_PAGES: Range<u32> = CONFIGURATION_PAGE.address.0..THREAD_BLOCKS.end;

const ARGUMENT_LIST_SIZE: usize = 0x400;
/// The last word of the argument page is an empty list of services.
const SERVICE_LIST_OFFSET: u32 = 0xFFC;
const MEBIBYTE: u32 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("its path and arguments take {0} bytes, and only {ARGUMENT_LIST_SIZE} fit")]
    ArgumentsTooLong(usize),
    #[error("at the base {0} it would overlap the first stack or the kernel's pages")]
    Overlap(Address),
}

/// Whose way of starting a program to follow.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Launcher {
    /// Arguments are passed, and the program finds its own file on the card
    Luma,
    /// There are no arguments, and the RomFS is archive 3
    Azahar,
}

/// What a launcher tells the program through `_prm`.
pub struct Handover {
    pub argument_list: Vec<u8>,
    pub old_3ds: bool,
    pub run_flags: u32,
}

pub fn path_on_card(name: &str) -> String {
    format!("/3ds/{name}.3dsx")
}

pub fn main_thread(base: Address) -> ThreadStart {
    ThreadStart {
        entry: base,
        argument: 0,
        stack_top: STACK_TOP,
    }
}

/// The count, then each string with its NUL. The program's own path comes first.
pub fn argument_list(name: &str, arguments: &[String]) -> Result<Vec<u8>, LaunchError> {
    let path = format!("sdmc:{}", path_on_card(name));
    let mut list = (1 + arguments.len() as u32).to_le_bytes().to_vec();
    for argument in [&path].into_iter().chain(arguments) {
        list.extend(argument.as_bytes());
        list.push(0);
    }
    if list.len() > ARGUMENT_LIST_SIZE {
        return Err(LaunchError::ArgumentsTooLong(list.len()));
    }
    Ok(list)
}

/// All the memory that a program starts with. Without a handover, `_prm` is left alone.
pub fn lay_out(
    mut image: Image,
    handover: Option<&Handover>,
    garbage: &mut Rng,
) -> Result<Vec<Area>, LaunchError> {
    let base = image.code.address;
    let argument_page = image.data.address.offset(image.data.size);
    let end = argument_page.offset(PAGE_SIZE);
    let overlaps = |range: Range<u32>| base.0 < range.end && range.start < end.0;
    if overlaps(STACK_SURROUNDINGS) || overlaps(KERNEL_PAGES) {
        return Err(LaunchError::Overlap(base));
    }

    let mut arguments = Vec::new();
    if let Some(handover) = handover
        && fill_in_parameters(&mut image.code.bytes, argument_page, handover)
    {
        arguments.extend(&handover.argument_list);
        arguments.resize(PAGE_SIZE as usize, 0);
    }
    let segment = |address, size, bytes| Segment {
        address,
        bytes,
        size,
    };
    let stack_bottom = Address(STACK_TOP.0 - STACK_SIZE);
    let (blocks, blocks_size) = (Address(THREAD_BLOCKS.start), THREAD_BLOCKS.len() as u32);
    let segments = [
        (image.code, Permission::Execute),
        (image.read_only, Permission::Read),
        (image.data, Permission::Write),
        (
            segment(argument_page, PAGE_SIZE, arguments),
            Permission::Write,
        ),
        (segment(stack_bottom, STACK_SIZE, vec![]), Permission::Write),
        (segment(blocks, blocks_size, vec![]), Permission::Write),
    ];
    let present = segments.into_iter().filter(|(segment, _)| segment.size > 0);
    let areas = present.map(|(segment, permission)| pad(segment, permission, garbage));
    Ok(areas.collect())
}

fn pad(segment: Segment, permission: Permission, garbage: &mut Rng) -> Area {
    let mut bytes = segment.bytes;
    let stored = bytes.len();
    bytes.resize(segment.size as usize, 0);
    // Random instructions would make running off the end of the code hard to recognise.
    if permission != Permission::Execute {
        garbage.fill(&mut bytes[stored..]);
    }
    Area {
        address: segment.address,
        bytes,
        permission,
    }
}

/// Fills in the `_prm` block that follows the first instruction, and tells whether there is one.
fn fill_in_parameters(code: &mut [u8], argument_page: Address, handover: &Handover) -> bool {
    let (words, _) = code.as_chunks_mut::<4>();
    let [
        _,
        magic,
        services,
        _,
        heap,
        linear_heap,
        arguments,
        run_flags,
        ..,
    ] = words
    else {
        return false;
    };
    if magic != b"_prm" {
        return false;
    }
    let (heap_mebibytes, linear_mebibytes) = if handover.old_3ds { (24, 32) } else { (48, 64) };
    *services = argument_page.offset(SERVICE_LIST_OFFSET).0.to_le_bytes();
    *heap = (heap_mebibytes * MEBIBYTE).to_le_bytes();
    *linear_heap = (linear_mebibytes * MEBIBYTE).to_le_bytes();
    *arguments = argument_page.0.to_le_bytes();
    *run_flags = (u32::from_le_bytes(*run_flags) | handover.run_flags).to_le_bytes();
    true
}
