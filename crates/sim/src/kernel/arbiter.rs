//! Sleeping on, and waking by, an address.

use super::calls::{CallResult, Outcome, Outputs};
use super::objects::{Handle, Object, ObjectId};
use super::thread::Priority;
use super::wait::Wait;
use super::{Kernel, World};
use crate::machine::{Address, Machine, ThreadId};
use crate::result::{ResultCode, stop_run};
use crate::switches::Switch;
use crate::time::{Ticks, Timeout};

/// Azahar adds this when a thread worse than the main one wakes nobody.
const FRUITLESS_WAKE_COST: Ticks = Ticks(1614);

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn arbitrate(
        &mut self,
        caller: ThreadId,
        handle: Handle,
        address: Address,
        kind: u32,
        value: i32,
        [timeout_low, timeout_high]: [u32; 2],
    ) -> CallResult {
        let Object::Arbiter = self.objects.behind(handle)? else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        let arbiter = self.objects.named_by(handle)?;
        let (decrements, timed) = match kind {
            0 => return self.wake_sleepers(caller, arbiter, address, value),
            1 => (false, false),
            2 => (true, false),
            3 => (false, true),
            4 => (true, true),
            _ => stop_run!("there is no arbitration type {kind}"),
        };
        let timeout = if timed {
            Timeout::from_words(timeout_low, timeout_high)?
        } else {
            Timeout::Never
        };

        let word = self.read_atomic(address)?.cast_signed();
        let sleeps = word < value;
        if sleeps && decrements {
            self.write_words(address, &[word.wrapping_sub(1).cast_unsigned()])?;
        }
        if sleeps && timeout != Timeout::Poll {
            let wait = Wait::Address {
                arbiter,
                address,
                timed,
            };
            return Ok(self.block(caller, wait, timeout));
        }
        if timed {
            return Err(ResultCode::TIMEOUT.into());
        }
        Ok(Outcome::success(&[]))
    }

    /// The word is not read: its owner may be gone by the time of the wake.
    fn wake_sleepers(
        &mut self,
        caller: ThreadId,
        through: ObjectId,
        at: Address,
        most: i32,
    ) -> CallResult {
        if !at.0.is_multiple_of(4) {
            stop_run!("the word at {at} is not aligned to 4 bytes");
        }
        let sleepers = self.threads.iter().filter_map(|thread| match thread.wait {
            Some(Wait::Address {
                arbiter,
                address,
                timed,
            }) if (arbiter, address) == (through, at) => Some((thread.rank(), thread.id, timed)),
            _ => None,
        });
        let mut sleepers: Vec<_> = sleepers.collect();
        sleepers.sort_unstable();
        sleepers.truncate(usize::try_from(most).unwrap_or(usize::MAX));

        let caller = &self.threads[caller];
        if sleepers.is_empty() && caller.priority > Priority::MAIN {
            self.cores[caller.core].clock += FRUITLESS_WAKE_COST;
        }
        for (_, thread, timed) in sleepers {
            let code = if timed && self.switches.is_on(Switch::WokenArbitrationTimesOut) {
                ResultCode::TIMEOUT
            } else {
                ResultCode::SUCCESS
            };
            self.wake(thread, Outputs::new(code, &[]));
        }
        Ok(Outcome::success(&[]))
    }
}
