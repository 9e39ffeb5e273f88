//! The executors, and the actors that start scenes on them and cut some short.

use leveret::task::{Aborted, Group, JoinHandle};
use leveret::test::Model;
use leveret::thread::{self, Builder, Core, Priority, Stack};
use leveret::{ExecutorThread, Result, SendSpawner, Spawner, task_pool};

use crate::chance::Chance;
use crate::scenes::{self, Scene};
use crate::support::Counter;

const ACTORS: usize = 8;
const SCENES_EACH: usize = 4;
/// The last act has one for each actor.
pub const SCENES: usize = ACTORS * (SCENES_EACH + 1);

task_pool! {
    pub static ACTING: [act; ACTORS];
    /// Fewer than the actors, who therefore wait for slots.
    pub static PLAYING: [scenes::play; ACTORS - 1];
    pub static PARTNERS: [(1024 + 64 * size_of::<usize>()) bytes; 3];
}

static CAST: Group = Group::new();
static CLOSINGS: Counter = Counter::new();

pub struct Executors([ExecutorThread; 3]);

impl Executors {
    pub fn start(second_core: Core) -> Result<Self> {
        static STACKS: [Stack<20480>; 3] = [const { Stack::new() }; _];
        if second_core == Core::System {
            thread::set_system_core_share(70)?;
        }
        let named = |name| Builder::new().name(name);
        Ok(Self([
            ExecutorThread::start(named("high").priority(Priority::HIGH), &STACKS[0])?,
            ExecutorThread::start(named("low").priority(Priority::LOW), &STACKS[1])?,
            ExecutorThread::start(named("second core").core(second_core), &STACKS[2])?,
        ]))
    }
}

impl Drop for Executors {
    fn drop(&mut self) {
        CLOSINGS.add();
    }
}

/// Whether executors may have stopped, and aborted their tasks.
pub fn is_closing() -> bool {
    CLOSINGS.get() > 0
}

#[derive(Clone, Copy)]
pub struct Stage {
    pub model: &'static Model,
    spawners: [SendSpawner; 4],
}

impl Stage {
    pub fn new(model: &'static Model, main: Spawner, others: &Executors) -> Self {
        let [high, low, far] = others.0.each_ref().map(ExecutorThread::spawner);
        let spawners = [main.make_send(), high, low, far];
        Self { model, spawners }
    }

    pub fn anywhere(&self, chance: &Chance) -> SendSpawner {
        chance.pick(&self.spawners)
    }

    /// Ends when every scene has.
    pub async fn play_first_act(self, chance: Chance) {
        self.start_actors(&chance, 0, SCENES_EACH).unwrap();
        chance.persist(async || CAST.join_all().await).await;
    }

    /// The exit comes in the middle of it.
    pub fn start_last_act(self, chance: &Chance) -> Result<()> {
        self.start_actors(chance, ACTORS * SCENES_EACH, 1)
    }

    fn start_actors(self, chance: &Chance, first_scene: usize, each: usize) -> Result<()> {
        for first in (first_scene..).step_by(each).take(ACTORS) {
            let (spawner, chance) = (self.anywhere(chance).in_group(&CAST), chance.fork());
            ACTING.spawn_on(spawner, move || act(self, chance, first, each))?;
        }
        Ok(())
    }
}

async fn act(stage: Stage, chance: Chance, first: usize, count: usize) {
    for number in first..first + count {
        let slot = chance.persist(async || PLAYING.reserve().await).await;
        let scene = Scene::new(stage, number, chance.fork());
        let spawner = stage.anywhere(&chance).in_group(&CAST);
        let Ok(mut task) = slot.spawn_on(spawner, move || scenes::play(scene)) else {
            return assert!(is_closing(), "an executor refused a task");
        };
        let fate = chance.below(8);
        if fate < 3 {
            chance.pause().await;
        }
        match fate {
            0 => continue,
            1 | 2 => task.abort(),
            _ => {}
        }
        match chance.persist(async || (&mut task).await).await {
            Ok(parcel) => assert_eq!(parcel.number, number),
            Err(Aborted) => assert!(fate < 3 || is_closing(), "nobody aborted it"),
        }
    }
}

/// A scene's task on any executor. It is aborted with its scene.
pub struct Partner(JoinHandle<Result<()>>);

impl Partner {
    pub async fn start<F>(
        scene: &Scene,
        make: impl FnOnce(Chance) -> F + Send + 'static,
    ) -> Result<Self>
    where
        F: Future<Output = Result<()>> + 'static,
    {
        let slot = PARTNERS.reserve().await;
        let (spawner, chance) = (scene.stage.anywhere(&scene.chance), scene.chance.fork());
        Ok(Self(slot.spawn_on(spawner, move || make(chance))?))
    }

    pub async fn finish(mut self) -> Result<()> {
        (&mut self.0).await?
    }
}

impl Drop for Partner {
    fn drop(&mut self) {
        self.0.abort();
    }
}
