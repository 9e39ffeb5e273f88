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
    Screenshot(PathBuf),
}

/// The actions to come, the earliest first.
#[derive(Debug, Default)]
pub(crate) struct Agenda(VecDeque<(Ticks, Action)>);

impl Agenda {
    /// Actions at the same moment keep the order in which they were added.
    pub fn add(&mut self, at: Ticks, action: Action) {
        let place = self.0.partition_point(|(other, _)| *other <= at);
        self.0.insert(place, (at, action));
    }

    pub fn cancel(&mut self, action: &Action) {
        self.0.retain(|(_, other)| other != action);
    }

    pub fn next_moment(&self) -> Option<Ticks> {
        self.0.front().map(|(at, _)| *at)
    }

    pub fn moment_of(&self, action: &Action) -> Option<Ticks> {
        let found = self.0.iter().find(|(_, other)| other == action);
        found.map(|(at, _)| *at)
    }

    /// Whether the person is going to answer a keyboard.
    pub fn has_reply(&self) -> bool {
        let mut actions = self.0.iter();
        actions.any(|(_, action)| matches!(action, Action::Reply(_)))
    }

    pub fn take_due(&mut self, now: Ticks) -> Option<Action> {
        let due = self.0.pop_front_if(|(at, _)| *at <= now);
        due.map(|(_, action)| action)
    }

    /// Lets `span` pass for the person and not for the console.
    pub fn skip(&mut self, span: Ticks) {
        for (at, _) in &mut self.0 {
            *at = *at - span;
        }
    }

    pub fn screenshots(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|(_, action)| match action {
            Action::Screenshot(file) => Some(file.as_path()),
            _ => None,
        })
    }
}
