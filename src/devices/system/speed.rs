//! The New 3DS's higher speed, which the system takes back whenever the program has been away.

use crate::Result;
use crate::app::{self, LifeCycle, Member, Participant, State, Suspension, status};
use crate::horizon::Platform;
use crate::horizon::services::ptm;
use crate::print::print_error;
use crate::wait::lock::Lock;

/// Held during each request, so that the last to be sent agrees with it.
static IS_FAST: Lock<bool> = Lock::new(false);
static MEMBER: Member = Member::new(&LifeCycleHooks);

/// Runs a New 3DS at 804 MHz with its L2 cache, or at 268 MHz again. It says whether the processor
/// is fast now, which on the older consoles, Azahar and Citra it never is.
///
/// The choice holds until the exit, through the HOME Menu, the keyboard and sleep. Clocks and
/// sleeps keep their rate.
///
/// # Errors
///
/// Those of [`LifeCycle::get`], and the system's if it refuses. The speed is then as before.
pub fn set_fast_cpu(is_wanted: bool) -> Result<bool> {
    LifeCycle::get()?;
    if Platform::is_like_citra() || !super::model()?.is_new() {
        return Ok(false);
    }
    app::join(&MEMBER);
    let mut is_fast = IS_FAST.lock();
    ptm::set_fast_cpu(is_wanted)?;
    *is_fast = is_wanted;
    Ok(is_wanted)
}

struct LifeCycleHooks;

impl Participant for LifeCycleHooks {
    fn resume(&self, cause: Suspension) {
        let is_fast = IS_FAST.lock();
        let outcome = (*is_fast && cause != Suspension::Sound).then(|| ptm::set_fast_cpu(true));
        drop(is_fast);
        if let Some(Err(error)) = outcome {
            print_error(&error);
        }
    }

    fn close(&self) {
        let was_fast = core::mem::take(&mut *IS_FAST.lock());
        // A launcher may go on in this process. In the menu, the speed is the menu's already.
        if was_fast && status::get().state == State::Running {
            let _ = ptm::set_fast_cpu(false);
        }
    }
}
