//! A scene is a short use of one feature that checks its own data. It may be dropped at any await.

mod calls;
mod files;
mod locks;
mod messages;
mod network;
mod saves;
mod tasks;
mod time;

use core::cell::Cell;
use core::fmt;

use critical_section::Mutex;
use leveret::{ErrorKind, Result};
pub use locks::assert_locks_are_free;
pub use saves::check_shared_save;
pub use tasks::reclaim_stack;

use crate::chance::Chance;
use crate::faults::{CARD, NETWORK};
use crate::goods::Parcel;
use crate::stage::{SCENES, Stage, is_closing};
use crate::support::Counter;

pub struct Scene {
    pub stage: Stage,
    /// It picks the scene's own files, ports and statics.
    number: usize,
    pub chance: Chance,
}

impl Scene {
    pub fn new(stage: Stage, number: usize, chance: Chance) -> Self {
        Self {
            stage,
            number,
            chance,
        }
    }
}

macro_rules! repertoire {
    ($($script:path),* $(,)?) => {
        const NAMES: &[&str] = &[$(stringify!($script)),*];

        async fn perform(scene: &Scene, choice: usize) -> Result<()> {
            let mut indices = 0..;
            $(if indices.next() == Some(choice) {
                return $script(scene).await;
            })*
            unreachable!()
        }
    };
}

repertoire!(
    calls::job,
    calls::kernel_objects,
    calls::port,
    calls::session,
    files::folder,
    files::lines,
    files::romfs,
    files::transfers,
    files::unpolled,
    locks::mutex,
    locks::semaphore,
    messages::channel,
    messages::signals,
    network::datagrams,
    network::echo,
    network::reset,
    network::serve,
    saves::own,
    saves::shared,
    tasks::executor,
    tasks::group,
    tasks::guards,
    tasks::thread,
    time::sleeps,
);

static BEGUN: Counter = Counter::new();
static FINISHED: Counter = Counter::new();
static EXCUSED: Counter = Counter::new();
static PLAYBILL: Mutex<[Cell<Option<&str>>; SCENES]> = Mutex::new([const { Cell::new(None) }; _]);

pub async fn play(scene: Scene) -> Parcel {
    let choice = scene.chance.below(NAMES.len());
    let _billing = Billing::new(scene.number, NAMES[choice]);
    let (parcel, lookouts) = (Parcel::new(scene.number), [CARD.watch(), NETWORK.watch()]);
    match perform(&scene, choice).await {
        Ok(()) => FINISHED.add(),
        Err(error) => {
            let kind = error.kind();
            let is_excused = lookouts.iter().any(|lookout| lookout.excuses(kind))
                || is_closing() && matches!(kind, ErrorKind::Closed | ErrorKind::Aborted);
            assert!(is_excused, "{} failed: {error:?}", NAMES[choice]);
            EXCUSED.add();
        }
    }
    parcel
}

/// Lists a scene as under way.
struct Billing(usize);

impl Billing {
    fn new(number: usize, name: &'static str) -> Self {
        BEGUN.add();
        critical_section::with(|cs| PLAYBILL.borrow(cs)[number].set(Some(name)));
        Self(number)
    }
}

impl Drop for Billing {
    fn drop(&mut self) {
        critical_section::with(|cs| PLAYBILL.borrow(cs)[self.0].set(None));
    }
}

/// Names the scenes that have begun and not ended.
pub struct UnderWay;

impl fmt::Display for UnderWay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let playbill = critical_section::with(|cs| PLAYBILL.borrow(cs).clone());
        f.debug_list()
            .entries(playbill.iter().filter_map(Cell::get))
            .finish()
    }
}

/// Says how the scenes ended.
pub struct Tally;

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [begun, finished, excused] = [&BEGUN, &FINISHED, &EXCUSED].map(Counter::get);
        let dropped = begun - finished - excused;
        write!(
            f,
            "{finished} finished, {excused} met a fault, {dropped} dropped"
        )
    }
}
