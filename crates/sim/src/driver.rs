//! The seam between the model and whatever executes the program's instructions.
//!
//! A driver implements [`Machine`] and repeats two steps until the kernel gives a [`Stop`]:
//!
//! 1. Ask [`Kernel::next_turn`] which thread runs, and for how long.
//! 2. Run it, and report back with [`Kernel::call`] or [`Kernel::end_turn`].
//!
//! It then passes that stop to [`Kernel::finish`].

pub use crate::calibration::Calibration;
pub use crate::card_folder::{CardEntry, CardFolder};
pub use crate::config::{Config, Launch, Reach, WindowChoice};
pub use crate::costs::Costs;
pub use crate::kernel::exception::{Exception, HandlerCall};
pub use crate::kernel::timeline::{Event, Happening, Track};
pub use crate::machine::{
    Access, Address, Buffer, CONFIGURATION_PAGE, CallRegisters, Counters, Machine, PAGE_SIZE,
    ProfileMark, SHARED_PAGE, SegmentKind, THREAD_BLOCK_SIZE, ThreadId, ThreadStart, Turn,
};
pub use crate::script::Plan;
pub use crate::services::glyph;
pub use crate::stop::Stop;
pub use crate::tasks::{Pending, Pool, Probe};
pub use crate::time::Ticks;

use crate::front_end::FrontEnd;
use crate::kernel::Settings;
use crate::kernel::timeline::Timeline;
use crate::services::{Audience, Services, System, Watcher};
use crate::sound::Output;
use crate::switches::Switch;

/// Horizon as one process sees it: the kernel, joined to the system's services.
pub struct Kernel<M>(System<M>);

fn audience(plan: &mut Plan, front_end: Option<Box<dyn FrontEnd>>) -> Result<Audience, String> {
    let Some(front_end) = front_end else {
        return match plan.config.record.is_some() {
            true => Err("a recording needs the window, which is turned off".to_owned()),
            false => Ok(Audience::default()),
        };
    };
    Ok(Audience::of(Watcher {
        front_end,
        program: plan.config.name.clone(),
        recording: plan.prepare_recording()?,
        is_forced: plan.config.window == WindowChoice::Always,
    }))
}

impl<M: Machine> Kernel<M> {
    /// A process whose only thread is ready to run `main`.
    ///
    /// # Errors
    ///
    /// If the input script or the WAV file is unusable, or the machine cannot start that thread.
    pub fn new(config: Config, machine: M, main: ThreadStart) -> Result<Self, Stop> {
        let plan = Plan::new(config).map_err(Stop::Unusable)?;
        Self::with_front_end(plan, None, machine, main)
    }

    /// As [`new`](Self::new), for a run that a person may play through `front_end`.
    ///
    /// # Errors
    ///
    /// As that, and if the run is to be recorded and cannot be.
    pub fn with_front_end(
        mut plan: Plan,
        front_end: Option<Box<dyn FrontEnd>>,
        machine: M,
        main: ThreadStart,
    ) -> Result<Self, Stop> {
        let audience = audience(&mut plan, front_end).map_err(Stop::Unusable)?;
        let Plan { config, agenda, .. } = plan;
        let sound = Output::new(config.wav.as_deref()).map_err(Stop::Unusable)?;
        let Calibration {
            mut switches,
            costs,
        } = config.calibration.clone();
        switches.push((Switch::Old3ds, config.old_3ds));
        let settings = Settings {
            seed: config.seed,
            switches,
            costs,
        };
        let make_services =
            |objects: &mut _| Services::new(config, agenda, sound, audience, objects);
        let mut system =
            System::new(settings, machine, make_services, main).map_err(Stop::Unusable)?;
        system.update_shared_page();
        Ok(Self(system))
    }

    /// Advances time until some thread has instructions to execute.
    ///
    /// # Errors
    ///
    /// The end of the run, whether good or bad.
    pub fn next_turn(&mut self) -> Result<Turn, Stop> {
        self.0.next_turn()
    }

    /// Ends the turn of a thread that computed for `spent` and made no call.
    pub fn end_turn(&mut self, thread: ThreadId, spent: Ticks) {
        self.0.end_turn(thread, spent);
    }

    /// Ends the turn of a thread that computed for `spent` and then made a supervisor call.
    ///
    /// The results come with a later [`Turn`]. A call on the control port is the exception: it is
    /// not a scheduling point, so its results are returned here and the thread may carry on.
    ///
    /// # Errors
    ///
    /// If the call is unknown, or is a malformed one on the control port.
    pub fn call(
        &mut self,
        thread: ThreadId,
        spent: Ticks,
        number: u8,
        registers: CallRegisters,
    ) -> Result<Option<CallRegisters>, Stop> {
        self.0.call(thread, spent, number, registers)
    }

    /// Hands an exception to the thread's handler, or else to the main thread's. The run still ends
    /// as a fault, whatever the handler does.
    ///
    /// # Errors
    ///
    /// The fault, if there is no handler or one has been called before.
    pub fn raise_exception(
        &mut self,
        thread: ThreadId,
        exception: Exception,
        registers: [u32; 17],
        reason: &str,
    ) -> Result<HandlerCall, Stop> {
        self.0.raise_exception(thread, exception, registers, reason)
    }

    /// Blames a live thread for something that ends the run.
    pub fn fault(&self, thread: ThreadId, reason: &str) -> Stop {
        self.0.fault(thread, reason)
    }

    /// Ends the run: saves the screenshot and the sound, removes a temporary card. Gives the stop with which to exit.
    pub fn finish(&mut self, stop: Stop) -> Stop {
        self.0.output.print_unfinished();
        self.0.world.shut_down();
        let stop = self.0.after_handled_fault(stop);
        self.0.switch_console_off(stop)
    }

    /// The machine that [`Kernel::new`] was given.
    pub fn machine(&mut self) -> &mut M {
        &mut self.0.machine
    }

    /// The costs that it charges.
    pub fn costs(&self) -> &Costs {
        &self.0.costs
    }

    /// Virtual time since the run began, on the core that has come furthest.
    pub fn elapsed(&self) -> Ticks {
        self.0.elapsed()
    }

    /// How many supervisor calls the program has begun, apart from those on the control port.
    pub fn calls_begun(&self) -> u64 {
        self.0.call_counts.total(None, None)
    }

    /// The threads that have not exited, the oldest first.
    pub fn live_threads(&self) -> impl Iterator<Item = ThreadId> {
        self.0.threads.iter().map(|thread| thread.id)
    }

    /// What reports call a thread.
    pub fn title(&self, thread: ThreadId) -> String {
        self.0.title(thread)
    }

    /// The runtime has reached a probe, `spent` after the start of its thread's turn.
    pub fn observe(&mut self, thread: ThreadId, spent: Ticks, probe: Probe) {
        self.0.observe(thread, spent, probe);
    }

    /// Keeps a timeline from now on, or no longer.
    pub fn keep_timeline(&mut self, keeps: bool) {
        self.0.timeline = keeps.then(Timeline::default);
    }

    /// What has been added to the timeline. At the end, it also closes the cores' spans.
    pub fn take_events(&mut self, is_end: bool) -> Vec<Event> {
        self.0.take_events(is_end)
    }
}
