//! Every feature at once, on three priorities and two cores, while the card, the network, HOME and
//! the lid interfere. The seed decides everything. `docs/internals/soundness.md` describes a run.
#![no_std]

mod audit;
mod chance;
mod devices;
mod faults;
mod goods;
mod scenes;
mod stage;
#[path = "../support/mod.rs"]
mod support;

use core::future::pending;

use leveret::app::LifeCycle;
use leveret::future::{Either, join5, select};
use leveret::test::{Action, Model, with_life_cycle};
use leveret::time::{Duration, sleep};
use leveret::{Result, Spawner, println};
use static_cell::StaticCell;

use crate::chance::Chance;
use crate::stage::{Executors, Stage};

/// A run that takes this much virtual time has lost a wake.
const PATIENCE: Duration = Duration::from_secs(20);

async fn program(stage: Stage, chance: Chance) -> Result<()> {
    let ((), (), (), drawn, played) = join5(
        stage.play_first_act(chance.fork()),
        faults::interfere(stage, chance.fork()),
        devices::press_buttons(stage, chance.fork()),
        devices::draw(stage, chance.fork()),
        devices::play(stage, chance.fork()),
    )
    .await;
    drawn.and(played)?;
    audit::at_rest(stage.model).await?;
    stage.start_last_act(&chance)?;
    chance.pause().await;
    leave(stage.model, &chance).await
}

/// Ends the program in one of the ways that there are.
async fn leave(model: &Model, chance: &Chance) -> Result<()> {
    match chance.below(5) {
        0 => return Ok(()),
        1 => LifeCycle::get()?.exit(),
        2 => close_from_menu(model).await,
        3 => model.act(Action::Power),
        _ => model.act(Action::Shutdown),
    }
    pending().await
}

/// A scene may forbid HOME, and then the person presses it again.
async fn close_from_menu(model: &Model) {
    loop {
        let declined = model.life().homes_declined;
        model.act(Action::Close);
        sleep(Duration::from_millis(100)).await;
        if model.life().homes_declined == declined {
            return;
        }
    }
}

leveret::tests!(
    fn everything_at_once() -> Result<()> {
        static MODEL: StaticCell<Model> = StaticCell::new();
        let model = &*MODEL.init(Model::connect()?);
        let chance = Chance::new(model.seed());
        let second_core = faults::choose_console(model, &chance);
        let handles = model.open_handles();

        with_life_cycle(async move |spawner: Spawner| -> Result<()> {
            #[cfg(feature = "log")]
            leveret::logger::init(log::LevelFilter::Info)?;
            let executors = Executors::start(second_core)?;
            let stage = Stage::new(model, spawner, &executors);
            // The sleep is first, since another poll would make up for a lost wake.
            match select(sleep(PATIENCE), program(stage, chance)).await {
                Either::First(()) => panic!("the run is stuck in {}", scenes::UnderWay),
                Either::Second(outcome) => outcome,
            }
        })?;

        audit::after_exit(model, handles)?;
        println!("{}", scenes::Tally);
        Ok(())
    }
);
