//! The moments at which something falls due, and letting time pass until the next.

use super::thread::Thread;
use super::{Kernel, World};
use crate::machine::Machine;
use crate::stop::Stop;
use crate::time::Ticks;

/// Over a thousand years, and far enough from overflow that any one timeout still fits.
const END_OF_TIME: Ticks = Ticks(1 << 63);
const LONGEST_VAIN_WAIT: Ticks = Ticks::from_micros(120_000_000);

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn next_alarm(&self) -> Ticks {
        let recurrence = W::next_recurrence(self, self.has_ready_thread());
        self.next_deadline().min(recurrence.unwrap_or(Ticks::NEVER))
    }

    /// Leaves out what comes round again whatever the program does.
    fn next_deadline(&self) -> Ticks {
        let deadlines = self.threads.iter().filter_map(|thread| thread.deadline);
        let others = [self.next_awaited_timer(), self.world.next_deadline()];
        let alarms = deadlines.chain(others.into_iter().flatten());
        alarms.min().unwrap_or(Ticks::NEVER)
    }

    fn has_ready_thread(&self) -> bool {
        self.threads.iter().any(Thread::is_ready)
    }

    /// The program has done something that a person could see.
    pub(crate) fn note_progress(&mut self) {
        self.waited_in_vain = Ticks(0);
    }

    /// Moves the present to `alarm`, or to something that the host does before it.
    pub(super) fn pass_time(&mut self, alarm: Ticks) -> Result<(), Stop> {
        self.check_for_deadlock(alarm)?;
        let moment = W::wait_for_host(self, alarm);
        self.now = self.now.max(moment);
        W::advance(self)?;
        self.fire_due_timers()?;
        self.expire_due_waits()?;
        self.settle()
    }

    fn check_for_deadlock(&mut self, alarm: Ticks) -> Result<(), Stop> {
        if self.next_deadline() < END_OF_TIME || W::awaits_host(self) {
            self.note_progress();
        } else if alarm >= END_OF_TIME {
            return Err(self.stalemate("deadlock: no thread can ever run again"));
        } else if !self.has_ready_thread() {
            self.waited_in_vain += alarm - self.now;
        }
        if self.waited_in_vain > LONGEST_VAIN_WAIT {
            return Err(self.stalemate(&format!(
                "deadlock: for {:?} only vblanks and samples of the pad have woken threads, and \
                 nothing else is due. A program that waits for a button needs LEVERET_INPUT",
                LONGEST_VAIN_WAIT.duration(),
            )));
        }
        Ok(())
    }
}
