//! How many kernel objects a `.3dsx` may have under Luma3DS.

use super::calls::{CallResult, Outcome};
use super::objects::{Handle, Object, ObjectId};
use super::thread::Priority;
use super::{Kernel, World};
use crate::machine::{Address, Machine, ThreadId};
use crate::result::{ResultCode, stop_run};

/// As many as there are names.
const MOST_NAMES: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Threads,
    Events,
    Mutexes,
    Semaphores,
    Timers,
    Blocks,
    Arbiters,
}

impl Resource {
    fn limit(self) -> usize {
        match self {
            Self::Threads | Self::Events | Self::Mutexes => 32,
            Self::Semaphores | Self::Timers => 8,
            Self::Blocks => 16,
            Self::Arbiters => 2,
        }
    }

    fn exhausted(self) -> ResultCode {
        match self {
            Self::Threads => ResultCode::OUT_OF_THREADS,
            Self::Events => ResultCode::OUT_OF_EVENTS,
            Self::Mutexes => ResultCode::OUT_OF_MUTEXES,
            Self::Semaphores => ResultCode::OUT_OF_SEMAPHORES,
            Self::Timers => ResultCode::OUT_OF_TIMERS,
            Self::Blocks => ResultCode::OUT_OF_BLOCKS,
            Self::Arbiters => ResultCode::OUT_OF_ARBITERS,
        }
    }
}

/// Which of a resource's two figures a call asks for.
#[derive(Clone, Copy)]
pub(super) enum Figure {
    Limit,
    InUse,
}

impl<M: Machine, W: World> Kernel<M, W> {
    /// Checks that there is room for one more such object, and for its handle.
    pub(super) fn require_room(&self, resource: Resource) -> Result<(), ResultCode> {
        if self.objects.count_charged_to(resource) >= resource.limit() {
            return Err(resource.exhausted());
        }
        self.objects.require_free_handles(1)
    }

    pub(super) fn create(&mut self, resource: Resource, object: Object) -> CallResult {
        self.require_room(resource)?;
        let id = self.objects.insert(object, Some(resource));
        self.return_handle(id)
    }

    /// Succeeds with a new handle in r1, which takes over the caller's reference.
    pub(crate) fn return_handle(&mut self, id: ObjectId) -> CallResult {
        Ok(Outcome::success(&[self.objects.open(id)?.0]))
    }

    pub(super) fn get_resource_limit(&mut self, caller: ThreadId, process: Handle) -> CallResult {
        self.require_process(caller, process)?;
        let id = self.objects.insert(Object::ResourceLimit, None);
        self.return_handle(id)
    }

    pub(super) fn get_resource_figures(
        &mut self,
        figure: Figure,
        output: Address,
        handle: Handle,
        names: Address,
        count: u32,
    ) -> CallResult {
        let Object::ResourceLimit = self.objects.behind(handle)? else {
            return Err(ResultCode::INVALID_HANDLE.into());
        };
        if count > MOST_NAMES {
            stop_run!("{count} resources were asked for, and there are only {MOST_NAMES}");
        }
        let mut bytes = Vec::new();
        for name in self.read_words(names, count)? {
            bytes.extend(self.resource_figure(figure, name)?.to_le_bytes());
        }
        self.write_bytes(output, &bytes)?;
        Ok(Outcome::success(&[]))
    }

    fn resource_figure(&self, figure: Figure, name: u32) -> Result<u64, String> {
        let counted = |resource: Resource| {
            let in_use = self.objects.count_charged_to(resource);
            (resource.limit() as u64, in_use as u64)
        };
        let (limit, in_use) = match name {
            0 => (Priority::BEST_ALLOWED.0.into(), 0),
            1 => (self.memory_limit(), self.pages.committed()),
            2 => counted(Resource::Threads),
            3 => counted(Resource::Events),
            4 => counted(Resource::Mutexes),
            5 => counted(Resource::Semaphores),
            6 => counted(Resource::Timers),
            7 => counted(Resource::Blocks),
            8 => counted(Resource::Arbiters),
            9 => (self.cores.system_core_percent.unwrap_or(0).into(), 0),
            _ => stop_run!("there is no resource with the name {name}"),
        };
        Ok(match figure {
            Figure::Limit => limit,
            Figure::InUse => in_use,
        })
    }
}
