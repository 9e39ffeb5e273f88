//! Kernel timers.
//!
//! Only a timer that someone waits on is an alarm. The others catch up before the next call, so
//! that a forgotten periodic timer neither slows a long sleep nor hides a deadlock.

use super::calls::{CallResult, Outcome};
use super::limits::Resource;
use super::objects::{Handle, Object};
use super::sync::Signal;
use super::{Kernel, World};
use crate::machine::Machine;
use crate::result::{ResultCode, stop_run};
use crate::stop::Stop;
use crate::time::Ticks;

#[derive(Debug)]
pub(crate) struct Timer {
    pub signal: Signal,
    schedule: Option<Schedule>,
}

#[derive(Clone, Copy, Debug)]
struct Schedule {
    due: Ticks,
    /// Apart from `due`, so that lateness does not add up over periods.
    jitter: Ticks,
    period: Option<Ticks>,
}

impl Schedule {
    fn fires_at(self) -> Ticks {
        self.due + self.jitter
    }

    /// Skips the periods that have passed by `now`, since their signals merge.
    fn following(self, now: Ticks, jitter: Ticks) -> Option<Self> {
        let period = self.period?;
        let periods = (now - self.due).0 / period.0 + 1;
        Some(Self {
            due: self.due + Ticks(period.0.saturating_mul(periods)),
            jitter: jitter.min(period - Ticks(1)),
            period: Some(period),
        })
    }
}

impl<M: Machine, W: World> Kernel<M, W> {
    pub(super) fn create_timer(&mut self, reset_type: u32) -> CallResult {
        let timer = Timer {
            signal: Signal::new(reset_type)?,
            schedule: None,
        };
        self.create(Resource::Timers, Object::Timer(timer))
    }

    pub(super) fn set_timer(&mut self, handle: Handle, delay: i64, period: i64) -> CallResult {
        let (Ok(delay), Ok(period)) = (u64::try_from(delay), u64::try_from(period)) else {
            stop_run!(
                "the delay is {delay} ns and the period {period} ns, \
                 and sources disagree on what a negative one does"
            );
        };
        let schedule = Schedule {
            due: self.now + Ticks::from_nanos(delay),
            jitter: self.noise.jitter(),
            period: (period > 0).then(|| Ticks::from_nanos(period).max(Ticks(1))),
        };
        self.timer(handle)?.schedule = Some(schedule);
        let object = self.objects.named_by(handle)?;
        if !self.armed_timers.contains(&object) {
            self.armed_timers.push(object);
        }
        Ok(Outcome::success(&[]))
    }

    pub(super) fn cancel_timer(&mut self, handle: Handle) -> CallResult {
        self.timer(handle)?.schedule = None;
        Ok(Outcome::success(&[]))
    }

    pub(super) fn clear_timer(&mut self, handle: Handle) -> CallResult {
        self.timer(handle)?.signal.is_set = false;
        Ok(Outcome::success(&[]))
    }

    pub(super) fn next_awaited_timer(&self) -> Option<Ticks> {
        let awaited = self
            .armed_timers
            .iter()
            .filter(|&&object| self.is_awaited(object));
        let alarms = awaited.filter_map(|&object| match self.objects.get(object) {
            Object::Timer(timer) if !timer.signal.is_set => timer.schedule,
            _ => None,
        });
        alarms.map(Schedule::fires_at).min()
    }

    pub(super) fn fire_due_timers(&mut self) -> Result<(), Stop> {
        for object in std::mem::take(&mut self.armed_timers) {
            if !self.objects.exists(object) {
                continue;
            }
            let Object::Timer(timer) = self.objects.get_mut(object) else {
                unreachable!("only timers are armed");
            };
            let Some(schedule) = timer.schedule else {
                continue;
            };
            self.armed_timers.push(object);
            if schedule.fires_at() <= self.now {
                timer.schedule = schedule.following(self.now, self.noise.jitter());
                self.raise(object)?;
            }
        }
        Ok(())
    }

    fn timer(&mut self, handle: Handle) -> Result<&mut Timer, ResultCode> {
        match self.objects.behind(handle)? {
            Object::Timer(timer) => Ok(timer),
            _ => Err(ResultCode::INVALID_HANDLE),
        }
    }
}
