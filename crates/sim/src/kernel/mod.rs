//! The kernel's state. Each file beside this one adds one family of calls to it.

mod alarms;
mod allocation;
mod arbiter;
pub(crate) mod blocks;
pub(crate) mod calls;
mod configuration_page;
pub(crate) mod exception;
pub(crate) mod ipc;
mod limits;
mod memory;
pub(crate) mod objects;
mod output;
pub(crate) mod pages;
mod process;
pub(crate) mod report;
mod scheduler;
mod shared;
pub(crate) mod sync;
mod task_report;
pub(crate) mod thread;
pub(crate) mod timeline;
mod timer;
pub(crate) mod wait;
mod world;

pub(crate) use self::world::{SystemServer, World};

use std::collections::BTreeMap;

use fastrand::Rng;

use self::calls::CallCounts;
use self::ipc::Connections;
use self::objects::{Object, ObjectId, Objects};
use self::output::Output;
use self::pages::Pages;
use self::scheduler::Cores;
use self::thread::{CoreId, Priority, Threads};
use self::timeline::Timeline;
use crate::costs::Costs;
use crate::machine::{Machine, ThreadId, ThreadStart};
use crate::noise::Noise;
use crate::stop::Stop;
use crate::switches::{Switch, Switches};
use crate::tasks::Tasks;
use crate::time::Ticks;

pub(crate) const PROCESS_ID: u32 = 0x28;

/// High enough that the tick count's low word has wrapped in half of all runs.
const LATEST_STARTING_TICK: u64 = 1 << 33;

/// The choices that the kernel starts from.
pub(crate) struct Settings {
    pub seed: u64,
    /// These override the seed's choices. Of two for one switch, the later counts.
    pub switches: Vec<(Switch, bool)>,
    pub costs: Costs,
}

/// Horizon's kernel, as one process sees it.
pub(crate) struct Kernel<M, W> {
    pub(crate) machine: M,
    pub(crate) world: W,
    pub(crate) seed: u64,
    pub(crate) switches: Switches,
    pub(crate) costs: Costs,
    pub(crate) noise: Noise,
    /// Fills whatever a program may not rely on.
    garbage: Rng,

    /// The moment of the latest thing that the kernel did. It never decreases.
    pub(crate) now: Ticks,
    /// Added to `now` by GetSystemTick alone, so that setting the clock moves no deadline.
    pub(crate) tick_offset: u64,
    /// The idle time since anything but a vblank or a sample of the pad has happened.
    waited_in_vain: Ticks,
    pub(crate) cores: Cores,
    pub(crate) threads: Threads,

    pub(crate) pages: Pages,
    pub(crate) objects: Objects,
    process: ObjectId,
    armed_timers: Vec<ObjectId>,
    pub(crate) connections: Connections,
    pub(crate) output: Output,
    pub(crate) call_counts: CallCounts,
    /// How often each thread has stopped being blocked. It outlives the thread.
    pub(crate) wake_counts: BTreeMap<ThreadId, u32>,
    tasks: Tasks,
    pub(crate) timeline: Option<Timeline>,
    /// The fault that the program's own handler is dealing with.
    handled_fault: Option<String>,
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// A process whose only thread is ready to run `main`.
    pub fn new(
        settings: Settings,
        machine: M,
        make_world: impl FnOnce(&mut Objects) -> W,
        main: ThreadStart,
    ) -> Result<Self, String> {
        let mut rng = Rng::with_seed(settings.seed);
        let noisy = settings.seed != 0;
        let (mut switches, tick_offset) = if noisy {
            (Switches::random(&mut rng), rng.u64(..LATEST_STARTING_TICK))
        } else {
            (Switches::usual(), 0)
        };
        for (switch, is_on) in settings.switches {
            switches.set(switch, is_on);
        }

        let mut objects = Objects::default();
        let mut kernel = Self {
            machine,
            seed: settings.seed,
            switches,
            costs: settings.costs,
            noise: Noise::new(noisy, rng.fork()),
            garbage: rng,
            now: Ticks(0),
            tick_offset,
            waited_in_vain: Ticks(0),
            cores: Cores::default(),
            threads: Threads::default(),
            process: objects.insert(Object::Process, None),
            pages: Pages::default(),
            world: make_world(&mut objects),
            objects,
            armed_timers: Vec::new(),
            connections: Connections::default(),
            output: Output::default(),
            call_counts: CallCounts::default(),
            wake_counts: BTreeMap::new(),
            tasks: Tasks::default(),
            timeline: None,
            handled_fault: None,
        };
        kernel.note_initial_memory();
        kernel.map_configuration_page()?;
        kernel.spawn(main, Priority::MAIN, CoreId::APPLICATION)?;
        Ok(kernel)
    }

    pub fn elapsed(&self) -> Ticks {
        self.cores.latest_clock().max(self.now)
    }

    /// Follows up everything that a call or an alarm has made possible.
    pub(crate) fn settle(&mut self) -> Result<(), Stop> {
        loop {
            while let Some(object) = self.objects.take_unreferenced() {
                self.close_connection_end(&object);
                self.end_loan(&object);
            }
            W::react(self)?;
            self.wake_waiters()?;
            if !self.objects.has_unreferenced() {
                self.inherit_priorities();
                return Ok(());
            }
        }
    }
}
