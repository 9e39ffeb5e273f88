//! Settling what a power cut, a crash or a pulled card has interrupted.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::number::Number;
use super::settle;
use crate::base::primitives::shared_static;
use crate::fs::card;
use crate::fs::path::ROOT;
use crate::horizon::services::fs::Card;
use crate::print::print_error;
use crate::wait::lock::Lock;
use crate::{ErrorKind, Result};

static IS_DONE: AtomicBool = AtomicBool::new(false);

shared_static! {
    /// Other workers wait here, so that none of them misses a file that is about to come back.
    static UNDER_WAY: Lock<()> = Lock::new(());
}

/// Has the next request on a path recover first.
pub(in crate::fs) fn request() {
    IS_DONE.store(false, Relaxed);
}

#[inline(never)]
pub(in crate::fs) fn run_if_requested(card: Card<'_>) -> Result<()> {
    let _alone = UNDER_WAY.lock();
    if IS_DONE.swap(true, Relaxed) {
        return Ok(());
    }
    settle_all(card).inspect_err(|_| request())
}

fn settle_all(card: Card<'_>) -> Result<()> {
    let mut previous = None;
    while let Some(number) = lowest_above(card, previous)? {
        previous = Some(number);
        if !number.retire() {
            continue;
        }
        match settle(card, number) {
            // The card is locked against writing, so its files are of use and come to no harm.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                print_error(&error.about("cannot recover a save that was interrupted"));
            }
            // The request fails too. If it found the save missing, the program might make a new one.
            outcome => outcome?,
        }
    }
    Ok(())
}

/// The root is listed anew for each, so that it does not change while it is being listed.
fn lowest_above(card: Card<'_>, previous: Option<Number>) -> Result<Option<Number>> {
    let mut lowest = None;
    card::for_each_entry(card, ROOT, &mut |record| {
        let number = Number::in_name(record.name());
        if number > previous && (lowest.is_none() || number < lowest) {
            lowest = number;
        }
    })?;
    Ok(lowest)
}
