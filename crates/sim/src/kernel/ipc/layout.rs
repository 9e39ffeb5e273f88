//! The words of a command buffer, and what they mean.

use crate::kernel::objects::Handle;
use crate::machine::{Access, Address, Buffer};
use crate::result::stop_run;

pub(super) const COMMAND_BUFFER_WORDS: u32 = 64;

const PROCESS_ID: u32 = 0x20;
const MOVE_HANDLES: u32 = 0x10;
const HANDLE_COUNT_SHIFT: u32 = 26;
const STATIC_BUFFER: u32 = 0x2;
const STATIC_SLOT_SHIFT: u32 = 10;
const STATIC_SIZE_SHIFT: u32 = 14;
const MAPPED_BUFFER: u32 = 0x8;
const MAPPED_SIZE_SHIFT: u32 = 4;

/// What a server may do with a mapped buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rights {
    Read = 0x2,
    Write = 0x4,
    Both = 0x6,
}

impl Rights {
    pub fn access(self) -> Access {
        match self {
            Self::Read => Access::Read,
            Self::Write | Self::Both => Access::Write,
        }
    }
}

/// One translated parameter, as it stands in a command buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Descriptor {
    ProcessId(u32),
    Handles { moved: bool, handles: Vec<Handle> },
    Static { slot: u32, buffer: Buffer },
    Mapped { rights: Rights, buffer: Buffer },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub command: u16,
    pub words: Vec<u32>,
    pub descriptors: Vec<Descriptor>,
}

pub(super) fn header(command: u16, plain_words: usize, translated_words: usize) -> u32 {
    u32::from(command) << 16 | (plain_words as u32) << 6 | translated_words as u32
}

/// The size of a receive slot with this descriptor, if it is one.
pub(super) fn receive_slot_size(descriptor: u32) -> Option<u32> {
    (descriptor & 0x3FF == STATIC_BUFFER).then_some(descriptor >> STATIC_SIZE_SHIFT)
}

impl Layout {
    /// `buffer` is a whole command buffer.
    pub fn decode(buffer: &[u32]) -> Result<Self, String> {
        let header = buffer[0];
        if header & 0xF000 != 0 {
            stop_run!("malformed message: the header {header:#010x} sets unused bits");
        }
        let plain = (header >> 6 & 0x3F) as usize;
        let translated = (header & 0x3F) as usize;
        let Some(body) = buffer.get(1..1 + plain + translated) else {
            stop_run!("malformed message: the header {header:#010x} overruns the command buffer");
        };
        let (words, mut rest) = body.split_at(plain);

        let mut descriptors = Vec::new();
        while let [word, following @ ..] = rest {
            let (descriptor, used) = Descriptor::decode(*word, following).map_err(|problem| {
                format!("malformed message {header:#010x}: the descriptor {word:#010x} {problem}")
            })?;
            descriptors.push(descriptor);
            rest = &following[used..];
        }
        Ok(Self {
            command: (header >> 16) as u16,
            words: words.to_vec(),
            descriptors,
        })
    }

    pub fn encode(&self) -> Vec<u32> {
        let translated: Vec<u32> = self
            .descriptors
            .iter()
            .flat_map(Descriptor::encode)
            .collect();
        let header = header(self.command, self.words.len(), translated.len());
        [&[header], &self.words[..], &translated].concat()
    }
}

impl Descriptor {
    /// Also gives how many of the `following` words belong to it.
    fn decode(word: u32, following: &[u32]) -> Result<(Self, usize), &'static str> {
        const OVERRUNS: &str = "needs more words than the header gives";
        let &first = following.first().ok_or(OVERRUNS)?;
        let buffer = |size| Buffer {
            address: Address(first),
            size,
        };

        if word & MAPPED_BUFFER != 0 {
            let rights = match word & 0x7 {
                0x2 => Rights::Read,
                0x4 => Rights::Write,
                0x6 => Rights::Both,
                0x0 => return Err("maps a buffer with no permission"),
                _ => return Err("sets an unused bit"),
            };
            let buffer = buffer(word >> MAPPED_SIZE_SHIFT);
            return Ok((Self::Mapped { rights, buffer }, 1));
        }
        if let Some(size) = receive_slot_size(word) {
            let slot = word >> STATIC_SLOT_SHIFT & 0xF;
            let buffer = buffer(size);
            return Ok((Self::Static { slot, buffer }, 1));
        }
        if word == PROCESS_ID {
            return Ok((Self::ProcessId(first), 1));
        }
        let moved = match word & ((1 << HANDLE_COUNT_SHIFT) - 1) {
            0 => false,
            MOVE_HANDLES => true,
            _ => return Err("is of no known kind"),
        };
        let count = (word >> HANDLE_COUNT_SHIFT) as usize + 1;
        let handles = following.get(..count).ok_or(OVERRUNS)?;
        let handles = handles.iter().copied().map(Handle).collect();
        Ok((Self::Handles { moved, handles }, count))
    }

    fn encode(&self) -> Vec<u32> {
        match self {
            Self::ProcessId(id) => vec![PROCESS_ID, *id],
            Self::Handles { moved, handles } => {
                let kind = if *moved { MOVE_HANDLES } else { 0 };
                let mut words = vec![(handles.len() as u32 - 1) << HANDLE_COUNT_SHIFT | kind];
                words.extend(handles.iter().map(|handle| handle.0));
                words
            }
            Self::Static { slot, buffer } => {
                let word = buffer.size << STATIC_SIZE_SHIFT | slot << STATIC_SLOT_SHIFT;
                vec![word | STATIC_BUFFER, buffer.address.0]
            }
            Self::Mapped { rights, buffer } => {
                let word = buffer.size << MAPPED_SIZE_SHIFT | *rights as u32;
                vec![word | MAPPED_BUFFER, buffer.address.0]
            }
        }
    }
}
