//! What the person who holds the console is going to do, and when.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use crate::services::{Condition, Gesture, Input, Reply};
use crate::time::Ticks;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Input(Input),
    Condition(Condition),
    Gesture(Gesture),
    Reply(Reply),
    ShutLid,
    OpenLid,
    /// Follows the opening of the lid.
    RestoreWifi,
    WifiOff(bool),
    CardOut(bool),
    Screenshot(PathBuf),
    /// A screenshot that was asked for by hand, whose failure must not end the game.
    Snapshot(PathBuf),
}

/// The actions to come, the earliest first.
#[derive(Debug, Default)]
pub(crate) struct Agenda {
    actions: VecDeque<(Ticks, Action)>,
    skipped: Ticks,
}

impl Agenda {
    /// Actions at the same moment keep the order in which they were added.
    pub fn add(&mut self, at: Ticks, action: Action) {
        let place = self.actions.partition_point(|(other, _)| *other <= at);
        self.actions.insert(place, (at, action));
    }

    pub fn cancel(&mut self, action: &Action) {
        self.actions.retain(|(_, other)| other != action);
    }

    pub fn next_moment(&self) -> Option<Ticks> {
        self.actions.front().map(|(at, _)| *at)
    }

    pub fn moment_of(&self, action: &Action) -> Option<Ticks> {
        let found = self.actions.iter().find(|(_, other)| other == action);
        found.map(|(at, _)| *at)
    }

    /// Whether the person is going to answer a keyboard.
    pub fn has_reply(&self) -> bool {
        let mut actions = self.actions.iter();
        actions.any(|(_, action)| matches!(action, Action::Reply(_)))
    }

    pub fn take_due(&mut self, now: Ticks) -> Option<Action> {
        let due = self.actions.pop_front_if(|(at, _)| *at <= now);
        due.map(|(_, action)| action)
    }

    /// Lets `span` pass for the person and not for the console.
    pub fn skip(&mut self, span: Ticks) {
        for (at, _) in &mut self.actions {
            *at = *at - span;
        }
        self.skipped += span;
    }

    /// How far the person's time, which a script states, is ahead of the console's.
    pub fn skipped(&self) -> Ticks {
        self.skipped
    }

    pub fn screenshots(&self) -> impl Iterator<Item = &Path> {
        self.actions.iter().filter_map(|(_, action)| match action {
            Action::Screenshot(file) => Some(file.as_path()),
            _ => None,
        })
    }
}
