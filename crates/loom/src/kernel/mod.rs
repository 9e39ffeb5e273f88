//! As much of Horizon as the core needs: threads, mutexes, semaphores and the address arbiter.
//!
//! loom's threads are coroutines of one host thread, so the kernel's state is plain cells. Any
//! ready thread may run next: priorities are recorded, and decide nothing.

mod calls;
mod object;
mod thread;

use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;

pub use calls::{CREATE_MUTEX, CREATE_SEMAPHORE, CREATE_THREAD, call};
use object::Object;
pub use thread::{join_all, priority, refuse, spawn, thread_block, thread_number};

std::thread_local! {
    static PROCESS: RefCell<Process> = RefCell::default();
}

#[derive(Default)]
struct Process {
    /// A handle is its place here, plus 1. None is used twice.
    handles: Vec<Rc<Handle>>,
    /// An address is its place here, plus 1.
    pointers: Vec<*const ()>,
    threads_seen: u32,
    /// Those that CreateThread made.
    children: Vec<loom::thread::JoinHandle<()>>,
}

struct Handle {
    object: Rc<Object>,
    is_open: Cell<bool>,
}

/// Begins a run.
pub fn boot() {
    PROCESS.take();
}

/// Ends a run.
pub fn halt() {
    while let Some(child) = PROCESS.with_borrow_mut(|process| process.children.pop()) {
        child.join().unwrap();
    }
    let handles = PROCESS.take().handles;
    let leaked = handles.iter().filter(|handle| handle.is_open.get());
    assert_eq!(leaked.count(), 0, "handles are still open");
}

fn open(object: Rc<Object>) -> u32 {
    let is_open = Cell::new(true);
    PROCESS.with_borrow_mut(|process| {
        process.handles.push(Rc::new(Handle { object, is_open }));
        process.handles.len() as u32
    })
}

/// Makes a call on the object of `handle`. `None` if the handle is not open by then.
fn try_enter(handle: u32) -> Option<Rc<Handle>> {
    let place = handle.checked_sub(1)? as usize;
    let handle = PROCESS.with_borrow(|process| process.handles.get(place).cloned())?;
    handle.object.enter();
    handle.is_open.get().then_some(handle)
}

fn enter(handle: u32) -> Rc<Handle> {
    try_enter(handle).unwrap_or_else(|| panic!("handle {handle} is not open"))
}

pub fn address_of<T>(pointer: *const T) -> u32 {
    PROCESS.with_borrow_mut(|Process { pointers, .. }| {
        let known = pointers
            .iter()
            .position(|&known| ptr::addr_eq(known, pointer));
        let place = known.unwrap_or_else(|| {
            pointers.push(pointer.cast());
            pointers.len() - 1
        });
        place as u32 + 1
    })
}

pub fn pointer_to<T>(address: u32) -> *mut T {
    PROCESS.with_borrow(|process| process.pointers[address as usize - 1].cast_mut().cast())
}
