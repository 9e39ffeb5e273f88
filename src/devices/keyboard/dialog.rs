//! Passing a request to the life cycle's thread, and its answer back.
//!
//! That thread owns all that the applet uses, so the future can go away at any time.

use embassy_futures::select::{Either, select};
use embassy_futures::yield_now;

use super::request::{Answer, Outcome, Request};
use crate::app::status::{self, Status};
use crate::app::{Applet, library_applet};
use crate::sync::Notify;
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

static DESK: Lock<Desk> = Lock::new(Desk {
    stage: Stage::Free,
    dialogs: 0,
});
static ANSWERED: Notify = Notify::new();

struct Desk {
    stage: Stage,
    /// Counts those that have ended, which tells the thread whether its own has.
    dialogs: u32,
}

enum Stage {
    Free,
    Asked(Request),
    Taken,
    Answered(Result<Option<Answer>>),
}

/// The right to the keyboard.
pub(super) struct Dialog(());

impl Dialog {
    pub(super) fn open(request: Request) -> Result<Self> {
        let mut desk = DESK.lock();
        if !matches!(desk.stage, Stage::Free) {
            let message = "cannot show the keyboard: another `read` is waiting for it";
            return Err(Error::new(ErrorKind::InUse, message));
        }
        desk.stage = Stage::Asked(request);
        drop(desk);
        library_applet::plan(show);
        Ok(Self(()))
    }

    pub(super) async fn answer(self) -> Result<Option<Answer>> {
        loop {
            let answered = ANSWERED.notified();
            if let Some(answer) = take_answer() {
                return answer;
            }
            if let Either::Second(_) = select(answered, status::until(Status::is_exiting)).await {
                // A loop that asks until it has a text must not keep the exit from dropping it.
                yield_now().await;
                return Ok(None);
            }
        }
    }
}

impl Drop for Dialog {
    fn drop(&mut self) {
        let mut desk = DESK.lock();
        desk.stage = Stage::Free;
        desk.dialogs = desk.dialogs.wrapping_add(1);
    }
}

fn take_answer() -> Option<Result<Option<Answer>>> {
    match &mut DESK.lock().stage {
        Stage::Answered(answer) => Some(core::mem::replace(answer, Ok(None))),
        _ => None,
    }
}

/// Gives the request that waits, and the number of its dialog.
fn take_request() -> Option<(Request, u32)> {
    let mut desk = DESK.lock();
    match core::mem::replace(&mut desk.stage, Stage::Taken) {
        Stage::Asked(request) => Some((request, desk.dialogs)),
        other => {
            desk.stage = other;
            None
        }
    }
}

/// On the life cycle's thread.
fn show(applet: &mut Applet) {
    if status::get().is_exiting() {
        return;
    }
    let Some((request, dialog)) = take_request() else {
        return;
    };
    let stage = match request.show(applet) {
        Ok(Outcome::Confirmed(answer)) => Stage::Answered(Ok(Some(answer))),
        Ok(Outcome::Cancelled) => Stage::Answered(Ok(None)),
        Err(error) => Stage::Answered(Err(error)),
        Ok(Outcome::Interrupted) => {
            library_applet::plan(show);
            Stage::Asked(request)
        }
    };
    let mut desk = DESK.lock();
    if desk.dialogs == dialog {
        desk.stage = stage;
    }
    drop(desk);
    ANSWERED.notify_waiters();
}
