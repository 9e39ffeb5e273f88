//! Taking a message from one thread and giving it to another.

use super::layout::{self, COMMAND_BUFFER_WORDS, Descriptor, Layout, Rights};
use crate::kernel::objects::{Handle, ObjectId};
use crate::kernel::{Kernel, PROCESS_ID, World};
use crate::machine::{Access, Address, Buffer, Machine, PAGE_SIZE, ThreadId};
use crate::result::{ResultCode, stop_run};

const COMMAND_BUFFER_OFFSET: u32 = 0x80;
const RECEIVE_SLOTS_OFFSET: u32 = 0x180;

/// One translated parameter, on its way between two threads.
#[derive(Debug)]
pub(crate) enum Item {
    ProcessId,
    /// Holds a reference to each object.
    Handles {
        moved: bool,
        objects: Vec<Option<ObjectId>>,
    },
    Static {
        slot: u32,
        bytes: Vec<u8>,
    },
    Mapped {
        rights: Rights,
        buffer: Buffer,
    },
}

impl Item {
    fn words(&self) -> usize {
        match self {
            Self::Handles { objects, .. } => 1 + objects.len(),
            _ => 2,
        }
    }
}

/// A request or a reply that the kernel holds.
#[derive(Debug)]
pub(crate) struct Message {
    pub command: u16,
    pub words: Vec<u32>,
    pub items: Vec<Item>,
}

impl Message {
    pub fn header(&self) -> u32 {
        let translated = self.items.iter().map(Item::words).sum();
        layout::header(self.command, self.words.len(), translated)
    }

    /// A reply to this request, with `values` from word 2 on.
    pub fn reply(&self, result: ResultCode, values: &[u32]) -> Self {
        Self {
            command: self.command,
            words: [&[result.0], values].concat(),
            items: Vec::new(),
        }
    }

    /// The static buffer that is addressed to a service's receive slot `wanted`.
    pub fn static_buffer(&self, wanted: u32) -> Result<&[u8], String> {
        let found = self.items.iter().find_map(|item| match item {
            Item::Static { slot, bytes } if *slot == wanted => Some(&bytes[..]),
            _ => None,
        });
        let header = self.header();
        found.ok_or_else(|| format!("request {header:#010x} lacks static buffer {wanted}"))
    }

    /// As [`Self::static_buffer`], for one whose size the plain words give too.
    pub fn sized_static_buffer(&self, slot: u32, size: u32) -> Result<&[u8], String> {
        let bytes = self.static_buffer(slot)?;
        if bytes.len() != size as usize {
            let actual = bytes.len();
            stop_run!("static buffer {slot} holds {actual} bytes, and its size is given as {size}");
        }
        Ok(bytes)
    }

    /// A service looks for each descriptor at a fixed word, so their order matters.
    pub fn require_static_order(&self, wanted: &[u32]) -> Result<(), String> {
        let slots = self.items.iter().filter_map(|item| match item {
            Item::Static { slot, .. } => Some(slot),
            _ => None,
        });
        if !slots.eq(wanted) {
            let header = self.header();
            stop_run!("request {header:#010x} must have the static buffers {wanted:?}, in order");
        }
        Ok(())
    }

    /// The mapped buffer that ends this request. It must be as the plain words describe it.
    pub fn mapped_buffer(&self, wanted: Rights, size: u32) -> Result<Buffer, String> {
        match self.items.last() {
            Some(&Item::Mapped { rights, buffer }) if (rights, buffer.size) == (wanted, size) => {
                Ok(buffer)
            }
            _ => stop_run!(
                "request {:#010x} must end with a mapped buffer of {size} bytes and rights {wanted:?}",
                self.header()
            ),
        }
    }

    /// The object behind the one handle that this request copies.
    pub fn only_handle(&self) -> Option<ObjectId> {
        self.items.iter().find_map(|item| match item {
            Item::Handles {
                moved: false,
                objects,
            } if objects.len() == 1 => objects[0],
            _ => None,
        })
    }

    pub fn with_static(mut self, slot: u32, bytes: Vec<u8>) -> Self {
        self.items.push(Item::Static { slot, bytes });
        self
    }

    /// Repeats the mapped buffers of `request`, as every reply has to.
    pub fn returning_buffers_of(mut self, request: &Self) -> Self {
        for item in &request.items {
            if let Item::Mapped { rights, buffer } = *item {
                self.items.push(Item::Mapped { rights, buffer });
            }
        }
        self
    }

    /// Adds a handle, which takes over the caller's reference.
    pub fn with_handle(mut self, object: Option<ObjectId>, moved: bool) -> Self {
        let objects = vec![object];
        self.items.push(Item::Handles { moved, objects });
        self
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(crate) fn command_buffer(&self, thread: ThreadId) -> Address {
        self.threads[thread].block.offset(COMMAND_BUFFER_OFFSET)
    }

    /// Checks the message in a thread's command buffer, and changes nothing.
    pub(super) fn inspect_message(&self, sender: ThreadId) -> Result<Layout, String> {
        let words = self.read_words(self.command_buffer(sender), COMMAND_BUFFER_WORDS)?;
        let layout = Layout::decode(&words)?;
        for descriptor in &layout.descriptors {
            match *descriptor {
                // No source shows that the kernel ignores the address of an empty one.
                Descriptor::Static { buffer, .. } if (1..PAGE_SIZE).contains(&buffer.address.0) => {
                    stop_run!(
                        "a static buffer at {} is neither memory nor null",
                        buffer.address
                    )
                }
                Descriptor::Static { buffer, .. } => self.require_access(buffer, Access::Read)?,
                Descriptor::Mapped { rights, buffer } => {
                    self.require_access(buffer, rights.access())?;
                }
                Descriptor::ProcessId(_) | Descriptor::Handles { .. } => {}
            }
        }
        Ok(layout)
    }

    /// Takes the message from a thread's command buffer, closing the handles that it moves.
    pub(crate) fn take_message(&mut self, sender: ThreadId) -> Result<Message, String> {
        let layout = self.inspect_message(sender)?;
        let descriptors = layout.descriptors.into_iter();
        let items = descriptors.map(|descriptor| self.take_item(sender, descriptor));
        Ok(Message {
            command: layout.command,
            words: layout.words,
            items: items.collect::<Result<_, _>>()?,
        })
    }

    fn take_item(&mut self, sender: ThreadId, descriptor: Descriptor) -> Result<Item, String> {
        Ok(match descriptor {
            Descriptor::ProcessId(_) => Item::ProcessId,
            Descriptor::Handles { moved, handles } => {
                let handles = handles.into_iter();
                let objects = handles.map(|handle| self.take_handle(sender, handle, moved));
                let objects = objects.collect::<Result<_, _>>()?;
                Item::Handles { moved, objects }
            }
            Descriptor::Static { slot, buffer } => {
                let bytes = self.read_bytes(buffer)?;
                Item::Static { slot, bytes }
            }
            Descriptor::Mapped { rights, buffer } => Item::Mapped { rights, buffer },
        })
    }

    fn take_handle(
        &mut self,
        sender: ThreadId,
        handle: Handle,
        moved: bool,
    ) -> Result<Option<ObjectId>, String> {
        if handle == Handle::NONE {
            return Ok(None);
        }
        let Ok(object) = self.resolve(sender, handle) else {
            stop_run!("the message holds the invalid handle {:#x}", handle.0);
        };
        self.objects.retain(object);
        if moved && self.objects.close(handle).is_err() {
            stop_run!("the message moves the pseudo-handle {:#x}", handle.0);
        }
        Ok(Some(object))
    }

    /// Drops the references of a message that no thread will receive.
    pub(crate) fn discard_message(&mut self, message: Message) {
        for item in message.items {
            if let Item::Handles { objects, .. } = item {
                for object in objects.into_iter().flatten() {
                    self.objects.release(object);
                }
            }
        }
    }

    /// Writes a message into a thread's command buffer. Mapped buffers must already have the
    /// addresses that the receiver is to see.
    pub(crate) fn give_message(
        &mut self,
        receiver: ThreadId,
        message: Message,
    ) -> Result<(), String> {
        let items = message.items.into_iter();
        let descriptors = items.map(|item| self.give_item(receiver, item));
        let layout = Layout {
            command: message.command,
            words: message.words,
            descriptors: descriptors.collect::<Result<_, _>>()?,
        };
        self.write_words(self.command_buffer(receiver), &layout.encode())
    }

    fn give_item(&mut self, receiver: ThreadId, item: Item) -> Result<Descriptor, String> {
        Ok(match item {
            Item::ProcessId => Descriptor::ProcessId(PROCESS_ID),
            Item::Handles { moved, objects } => {
                let handles = objects.into_iter().map(|object| match object {
                    Some(object) => self.objects.open(object),
                    None => Ok(Handle::NONE),
                });
                let Ok(handles) = handles.collect() else {
                    stop_run!("the handle table has no room for the handles in a message");
                };
                Descriptor::Handles { moved, handles }
            }
            Item::Static { slot, bytes } => {
                let buffer = self.fill_receive_slot(receiver, slot, &bytes)?;
                Descriptor::Static { slot, buffer }
            }
            Item::Mapped { rights, buffer } => Descriptor::Mapped { rights, buffer },
        })
    }

    fn fill_receive_slot(
        &mut self,
        receiver: ThreadId,
        slot: u32,
        bytes: &[u8],
    ) -> Result<Buffer, String> {
        let size = bytes.len() as u32;
        let Some(Buffer {
            address,
            size: room,
        }) = self.receive_slot(receiver, slot)?
        else {
            stop_run!("receive slot {slot} is not set, and a buffer of {size} bytes was sent");
        };
        if room < size {
            stop_run!("receive slot {slot} holds {room} bytes, and a buffer of {size} was sent");
        }
        self.write_bytes(address, bytes)?;
        Ok(Buffer { address, size })
    }

    /// The memory that a thread has offered in this slot, if any.
    pub(super) fn receive_slot(
        &self,
        thread: ThreadId,
        slot: u32,
    ) -> Result<Option<Buffer>, String> {
        let block = self.threads[thread].block;
        let words = self.read_words(block.offset(RECEIVE_SLOTS_OFFSET + 8 * slot), 2)?;
        let address = Address(words[1]);
        Ok(layout::receive_slot_size(words[0]).map(|size| Buffer { address, size }))
    }
}
