//! Sampling the controls, and the record of their last changes.

use super::State;
use crate::Result;
use crate::app::devices::{self, Device, Kind};
use crate::app::{self, status};
use crate::horizon::RawHandle;
use crate::horizon::lock::Lock;
use crate::horizon::services::hid::Hid;
use crate::primitives::shared_static;
use crate::sync::{Subscriber, Watch};

/// A power of two, so that the numbers of changes may wrap.
const KEPT: u32 = 32;

shared_static! {
    static PAD: Lock<Pad> = Lock::new(Pad {
        hid: None,
        latest: State::RELEASED,
        changes: [State::RELEASED; _],
        count: 0,
    });
    static CHANGES: Watch<()> = Watch::new(());
}

struct Pad {
    hid: Option<Hid>,
    latest: State,
    /// The state after each of the last presses and releases.
    changes: [State; KEPT as usize],
    count: u32,
}

pub(super) fn open() -> Result<()> {
    let mut pad = PAD.lock();
    if pad.hid.is_none() {
        pad.hid = Some(Hid::connect()?);
        devices::add(Kind::Buttons, &Driver);
    }
    Ok(())
}

pub(super) fn subscribe() -> Subscriber<'static, ()> {
    CHANGES.subscribe()
}

pub(super) fn sample() {
    // The service's memory also shows what is pressed in the HOME Menu.
    let is_in_front = status::get().state == app::State::Running;
    let mut pad = PAD.lock();
    let hid = pad.hid.as_ref().filter(|_| is_in_front);
    let state = hid.map_or(State::RELEASED, |hid| {
        let (bits, circle_pad) = hid.pad().unwrap_or_default();
        State::new(bits, circle_pad, hid.touch())
    });
    let before = core::mem::replace(&mut pad.latest, state);
    if before.has_edge_to(&state) {
        let number = pad.count;
        pad.changes[(number % KEPT) as usize] = state;
        pad.count = number.wrapping_add(1);
    }
    drop(pad);
    if before != state {
        CHANGES.send(());
    }
}

/// The last sample, and the number that the next change will have.
pub(super) fn latest() -> (State, u32) {
    let pad = PAD.lock();
    (pad.latest, pad.count)
}

/// The state after change `number`, or after the oldest that is kept, and the number after that.
/// If there is no such change yet, the last sample and `number`.
pub(super) fn change(number: u32) -> (State, u32) {
    let pad = PAD.lock();
    let behind = pad.count.wrapping_sub(number).min(KEPT);
    if behind == 0 {
        return (pad.latest, number);
    }
    let number = pad.count.wrapping_sub(behind);
    let state = pad.changes[(number % KEPT) as usize];
    (state, number.wrapping_add(1))
}

struct Driver;

impl Device for Driver {
    fn event(&self) -> Option<RawHandle> {
        PAD.lock().hid.as_ref().map(|hid| hid.event.as_raw())
    }

    fn serve(&self) {
        // As libctru does. If a console's event stayed signalled, this thread would never rest.
        if let Some(hid) = &PAD.lock().hid {
            let _ = hid.event.clear();
        }
        sample();
    }

    fn close(&self) {
        PAD.lock().hid = None;
    }
}
