//! Kernel objects, and the handle table that names them.

use std::collections::BTreeMap;

use super::blocks::Block;
use super::ipc::{PortId, SessionId};
use super::limits::Resource;
use super::sync::{Mutex, Semaphore, Signal};
use super::thread::Priority;
use super::timer::Timer;
use super::{Kernel, World};
use crate::machine::{Machine, ThreadId};
use crate::result::ResultCode;

const HANDLE_TABLE_SIZE: usize = 512;
const FIRST_HANDLE: u32 = 0x8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle(pub u32);

impl Handle {
    pub const NONE: Self = Self(0);
    const THIS_THREAD: Self = Self(0xFFFF_8000);
    const THIS_PROCESS: Self = Self(0xFFFF_8001);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ObjectId(u64);

#[derive(Debug)]
pub(crate) enum Object {
    Process,
    ResourceLimit,
    Thread {
        id: ThreadId,
        /// The priority that it asked for, which outlives the thread.
        base_priority: Priority,
    },
    Event(Signal),
    Timer(Timer),
    Mutex(Mutex),
    Semaphore(Semaphore),
    Arbiter,
    Block(Block),
    ServerPort(PortId),
    ClientPort(PortId),
    ServerSession(SessionId),
    ClientSession(SessionId),
    /// A session to the model's own control port.
    Control,
}

struct Entry {
    object: Object,
    /// Handles, waits, messages in transit, and the kernel's own hold.
    references: u32,
    charged_to: Option<Resource>,
}

#[derive(Default)]
pub(crate) struct Objects {
    entries: BTreeMap<ObjectId, Entry>,
    objects_made: u64,
    handles: BTreeMap<Handle, ObjectId>,
    handles_made: u32,
    control_handles: usize,
    /// Objects that lost their last reference, until the kernel has dealt with that.
    unreferenced: Vec<Object>,
}

impl Objects {
    /// The caller gets the only reference.
    pub fn insert(&mut self, object: Object, charged_to: Option<Resource>) -> ObjectId {
        self.objects_made += 1;
        let id = ObjectId(self.objects_made);
        let entry = Entry {
            object,
            references: 1,
            charged_to,
        };
        self.entries.insert(id, entry);
        id
    }

    pub fn get(&self, id: ObjectId) -> &Object {
        &self.entries[&id].object
    }

    pub fn get_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.entry(id).object
    }

    pub fn exists(&self, id: ObjectId) -> bool {
        self.entries.contains_key(&id)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Object> {
        self.entries.values_mut().map(|entry| &mut entry.object)
    }

    pub fn retain(&mut self, id: ObjectId) -> ObjectId {
        self.entry(id).references += 1;
        id
    }

    pub fn release(&mut self, id: ObjectId) {
        let entry = self.entry(id);
        entry.references -= 1;
        if entry.references == 0 {
            let removed = self.entries.remove(&id);
            self.unreferenced.extend(removed.map(|entry| entry.object));
        }
    }

    pub fn take_unreferenced(&mut self) -> Option<Object> {
        self.unreferenced.pop()
    }

    pub fn has_unreferenced(&self) -> bool {
        !self.unreferenced.is_empty()
    }

    pub fn count_charged_to(&self, resource: Resource) -> usize {
        let entries = self.entries.values();
        entries
            .filter(|entry| entry.charged_to == Some(resource))
            .count()
    }

    /// Sessions to the control port are not counted, so that measuring changes nothing.
    pub fn open_handles(&self) -> usize {
        self.handles.len() - self.control_handles
    }

    pub fn require_free_handles(&self, count: usize) -> Result<(), ResultCode> {
        if self.open_handles() + count > HANDLE_TABLE_SIZE {
            return Err(ResultCode::HANDLE_TABLE_FULL);
        }
        Ok(())
    }

    /// Turns the caller's reference into a handle. The reference is gone on failure too.
    pub fn open(&mut self, id: ObjectId) -> Result<Handle, ResultCode> {
        if matches!(self.get(id), Object::Control) {
            self.control_handles += 1;
        } else if let Err(code) = self.require_free_handles(1) {
            self.release(id);
            return Err(code);
        }
        // Values are not reused, so a stale handle is always caught.
        let handle = Handle(FIRST_HANDLE + self.handles_made);
        self.handles_made += 1;
        self.handles.insert(handle, id);
        Ok(handle)
    }

    pub fn close(&mut self, handle: Handle) -> Result<(), ResultCode> {
        let id = self.handles.remove(&handle);
        let id = id.ok_or(ResultCode::INVALID_HANDLE)?;
        if matches!(self.get(id), Object::Control) {
            self.control_handles -= 1;
        }
        self.release(id);
        Ok(())
    }

    /// Does not know the pseudo-handles: see [`Kernel::resolve`].
    pub fn named_by(&self, handle: Handle) -> Result<ObjectId, ResultCode> {
        let id = self.handles.get(&handle);
        id.copied().ok_or(ResultCode::INVALID_HANDLE)
    }

    /// The object behind a handle that is not a pseudo-handle.
    pub fn behind(&mut self, handle: Handle) -> Result<&mut Object, ResultCode> {
        Ok(self.get_mut(self.named_by(handle)?))
    }

    pub fn any_handle_to(&self, id: ObjectId) -> Option<Handle> {
        let found = self.handles.iter().find(|(_, named)| **named == id);
        found.map(|(handle, _)| *handle)
    }

    fn entry(&mut self, id: ObjectId) -> &mut Entry {
        let entry = self.entries.get_mut(&id);
        entry.expect("whoever holds an object's id holds a reference to it")
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// The object that `caller` means by a handle or a pseudo-handle.
    pub(crate) fn resolve(&self, caller: ThreadId, handle: Handle) -> Result<ObjectId, ResultCode> {
        match handle {
            Handle::THIS_THREAD => Ok(self.threads[caller].object),
            Handle::THIS_PROCESS => Ok(self.process),
            _ => self.objects.named_by(handle),
        }
    }
}
