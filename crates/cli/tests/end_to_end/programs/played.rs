//! Prints whatever the player does. Its screen also shows all else that could differ between runs.
#![no_std]
#![no_main]

use leveret::audio::{Audio, Clip, Format, OUTPUT_RATE};
use leveret::input::{Button, Event, Input};
use leveret::keyboard::Keyboard;
use leveret::screen::Screen;
use leveret::time::{Duration, Instant, sleep};
use leveret::{Result, fs, net, println, system};

const TICK: Clip = Clip::from_samples(Format::mono(OUTPUT_RATE), &[700; 100]);
const RED: u16 = 0xF800;

async fn count_runs() -> Result<u8> {
    let mut count = [0];
    if fs::exists("/runs").await? {
        fs::read("/runs", &mut count).await?;
    }
    fs::write("/runs", &[count[0] + 1]).await?;
    Ok(count[0])
}

async fn play() -> Result<()> {
    let (mut top, mut input, start) = (Screen::top()?, Input::new()?, Instant::now());
    println!("run {}, {:?}", count_runs().await?, system::random::<8>()?);
    println!("ready");
    loop {
        let event = input.next().await;
        println!("{event:?} at {:?}, {:?}", start.elapsed(), system::now());
        match event {
            Event::Pressed(Button::A) => {
                top.framebuffer().fill(RED);
                top.present();
                // Nothing waits for the vblank, and the window must still show the frame.
                sleep(Duration::from_secs(1)).await;
                println!("slept");
            }
            Event::Pressed(Button::B) => {
                let has_card = fs::exists("/runs").await.is_ok();
                println!("card {has_card}, Wi-Fi {}", net::local_ip().is_ok());
            }
            Event::Pressed(Button::X) => {
                Audio::open().await?.play(TICK.with_pan(-1.0))?.finished().await?;
                println!("played");
            }
            Event::Pressed(Button::Y) => {
                println!("typed {:?}", Keyboard::new().read::<12>().await?.as_deref());
            }
            Event::Pressed(Button::L) => {
                core::mem::forget(leveret::app::LifeCycle::get()?.forbid_home());
                println!("HOME is forbidden");
            }
            _ => {}
        }
    }
}

struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        println!("closed in order");
    }
}

async fn app() -> Result<()> {
    let _farewell = Farewell;
    play().await
}

leveret::main!(app);
