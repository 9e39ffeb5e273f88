//! What the runtime leaves in the file for tools to read. `docs/internals/model-kernel.md` gives the format.

use object::{Object, ObjectSection};

use crate::{Parsed, loaded_bytes};

const STACK_MARK: u32 = u32::from_le_bytes(*b"LVst");

/// What sets the size of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting(u32);

impl Setting {
    /// The option `stack` of `main!`.
    pub const MAIN: Self = Self(2);
    /// The size in the type of a `Stack` that the program declares.
    pub const TYPE: Self = Self(0);
}

/// A kind of indirect call whose targets the runtime notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatcher(u8);

/// Which threads may call a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// Any that makes that kind of call.
    Any,
    /// Those that run the code at this address.
    Reaching(u32),
    /// Those whose stack has this setting, or is the program's own.
    Sized(Setting),
}

/// A fact about the program. Code is given by its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Note {
    /// A thread starts in `entry`, on a stack of `bytes`.
    Thread {
        entry: u32,
        bytes: u32,
        setting: Setting,
    },
    /// The function that holds `place` makes such an indirect call.
    Dispatch { place: u32, dispatcher: Dispatcher },
    /// Such a call may reach `function`.
    Target {
        function: u32,
        dispatcher: Dispatcher,
        threads: Threads,
    },
    /// Reaching `place` is the event `id`, whose value is in `register`.
    Probe { place: u32, id: u32, register: u32 },
    /// At least `bytes` below each stack are not mapped.
    Gap { bytes: u32 },
    /// The `main!` in this file of tests asks for a stack of `bytes`.
    MainStack { bytes: u32 },
    /// The program has a heap of `bytes`, or else one of the free memory.
    Heap { bytes: Option<u32> },
}

impl Note {
    fn decode([kind, first, second, third]: [u32; 4]) -> Option<Self> {
        Some(match kind {
            1 => Self::Thread {
                entry: first,
                bytes: second,
                setting: Setting(third),
            },
            2 => Self::Dispatch {
                place: first,
                dispatcher: Dispatcher(second as u8),
            },
            3 => Self::Target {
                function: second,
                dispatcher: Dispatcher(third as u8),
                threads: match third >> 8 {
                    0 => Threads::Any,
                    1 => Threads::Reaching(first),
                    setting => Threads::Sized(Setting(setting)),
                },
            },
            4 => Self::Probe {
                place: first,
                id: second,
                register: third & 0xF,
            },
            5 => Self::Gap { bytes: first },
            6 => Self::MainStack { bytes: first },
            7 => Self::Heap {
                bytes: (first > 0).then_some(first),
            },
            _ => return None,
        })
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

/// In the order of the code. Where the linker has dropped code, its address is 0.
pub fn notes(file: &Parsed) -> Vec<Note> {
    let section = file.section_by_name(".leveret.notes");
    let bytes = section.and_then(|section| section.data().ok());
    let words = words(bytes.unwrap_or_default());
    let (notes, _) = words.as_chunks();
    notes.iter().copied().filter_map(Note::decode).collect()
}

/// A stack that is allocated when its thread starts.
#[derive(Clone, Debug)]
pub struct StackRecord {
    /// Where the record lies.
    pub address: u32,
    /// The size of the stack.
    pub bytes: u32,
    /// Where in the file that size is.
    pub offset_of_size: usize,
    /// What sets it.
    pub setting: Setting,
    /// The same, in words that can follow "raise".
    pub setting_name: String,
}

/// The stacks that are linked.
pub fn stack_records(file: &Parsed) -> Vec<StackRecord> {
    let Some(section) = file.section_by_name(".data") else {
        return Vec::new();
    };
    let (offset, _) = section.file_range().unwrap_or_default();
    let words = words(section.data().unwrap_or_default());
    let record = |(index, &[mark, bytes, setting, name, length]): (usize, &[u32; 5])| {
        let name = (mark == STACK_MARK).then(|| loaded_bytes(file, name, length))??;
        Some(StackRecord {
            address: section.address() as u32 + 4 * index as u32,
            bytes,
            offset_of_size: offset as usize + 4 * index + 4,
            setting: Setting(setting),
            setting_name: String::from_utf8_lossy(name).into_owned(),
        })
    };
    words
        .array_windows()
        .enumerate()
        .filter_map(record)
        .collect()
}
