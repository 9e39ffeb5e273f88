//! What the program's tasks and the life cycle's thread know of each other.

use super::State;
use crate::base::primitives::shared_static;
use crate::sync::Watch;
use crate::wait::lock::Lock;

shared_static! {
    static STATUS: Lock<Status> = Lock::new(Status::NEW);
    static CHANGES: Watch<()> = Watch::new(());
}

#[derive(Clone, Copy)]
pub(crate) struct Status {
    pub(super) is_started: bool,
    pub(crate) state: State,
    /// How often the program has left [`State::Running`], and for what the last time.
    pub(crate) suspensions: u32,
    pub(super) last_suspension: State,
    pub(crate) exit: Exit,
    /// The system asked for the exit, and waits for it.
    pub(crate) is_ordered_to_close: bool,
    pub(super) progress: Progress,
    /// How many guards there are of each [`Veto`].
    pub(super) vetoes: [u32; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    NotAsked,
    Asked,
    /// The guards have had their time.
    Overdue,
}

/// How far the main thread has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    InMain,
    ShuttingDown,
    /// Only the life cycle itself is left to stop.
    Done,
}

/// What a guard holds back.
#[derive(Clone, Copy, Debug)]
pub(super) enum Veto {
    Sleep,
    Home,
    Exit,
}

impl Status {
    pub(super) const NEW: Self = Self {
        is_started: false,
        state: State::Running,
        suspensions: 0,
        last_suspension: State::Running,
        exit: Exit::NotAsked,
        is_ordered_to_close: false,
        progress: Progress::InMain,
        vetoes: [0; _],
    };

    pub(super) fn allows(&self, what: Veto) -> bool {
        self.vetoes[what as usize] == 0
    }

    pub(crate) fn is_exiting(&self) -> bool {
        self.exit != Exit::NotAsked
    }

    /// Whether the tasks are now to be dropped.
    pub(super) fn is_dismissed(&self) -> bool {
        self.exit == Exit::Overdue || (self.is_exiting() && self.allows(Veto::Exit))
    }

    pub(super) fn ask_for_exit(&mut self) {
        if !self.is_exiting() {
            self.exit = Exit::Asked;
        }
    }

    pub(super) fn enter(&mut self, state: State) {
        if self.state == State::Running && state != State::Running {
            self.suspensions = self.suspensions.wrapping_add(1);
            self.last_suspension = state;
        }
        self.state = state;
    }
}

pub(crate) fn get() -> Status {
    *STATUS.lock()
}

/// Changes the status, and wakes the tasks that wait on it.
pub(super) fn update(change: impl FnOnce(&mut Status)) {
    change(&mut STATUS.lock());
    CHANGES.send(());
}

/// Allows sleep and HOME, whatever guards there are.
pub(crate) fn lift_vetoes() {
    let vetoes = &mut STATUS.lock().vetoes;
    vetoes[Veto::Sleep as usize] = 0;
    vetoes[Veto::Home as usize] = 0;
}

pub(crate) async fn until(is_reached: impl Fn(&Status) -> bool) -> Status {
    let mut changes = CHANGES.subscribe();
    loop {
        let status = get();
        if is_reached(&status) {
            return status;
        }
        changes.changed().await;
    }
}
