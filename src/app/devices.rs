//! What the life cycle's thread knows of the screens and the buttons.
//!
//! It reaches them through traits, so that they are linked only where they are used. It waits on a
//! device's event only while there is a [`Demand`] for it, so an idle program wakes no thread.

use crate::horizon::lock::Lock;
use crate::horizon::{Event, RawHandle};
use crate::primitives::shared_static;
use crate::rt::print::Tone;

shared_static! {
    static DEVICES: Lock<Devices> = Lock::new(Devices {
        bell: None,
        screens: None,
        slots: [Slot::EMPTY; _],
    });
}

/// Something with an event. Only the life cycle's thread calls these.
pub(crate) trait Device: Sync {
    /// It stays open until `close`.
    fn event(&self) -> Option<RawHandle>;
    /// The event was signalled.
    fn serve(&self);
    fn close(&self);
}

/// The screens' part in the life cycle.
pub(crate) trait Screens: Sync {
    fn open(&self) -> crate::Result<()>;
    /// Stops changing the picture, and gives each screen's format.
    fn save(&self) -> [u32; 2];
    fn release(&self);
    fn restore(&self);
    fn turn_on(&self);
    /// Ends the waits for a vblank, if the screens are no longer the program's.
    fn stand_in_for_vblank(&self);
    /// Takes a piece of a line. The last ends in `\n`.
    fn print(&self, piece: &str, tone: Tone);
    /// Shows the text console from now on, whatever else is drawn.
    fn seize(&self);
    /// Gives whoever holds the console time to read it.
    fn wait_for_reader(&self);
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Screens,
    Buttons,
}

pub(super) const KINDS: [Kind; 2] = [Kind::Screens, Kind::Buttons];

struct Devices {
    /// Has the thread look at the status and at these slots again.
    bell: Option<Event>,
    screens: Option<&'static dyn Screens>,
    slots: [Slot; KINDS.len()],
}

struct Slot {
    device: Option<&'static dyn Device>,
    demands: u32,
    is_heard: bool,
}

impl Slot {
    const EMPTY: Self = Self {
        device: None,
        demands: 0,
        is_heard: false,
    };
}

impl Devices {
    fn ring(&self) {
        if let Some(bell) = &self.bell {
            // It cannot fail: the lock keeps the bell open.
            let _ = bell.signal();
        }
    }
}

pub(super) fn ring() {
    DEVICES.lock().ring();
}

pub(super) fn set_bell(bell: Event) {
    DEVICES.lock().bell = Some(bell);
}

pub(super) fn set_screens(screens: &'static dyn Screens) {
    DEVICES.lock().screens = Some(screens);
}

pub(super) fn screens() -> Option<&'static dyn Screens> {
    DEVICES.lock().screens
}

pub(crate) fn add(kind: Kind, device: &'static dyn Device) {
    DEVICES.lock().slots[kind as usize].device = Some(device);
}

pub(super) fn close() {
    for kind in KINDS {
        let mut devices = DEVICES.lock();
        let slot = &mut devices.slots[kind as usize];
        slot.is_heard = false;
        let device = slot.device.take();
        drop(devices);
        device.inspect(|device| device.close());
    }
    let mut devices = DEVICES.lock();
    devices.bell = None;
    devices.screens = None;
}

/// The event to wait on, if the device is in demand or was at its last signal.
pub(super) fn listen(kind: Kind) -> Option<RawHandle> {
    let mut devices = DEVICES.lock();
    let slot = &mut devices.slots[kind as usize];
    let device = slot.device.filter(|_| slot.is_heard || slot.demands > 0)?;
    slot.is_heard = true;
    drop(devices);
    device.event()
}

pub(super) fn serve(kind: Kind) {
    let mut devices = DEVICES.lock();
    let slot = &mut devices.slots[kind as usize];
    // A frame loop is back before the next signal, and so never has to ring.
    slot.is_heard = slot.demands > 0;
    let device = slot.device;
    drop(devices);
    device.inspect(|device| device.serve());
}

pub(crate) fn is_in_demand(kind: Kind) -> bool {
    DEVICES.lock().slots[kind as usize].demands > 0
}

/// Has a device served until it is dropped.
#[derive(Debug)]
pub(crate) struct Demand(Kind);

impl Demand {
    pub(crate) fn new(kind: Kind) -> Self {
        let mut devices = DEVICES.lock();
        let slot = &mut devices.slots[kind as usize];
        slot.demands = slot.demands.saturating_add(1);
        if !slot.is_heard {
            devices.ring();
        }
        Self(kind)
    }
}

impl Clone for Demand {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Demand {
    fn drop(&mut self) {
        let demands = &mut DEVICES.lock().slots[self.0 as usize].demands;
        *demands = demands.saturating_sub(1);
    }
}
