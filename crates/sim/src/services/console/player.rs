//! The person at a front end: what they do goes on the agenda, as a script's steps would.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Action, Agenda};
use crate::front_end::{Button, Event, STICK_REACH};
use crate::services::{Gesture, Input, Reply, Signal};
use crate::time::Ticks;

/// Two frames, so that a program that looks once a frame sees the quickest press and release.
const SHORTEST_HOLD_MILLIS: u64 = 34;
/// A program that forbids HOME gets this long before POWER is held down.
const MILLIS_TO_CLOSE: u64 = 2000;

/// Hears of each action as it goes on the agenda, with its moment in milliseconds.
pub(crate) type Recorder = Box<dyn FnMut(u64, &Action) + Send>;

/// Creates the file. It waits for the window, so that a run that fails first replaces nothing.
pub(crate) type RecordingStart = Box<dyn FnOnce() -> Result<Recorder, String> + Send>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Control {
    Button(Button),
    Circle,
    CStick,
    Stylus,
}

/// Its moments are whole milliseconds of the person's time, so that a script states them exactly.
pub(super) struct Player {
    /// What screenshots are named after.
    program: String,
    screenshots: u32,
    recorder: Option<Recorder>,
    changed_at: BTreeMap<Control, u64>,
    is_touching: bool,
    is_closing: bool,
}

impl Player {
    pub fn new(program: String, recorder: Option<Recorder>) -> Self {
        Self {
            program,
            screenshots: 0,
            recorder,
            changed_at: BTreeMap::new(),
            is_touching: false,
            is_closing: false,
        }
    }

    /// Puts `event` on the agenda, later than the moment `after`.
    pub(super) fn plan(&mut self, event: Event, after: Ticks, agenda: &mut Agenda) {
        if self.is_closing {
            return;
        }
        // One tick more, since a moment in milliseconds is rounded down to a tick.
        let after = after + agenda.skipped() + Ticks(1);
        let soonest = (after.as_nanos() / 1_000_000) as u64 + 1;
        let at = self.moment_for(&event, soonest);
        for (at, action) in self.actions(event, at) {
            if let Some(record) = &mut self.recorder {
                record(at, &action);
            }
            agenda.add(Ticks::from_micros(at * 1000) - agenda.skipped(), action);
        }
    }

    fn moment_for(&mut self, event: &Event, soonest: u64) -> u64 {
        let control = match *event {
            Event::Hold(button) | Event::Release(button) => Control::Button(button),
            Event::Circle(_) => Control::Circle,
            Event::CStick(_) => Control::CStick,
            Event::Touch(_) if self.is_touching => {
                return soonest.max(self.changed_at[&Control::Stylus]);
            }
            Event::Touch(_) | Event::Lift => {
                self.is_touching = *event != Event::Lift;
                Control::Stylus
            }
            _ => return soonest,
        };
        let changed_at = self.changed_at.entry(control).or_default();
        *changed_at = soonest.max(*changed_at + SHORTEST_HOLD_MILLIS);
        *changed_at
    }

    fn actions(&mut self, event: Event, at: u64) -> Vec<(u64, Action)> {
        let in_reach = |place: [i16; 2]| place.map(|axis| axis.clamp(-STICK_REACH, STICK_REACH));
        let action = match event {
            Event::Hold(button) => Action::Input(Input::Hold(1 << button as u32)),
            Event::Release(button) => Action::Input(Input::Release(1 << button as u32)),
            Event::Circle(place) => Action::Input(Input::Circle(in_reach(place))),
            Event::CStick(place) => Action::Input(Input::CStick(in_reach(place))),
            Event::Touch([x, y]) => Action::Input(Input::Touch([x.min(319), y.min(239)])),
            Event::Lift => Action::Input(Input::Lift),
            Event::Home => Action::Gesture(Gesture::Home),
            Event::Power => Action::Gesture(Gesture::Power),
            Event::LidShut(true) => Action::ShutLid,
            Event::LidShut(false) => Action::OpenLid,
            Event::WifiOff(is_off) => Action::WifiOff(is_off),
            Event::CardOut(is_out) => Action::CardOut(is_out),
            Event::Type(text) => Action::Reply(Reply::Type(text)),
            Event::Cancel => Action::Reply(Reply::Cancel),
            Event::Screenshot => Action::Snapshot(self.unused_picture_file()),
            Event::Close => {
                self.is_closing = true;
                let shutdown = Gesture::Send(Signal::Shutdown);
                return vec![
                    (at, Action::OpenLid),
                    (at, Action::Gesture(Gesture::Close)),
                    (at + MILLIS_TO_CLOSE, Action::Gesture(shutdown)),
                ];
            }
        };
        vec![(at, action)]
    }

    fn unused_picture_file(&mut self) -> PathBuf {
        loop {
            self.screenshots += 1;
            let file = PathBuf::from(format!("{}-{}.png", self.program, self.screenshots));
            if !file.exists() {
                return file;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planned(events: impl IntoIterator<Item = Event>) -> Vec<(u128, Action)> {
        let (mut player, mut agenda) = (Player::new("game".into(), None), Agenda::default());
        for event in events {
            player.plan(event, Ticks::from_micros(1_000_000), &mut agenda);
        }
        let next = || {
            let at = agenda.next_moment()?;
            Some((at.duration().as_millis(), agenda.take_due(at)?))
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn changes_of_one_control_are_two_frames_apart_and_delay_no_other() {
        let (a, b) = (Button::A, Button::B);
        let events = [
            Event::Hold(a),
            Event::Release(a),
            Event::Hold(a),
            Event::Hold(b),
            Event::Touch([1, 2]),
            Event::Touch([400, 2]),
            Event::Lift,
        ];
        let expected = [
            (1001, Input::Hold(1)),
            (1001, Input::Hold(2)),
            (1001, Input::Touch([1, 2])),
            (1001, Input::Touch([319, 2])),
            (1035, Input::Release(1)),
            (1035, Input::Lift),
            (1069, Input::Hold(1)),
        ];
        let expected = expected.map(|(at, input)| (at, Action::Input(input)));
        assert_eq!(planned(events), expected);
    }

    #[test]
    fn nothing_that_follows_a_close_can_keep_the_program_open() {
        let expected = [
            (1001, Action::OpenLid),
            (1001, Action::Gesture(Gesture::Close)),
            (3001, Action::Gesture(Gesture::Send(Signal::Shutdown))),
        ];
        assert_eq!(planned([Event::Close, Event::LidShut(true)]), expected);
    }
}
