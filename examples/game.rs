//! A frame loop that owns its thread, and gives an executor what is left of each frame.
//!
//! A hare runs through a level that a task streams from the RomFS. A jumps, B cancels the load or
//! takes it up again, and START ends the game. The hare's place goes out by UDP each frame, to
//! whoever last sent theirs to port 3028, or else to the address that is given as an argument.
//! With neither it goes to the game itself, and comes back as the hare's shadow.
//!
//! The sprites come from a PNG, and jumps and carrots have sounds. The most carrots are saved on the
//! card however the game ends. Y asks for the player's name, and so does the end of the level if a
//! player who has jumped sets a record without one.
#![no_std]
#![cfg_attr(not(test), no_main)]

mod game {
    pub mod drawing;
    pub mod effects;
    pub mod frames;
    pub mod level;
    pub mod rival;
    pub mod score;
    pub mod sprites;
    pub mod world;
}

use game::drawing::Painter;
use game::effects::{self, Effects};
use game::frames::Frames;
use game::level::Loader;
use game::rival::Rival;
use game::score::{self, HighScore, Name};
use game::world::World;
use leveret::app::LifeCycle;
use leveret::future::{Either, join, select};
use leveret::input::{Button, Event, Input};
use leveret::{Executor, Result, println};

fn play() -> Result<()> {
    let (life, mut input, mut painter) = (LifeCycle::get()?, Input::new()?, Painter::new()?);
    let mut executor = Executor::new()?;
    println!(
        "A      jump\nB      cancel the load, or take it up again\nY      type your name\nSTART  end\n"
    );

    let mut loader = Loader::start(executor.spawner())?;
    let mut rival = executor.block_on(Rival::join());
    let (effects, best) = executor.block_on(join(Effects::open(), HighScore::load()));
    let mut best = best
        .inspect_err(|error| println!("no high score is kept: {error}"))
        .ok();
    let (mut name, mut has_jumped) = (Name::new(), false);
    let (mut world, mut frames) = (World::new(), Frames::default());

    while !life.is_exiting() && !world.is_at_the_end(&loader) {
        let suspended = life.suspended();
        while let Some(event) = input.try_next() {
            match event {
                Event::Pressed(Button::A) if world.is_on_the_ground() => {
                    has_jumped = true;
                    world.jump();
                    effects.play(effects::JUMP);
                }
                Event::Pressed(Button::Y) => executor.block_on(score::ask_for(&mut name)),
                Event::Pressed(Button::B) => loader.toggle()?,
                Event::Pressed(Button::Start) => life.exit(),
                _ => {}
            }
        }
        loader.check()?;
        let carrots = world.carrots;
        world.advance(&mut loader);
        if world.carrots > carrots {
            let sets_record = best.as_ref().is_some_and(|best| best.carrots == carrots);
            effects.play(if sets_record {
                effects::RECORD
            } else {
                effects::CARROT
            });
        }
        rival.exchange(world.hare);

        painter.draw_world(&world, &rival);
        painter.draw_status(&world, &loader, &frames);
        if let Some(best) = best.as_ref().filter(|best| best.carrots > 0) {
            painter.draw_high_score(best);
        }
        let top = &mut painter.screen;
        top.present();

        // The tasks run here.
        match executor.block_on(select(suspended, top.vblank())) {
            Either::Second(vblank) => frames.count(vblank),
            Either::First(_) => {
                executor.block_on(top.vblank());
                frames.pause();
            }
        }
    }

    if let Some(best) = best.as_mut().filter(|best| world.carrots > best.carrots) {
        // It is saved first, so that nothing that happens at the keyboard can lose it.
        executor.block_on(best.save(world.carrots, &name))?;
        if has_jumped && name.is_empty() && !life.is_exiting() {
            executor.block_on(score::ask_for(&mut name));
            executor.block_on(best.save(world.carrots, &name))?;
        }
        println!("a new high score: {} by {}", best.carrots, best.holder());
    }

    let Frames { shown, missed, .. } = frames;
    println!("{shown} frames shown, {missed} missed");
    println!(
        "{} columns loaded, {} carrots eaten",
        loader.taken, world.carrots
    );
    println!("{} packets sent, {} received", rival.sent, rival.received);
    Ok(())
}

leveret::main!(play);
