//! The one connection to the pad. It is apart from the sampling, which an error's screen does without.

use crate::Result;
use crate::app::{self, Member, Participant};
use crate::base::primitives::shared_static;
use crate::horizon::services::hid::Hid;
use crate::wait::lock::Lock;

use super::Button;

shared_static! {
    pub(super) static HID: Lock<Option<Hid>> = Lock::new(None);
}

static MEMBER: Member = Member::new(&LifeCycleHooks);

pub(crate) fn open() -> Result<()> {
    let mut hid = HID.lock();
    if hid.is_none() {
        *hid = Some(Hid::connect()?);
        app::join(&MEMBER);
    }
    Ok(())
}

/// Whether `button` is down, even if that is meant for the HOME Menu.
pub(crate) fn is_down(button: Button) -> bool {
    let sample = HID.lock().as_ref().and_then(Hid::pad);
    sample.is_some_and(|(bits, _)| bits as u16 & button.mask() != 0)
}

struct LifeCycleHooks;

impl Participant for LifeCycleHooks {
    fn close(&self) {
        *HID.lock() = None;
    }
}
