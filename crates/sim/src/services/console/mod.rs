//! What goes on without the program asking: the person's actions, sleep, vblanks, samples and sound.

mod agenda;
mod control;
mod lid;
mod live;
mod player;

pub(crate) use self::agenda::{Action, Agenda};
pub(crate) use self::live::{Audience, Watcher};
pub(crate) use self::player::{Recorder, RecordingStart};

use crate::kernel::World;
use crate::machine::Machine;
use crate::services::System;
use crate::stop::{Stop, warn};
use crate::time::Ticks;

impl<M: Machine> System<M> {
    /// The next vblank, sample or frame of sound that a thread waits for, or could see while it runs.
    pub(super) fn next_noticed_beat(&self, is_busy: bool) -> Option<Ticks> {
        if self.world.asleep_until().is_some() {
            return None;
        }
        let vblank = self.next_noticed_vblank(is_busy);
        let sample = self.next_noticed_sample(is_busy);
        let beats = [
            vblank,
            sample,
            self.next_awaited_extra_sample(),
            self.next_dsp_frame(),
        ];
        beats.into_iter().flatten().min()
    }

    /// Makes everything happen that is due.
    pub(super) fn advance_console(&mut self) -> Result<(), Stop> {
        if self.world.asleep_until().is_none() {
            self.take_due_samples();
            self.deliver_due_vblanks()
                .map_err(|reason| self.system_fault(&format!("gsp::Gpu: {reason}")))?;
            self.mix_due_frame()
                .map_err(|reason| self.system_fault(&format!("dsp::DSP: {reason}")))?;
        }
        self.check_patience()?;
        self.fall_asleep_if_due()?;
        while let Some(action) = self.world.agenda.take_due(self.now) {
            self.act(action).map_err(Stop::Unusable)?;
        }
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<(), String> {
        match action {
            Action::Input(input) => self.world.hid.apply(input),
            Action::Condition(condition) => self.world.shared_page.conditions.apply(condition),
            Action::Gesture(gesture) => self.make_gesture(gesture),
            Action::Reply(reply) => self.world.apt.keyboard.replies.push_back(reply),
            Action::ShutLid => self.shut_lid(),
            Action::OpenLid => self.open_lid(),
            Action::RestoreWifi => self.restore_wifi(),
            Action::Screenshot(file) => self.save_screenshot(&file)?,
            Action::Snapshot(file) => match self.save_screenshot(&file) {
                Ok(()) => warn(&format!("saved the screens as {}", file.display())),
                Err(reason) => warn(&reason),
            },
            Action::WifiOff(is_off) => self.switch_wifi(is_off),
            Action::CardOut(is_out) => self.world.fs.move_card(is_out),
        }
        Ok(())
    }

    /// Saves the last picture and the sound, and gives the stop with which to exit.
    pub(crate) fn switch_console_off(&mut self, stop: Stop) -> Stop {
        for file in self.world.agenda.screenshots() {
            let (file, elapsed) = (file.display(), self.elapsed().duration());
            warn(&format!(
                "{file} was not saved: the run ended before its time, at {elapsed:.3?}"
            ));
        }
        let saved = self.save_final_screenshot();
        match (
            saved.and(self.world.dsp.output.finish()),
            self.judge_exit(stop),
        ) {
            (Err(reason), Stop::Exit(0)) => Stop::Unusable(reason),
            (Err(reason), stop) => {
                warn(&reason);
                stop
            }
            (Ok(()), stop) => stop,
        }
    }
}
