//! A frame loop that owns its thread, and gives an executor what is left of each frame.
//!
//! A hare runs through a level that a task streams from the RomFS. A jumps, B cancels the load or
//! takes it up again, and START ends the game. The hare's place goes out by UDP each frame, to
//! whoever last sent theirs to port 3028, or else to the address that is given as an argument.
//! With neither it goes to the game itself, and comes back as the hare's shadow.
#![no_std]
#![cfg_attr(not(test), no_main)]

mod game {
    pub mod drawing;
    pub mod frames;
    pub mod level;
    pub mod rival;
    pub mod world;
}

use game::frames::Frames;
use game::level::Loader;
use game::rival::Rival;
use game::world::World;
use leveret::app::LifeCycle;
use leveret::future::{Either, select};
use leveret::input::{Button, Event, Input};
use leveret::screen::Screen;
use leveret::{Executor, Result, println};

fn play() -> Result<()> {
    let (life, mut input, mut top) = (LifeCycle::get()?, Input::new()?, Screen::top()?);
    let mut executor = Executor::new()?;
    println!("A      jump\nB      cancel the load, or take it up again\nSTART  end\n");

    let mut loader = Loader::start(executor.spawner())?;
    let mut rival = executor.block_on(Rival::join());
    let (mut world, mut frames) = (World::new(), Frames::default());

    while !life.is_exiting() && !world.is_at_the_end(&loader) {
        let suspended = life.suspended();
        while let Some(event) = input.try_next() {
            match event {
                Event::Pressed(Button::A) => world.jump(),
                Event::Pressed(Button::B) => loader.toggle()?,
                Event::Pressed(Button::Start) => life.exit(),
                _ => {}
            }
        }
        loader.check()?;
        world.advance(&mut loader);
        rival.exchange(world.hare);
        game::drawing::draw(&mut top, &world, &loader, &rival, &frames);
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
