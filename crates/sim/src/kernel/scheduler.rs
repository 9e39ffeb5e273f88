//! Who runs next, and when.
//!
//! Each core has its own clock, and the one that is furthest behind always goes next. A call first
//! costs its time and then takes effect, so effects happen in the order of their moments on all
//! cores. That is why the system tick never runs backwards and no wake is seen early.

use std::ops::{Index, IndexMut};

use super::thread::CoreId;
use super::{Kernel, World};
use crate::machine::{CallRegisters, Machine, ThreadId, Turn};
use crate::noise::{StallAllowance, StallPoint};
use crate::stop::Stop;
use crate::svc::Svc;
use crate::switches::Switch;
use crate::time::Ticks;

/// How far a core may compute ahead of another that is computing too.
const LARGEST_LEAD: Ticks = Ticks(100);
const SYSTEM_CORE_CYCLE: Ticks = Ticks::from_micros(2000);
const LONG_SYSTEM_CORE_CYCLE: Ticks = Ticks::from_micros(25_000);

const CORES: [CoreId; 3] = [CoreId::APPLICATION, CoreId::SYSTEM, CoreId::EXTRA];

#[derive(Default)]
pub(crate) struct Core {
    pub clock: Ticks,
    /// Keeps the core against its equals.
    running: Option<ThreadId>,
    /// The thread of the latest turn, unless anything else has had the core since.
    undisturbed: Option<ThreadId>,
    /// A call that takes effect at `clock`. Until then nothing pre-empts its thread.
    call_in_progress: Option<(ThreadId, Svc)>,
    stall_allowance: StallAllowance,
}

#[derive(Default)]
pub(crate) struct Cores {
    cores: [Core; CORES.len()],
    /// The application's share of core 1, once it has asked for one.
    pub system_core_percent: Option<u32>,
}

impl Cores {
    pub fn latest_clock(&self) -> Ticks {
        let clocks = self.cores.iter().map(|core| core.clock);
        clocks.max().unwrap_or_default()
    }
}

impl Index<CoreId> for Cores {
    type Output = Core;

    fn index(&self, core: CoreId) -> &Core {
        &self.cores[usize::from(core.0)]
    }
}

impl IndexMut<CoreId> for Cores {
    fn index_mut(&mut self, core: CoreId) -> &mut Core {
        &mut self.cores[usize::from(core.0)]
    }
}

/// Whose a core is at present.
enum Tenure {
    OursUntil(Ticks),
    SystemUntil(Ticks),
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// Advances time until some thread has instructions to execute.
    pub fn next_turn(&mut self) -> Result<Turn, Stop> {
        loop {
            let alarm = self.next_alarm();
            let core = self.earliest_busy_core();
            match core.filter(|&core| self.cores[core].clock < alarm) {
                Some(core) => {
                    if let Some(turn) = self.advance_core(core, alarm)? {
                        return Ok(turn);
                    }
                }
                None => self.pass_time(alarm)?,
            }
        }
    }

    pub fn end_turn(&mut self, thread: ThreadId, spent: Ticks) {
        let core = self.charge(thread, spent);
        self.maybe_stall(core, StallPoint::BetweenInstructions);
    }

    fn charge(&mut self, thread: ThreadId, spent: Ticks) -> CoreId {
        let core = self.threads[thread].core;
        self.cores[core].clock += spent;
        self.threads[thread].time_running += spent;
        self.trace_running(thread, spent);
        core
    }

    /// Ends a turn with a supervisor call. Only one on the control port has its results at once.
    pub fn call(
        &mut self,
        thread: ThreadId,
        spent: Ticks,
        number: u8,
        registers: CallRegisters,
    ) -> Result<Option<CallRegisters>, Stop> {
        let core = self.charge(thread, spent);
        let Some(svc) = Svc::from_number(number) else {
            return Err(self.fault(thread, &format!("SVC {number:#04x} is not modelled")));
        };
        self.threads[thread].arguments = registers;
        if self.is_control_call(svc, registers) {
            self.catch_up();
            self.perform(thread, svc)?;
            self.settle()?;
            return Ok(self.threads[thread].returned.take());
        }
        self.call_counts.record(thread, svc);
        self.trace_call(thread, svc);
        self.threads[thread].next_call = Some(svc);
        self.maybe_stall(core, StallPoint::AtCall);
        Ok(None)
    }

    /// Tells a core that one of its threads became ready at the present moment.
    pub(super) fn alert_core(&mut self, core: CoreId) {
        let clock = &mut self.cores[core].clock;
        *clock = self.now.max(*clock);
        self.noise.thread_woke();
    }

    /// Makes a thread compete for its core again, or leave it to others.
    pub(super) fn vacate_core(&mut self, thread: ThreadId) {
        self.cores[self.threads[thread].core].running = None;
    }

    /// Moves the present as far as it can go without passing anything that has yet to happen.
    fn catch_up(&mut self) {
        let busy = CORES.into_iter().filter(|&core| self.is_busy(core));
        let clocks = busy.map(|core| self.cores[core].clock);
        self.now = self.now.max(clocks.fold(self.next_alarm(), Ticks::min));
    }

    fn is_busy(&self, core: CoreId) -> bool {
        let mut threads = self.threads.iter();
        threads.any(|thread| thread.core == core && thread.is_ready())
    }

    fn earliest_busy_core(&mut self) -> Option<CoreId> {
        let mut earliest: Option<CoreId> = None;
        for core in CORES {
            if !self.is_busy(core) {
                continue;
            }
            let clock = self.cores[core].clock;
            let rival = earliest.map_or(Ticks::NEVER, |rival| self.cores[rival].clock);
            if clock < rival || clock == rival && self.noise.reverses_tie() {
                earliest = Some(core);
            }
        }
        earliest
    }

    /// Takes one step on the busy core that is furthest behind.
    fn advance_core(&mut self, core: CoreId, alarm: Ticks) -> Result<Option<Turn>, Stop> {
        self.now = self.cores[core].clock;
        if let Some((thread, svc)) = self.cores[core].call_in_progress.take() {
            self.finish_call(thread, svc)?;
            self.maybe_stall(core, StallPoint::AtCall);
            return Ok(None);
        }
        let tenure_end = match self.tenure(core) {
            Tenure::OursUntil(end) => end,
            Tenure::SystemUntil(end) => {
                self.cores[core].clock = end;
                self.cores[core].undisturbed = None;
                return Ok(None);
            }
        };

        let thread = self.choose_thread(core);
        let end = alarm.min(tenure_end).min(self.furthest_lead(core));
        let work = &mut self.threads[thread].pretended_work;
        if *work > Ticks(0) {
            let step = (end - self.now).clamp(Ticks(1), *work);
            *work = *work - step;
            self.charge(thread, step);
            return Ok(None);
        }
        if let Some(svc) = self.threads[thread].next_call.take() {
            self.charge(thread, self.costs.call_cost(svc as u8));
            self.cores[core].call_in_progress = Some((thread, svc));
            self.cores[core].undisturbed = None;
            return Ok(None);
        }
        Ok(Some(Turn {
            thread,
            length: (end - self.now).clamp(Ticks(1), self.noise.turn_length()),
            returned: self.threads[thread].returned.take(),
            switched_in: self.cores[core].undisturbed.replace(thread) != Some(thread),
        }))
    }

    fn finish_call(&mut self, thread: ThreadId, svc: Svc) -> Result<(), Stop> {
        // Programs spin on the clock, and reading it leaves nothing to follow up.
        if svc == Svc::GetSystemTick {
            return self.perform(thread, svc);
        }
        self.fire_due_timers()?;
        self.trace_cause(Some(thread));
        self.perform(thread, svc)?;
        self.settle()?;
        self.trace_cause(None);
        Ok(())
    }

    fn choose_thread(&mut self, core: CoreId) -> ThreadId {
        let on_core = self.threads.iter().filter(|thread| thread.core == core);
        let ready = on_core.filter(|thread| thread.is_ready());
        let best = ready.min_by_key(|thread| thread.rank());
        let best = best.expect("a busy core has a ready thread");
        let (best, best_priority) = (best.id, best.priority);

        if let Some(running) = self.cores[core].running {
            if self.threads[running].priority <= best_priority {
                return running;
            }
            self.threads.queue_first(running);
        }
        self.cores[core].running = Some(best);
        best
    }

    /// The moment at which another core needs to catch up with this one.
    fn furthest_lead(&self, core: CoreId) -> Ticks {
        let others = CORES.into_iter().filter(|&other| other != core);
        let limits = others.filter(|&other| self.is_busy(other)).map(|other| {
            let other = &self.cores[other];
            match other.call_in_progress {
                Some(_) => other.clock,
                None => other.clock + LARGEST_LEAD,
            }
        });
        limits.min().unwrap_or(Ticks::NEVER)
    }

    fn tenure(&self, core: CoreId) -> Tenure {
        if let Some(waking) = self.world.asleep_until() {
            return Tenure::SystemUntil(waking);
        }
        let (CoreId::SYSTEM, Some(percent)) = (core, self.cores.system_core_percent) else {
            return Tenure::OursUntil(Ticks::NEVER);
        };
        let cycle = if self.switches.is_on(Switch::LongSystemCoreCycle) {
            LONG_SYSTEM_CORE_CYCLE
        } else {
            SYSTEM_CORE_CYCLE
        };
        let cycle_start = self.now - Ticks(self.now.0 % cycle.0);
        let share_end = cycle_start + Ticks(cycle.0 * u64::from(percent) / 100);
        if self.now < share_end {
            Tenure::OursUntil(share_end)
        } else {
            Tenure::SystemUntil(cycle_start + cycle)
        }
    }

    fn maybe_stall(&mut self, core: CoreId, point: StallPoint) {
        let core = &mut self.cores[core];
        if let Some(length) = self
            .noise
            .stall(point, core.clock, &mut core.stall_allowance)
        {
            core.clock += length;
            core.undisturbed = None;
        }
    }
}
