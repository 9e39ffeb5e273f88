//! Sampling the controls, and the record of their last changes.

use core::mem::replace;

use super::device::{self, HID};
use super::{Button, State};
use crate::Result;
use crate::app::{self, Member, Participant, status};
use crate::base::primitives::shared_static;
use crate::devices::system;
use crate::horizon::RawHandle;
use crate::horizon::services::ir::ExtraControls;
use crate::print::print_error;
use crate::sync::{Subscriber, Watch};
use crate::wait::lock::Lock;

/// A power of two, so that the numbers of changes may wrap.
const KEPT: u32 = 256;
/// After an absence, the service's event and memory may still be as they were before it. What it
/// shows by its second signal is new.
const PAD_SIGNALS: u8 = 2;
/// ZL and ZR are sampled every 10 ms, which is within three more.
const SIGNALS_TO_SETTLE: u8 = PAD_SIGNALS + 3;

shared_static! {
    static PAD: Lock<Pad> = Lock::new(Pad {
        is_open: false,
        latest: State::RELEASED,
        changes: [State::RELEASED; _],
        count: 0,
        last_presses: [None; _],
        held_over: State::RELEASED,
        suspensions: 0,
        unsettled_signals: 0,
    });
    /// Its `None` is not zeros, which within `PAD` would put all of that in the program's file.
    static EXTRA: Lock<Option<ExtraControls>> = Lock::new(None);
    static CHANGES: Watch<()> = Watch::new(());
}

struct Pad {
    is_open: bool,
    latest: State,
    /// The state after each of the last presses and releases.
    changes: [State; KEPT as usize],
    count: u32,
    /// The number of the change in which each button last went down.
    last_presses: [Option<u32>; u16::BITS as usize],
    /// What went down while the program was away, and has not come up.
    held_over: State,
    /// The life cycle's count at the last sample.
    suspensions: u32,
    /// Until so many more have come, whatever is held is held over.
    unsettled_signals: u8,
}

/// So many changes are no longer kept.
pub(super) struct Forgotten(pub(super) u32);

impl Pad {
    /// The controls, as far as they are meant for the program.
    fn read(&mut self) -> State {
        let status = status::get();
        let was_away = replace(&mut self.suspensions, status.suspensions) != status.suspensions;
        // The service's memory also shows what is pressed in the HOME Menu.
        let is_in_front = status.state == app::State::Running;
        let state = HID.lock().as_ref().filter(|_| is_in_front).and_then(|hid| {
            let (bits, circle_pad) = hid.pad()?;
            let extra = EXTRA.lock().as_ref().and_then(ExtraControls::sample);
            let (extra_bits, c_stick) = extra.unwrap_or_default();
            Some(State::new(bits, circle_pad, hid.touch()).with_extra(extra_bits, c_stick))
        });
        if was_away || state.is_none() {
            self.unsettled_signals = SIGNALS_TO_SETTLE;
        }
        let state = state.unwrap_or(State::RELEASED);
        self.held_over = match self.unsettled_signals {
            0 => self.held_over.shared_with(&state),
            left if left > SIGNALS_TO_SETTLE - PAD_SIGNALS => state,
            _ => self.held_over.shared_with(&state).with_extra_of(&state),
        };
        state.without(&self.held_over)
    }

    fn record(&mut self, state: State) {
        let last = self.changes[(self.count.wrapping_sub(1) % KEPT) as usize];
        for button in Button::ALL {
            if state.is_held(button) && !last.is_held(button) {
                self.last_presses[button as usize] = Some(self.count);
            }
        }
        if state != last {
            self.changes[(self.count % KEPT) as usize] = state;
            self.count = self.count.wrapping_add(1);
        }
    }
}

pub(super) fn open() -> Result<()> {
    device::open()?;
    let mut pad = PAD.lock();
    if replace(&mut pad.is_open, true) {
        return Ok(());
    }
    app::join(&MEMBER);
    match connect_extra() {
        Ok(extra) => *EXTRA.lock() = extra,
        Err(error) => {
            drop(pad);
            print_error(&format_args!(
                "ZL, ZR and the C-stick are not read: {error}"
            ));
        }
    }
    Ok(())
}

/// An older console has the service too, but needs its sessions for the infrared port.
fn connect_extra() -> Result<Option<ExtraControls>> {
    let is_new = system::model()?.is_new();
    is_new.then(ExtraControls::connect).transpose()
}

pub(super) fn has_extra_controls() -> bool {
    EXTRA.lock().is_some()
}

pub(super) fn subscribe() -> Subscriber<'static, ()> {
    CHANGES.subscribe()
}

/// For a first reader, to whom the controls show as they are.
pub(super) fn forget_absences() {
    let mut pad = PAD.lock();
    pad.suspensions = status::get().suspensions;
    (pad.held_over, pad.unsettled_signals) = (State::RELEASED, 0);
}

pub(super) fn sample() {
    let mut pad = PAD.lock();
    let state = pad.read();
    let before = replace(&mut pad.latest, state);
    if before.touch().is_some() && state.touch().is_none() {
        // A slow reader too must learn where a stroke ended.
        pad.record(before);
    }
    if before.has_edge_to(&state) {
        pad.record(state);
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

/// The state after change `number`, and the number after that. If there is no such change yet, the
/// last sample and `number`.
pub(super) fn change(number: u32) -> Result<(State, u32), Forgotten> {
    let pad = PAD.lock();
    match pad.count.wrapping_sub(number) {
        0 => Ok((pad.latest, number)),
        1..=KEPT => Ok((
            pad.changes[(number % KEPT) as usize],
            number.wrapping_add(1),
        )),
        behind => Err(Forgotten(behind - KEPT)),
    }
}

/// Whether the last press of `button` is among the `count` changes before change `end`.
pub(super) fn was_last_pressed(button: Button, end: u32, count: u32) -> bool {
    let press = PAD.lock().last_presses[button as usize];
    press.is_some_and(|press| (1..=count).contains(&end.wrapping_sub(press)))
}

pub(super) static MEMBER: Member = Member::new(&LifeCycleHooks);

struct LifeCycleHooks;

impl Participant for LifeCycleHooks {
    fn event(&self) -> Option<RawHandle> {
        HID.lock().as_ref().map(|hid| hid.event.as_raw())
    }

    fn serve(&self) {
        // As libctru does. If a console's event stayed signalled, this thread would never rest.
        if let Some(hid) = &*HID.lock() {
            let _ = hid.event.clear();
        }
        sample();
        let signals = &mut PAD.lock().unsettled_signals;
        *signals = signals.saturating_sub(1);
    }

    fn close(&self) {
        PAD.lock().is_open = false;
        *EXTRA.lock() = None;
    }
}
