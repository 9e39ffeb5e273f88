//! What goes on without the program asking: the person's actions, sleep, vblanks and samples.

mod control;
mod lid;

use super::apt::Wakefulness;
use crate::kernel::Kernel;
use crate::machine::Machine;
use crate::script::Action;
use crate::stop::{Stop, warn};
use crate::time::Ticks;

impl<M: Machine> Kernel<M> {
    /// The next thing that happens once, and might let a thread go on or end the run.
    pub(crate) fn next_console_alarm(&self) -> Option<Ticks> {
        let sleep = match self.services.apt.sleep.state {
            Wakefulness::Dozing { until } => Some(until),
            _ => None,
        };
        let action = self.services.agenda.next_moment();
        let alarms = [sleep, action, self.end_of_patience()];
        alarms.into_iter().flatten().min()
    }

    /// The next vblank or sample that a thread waits for, or could see while it runs.
    pub(crate) fn next_noticed_beat(&self, is_busy: bool) -> Option<Ticks> {
        if self.asleep_until().is_some() {
            return None;
        }
        let vblank = self.next_noticed_vblank(is_busy);
        let sample = self.next_noticed_sample(is_busy);
        vblank.into_iter().chain(sample).min()
    }

    /// Makes everything happen that is due.
    pub(crate) fn advance_console(&mut self) -> Result<(), Stop> {
        if self.asleep_until().is_none() {
            self.take_due_samples();
            self.deliver_due_vblanks()
                .map_err(|reason| self.system_fault(&format!("gsp::Gpu: {reason}")))?;
        }
        self.check_patience()?;
        self.fall_asleep_if_due()?;
        while let Some(action) = self.services.agenda.take_due(self.now) {
            self.act(action).map_err(Stop::Unusable)?;
        }
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<(), String> {
        match action {
            Action::Input(input) => self.services.hid.apply(input),
            Action::Gesture(gesture) => self.make_gesture(gesture),
            Action::ShutLid => self.shut_lid(),
            Action::OpenLid => self.open_lid(),
            Action::RestoreWifi => self.restore_wifi(),
            Action::Screenshot(file) => self.save_screenshot(&file)?,
        }
        Ok(())
    }

    /// Saves the last picture, and gives the stop with which to exit.
    pub(crate) fn switch_console_off(&mut self, stop: Stop) -> Stop {
        for file in self.services.agenda.screenshots() {
            let (file, elapsed) = (file.display(), self.elapsed().duration());
            warn(&format!(
                "{file} was not saved: the run ended before its time, at {elapsed:.3?}"
            ));
        }
        match (self.save_final_screenshot(), self.judge_exit(stop)) {
            (Err(reason), Stop::Exit(0)) => Stop::Unusable(reason),
            (Err(reason), stop) => {
                warn(&reason);
                stop
            }
            (Ok(()), stop) => stop,
        }
    }
}
