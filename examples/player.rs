//! A music player for MP3 and WAV files.
//!
//! It lists `sdmc:/music`, and starts the first file at once. A pauses, RIGHT and LEFT go to the
//! next file and the one before, and START ends the program. A file that cannot be played gets a
//! message, and is skipped. Given a file as its argument, it plays that one and ends.
//!
//! ```sh
//! cargo leveret run --features player-example --example player --wav heard.wav -- sdmc:/song.mp3
//! ```
#![no_std]
#![cfg_attr(not(test), no_main)]

mod player {
    pub mod deck;
    pub mod mp3;
    pub mod playlist;
    pub mod track;
    pub mod view;
    pub mod wav;
}

use leveret::audio::Audio;
use leveret::future::{Either, select};
use leveret::input::{Button, Event, Input};
use leveret::time::{Duration, timeout};
use leveret::{Result, env, println};
use player::deck::Deck;
use player::playlist::Playlist;
use player::track::{self, Buffers};
use player::view::View;

const REDRAW_AFTER: Duration = Duration::from_millis(250);

enum Order {
    Next,
    Previous,
    Quit,
}

/// Keeps the screens up to date, until the listener wants something other than this track.
async fn attend(input: &mut Input, view: &mut View, deck: &Deck) -> Order {
    loop {
        view.show_playing(deck).await;
        match timeout(REDRAW_AFTER, next_press(input)).await {
            Ok(Button::A) => deck.toggle_pause(),
            Ok(Button::Right | Button::Down | Button::R) => return Order::Next,
            Ok(Button::Left | Button::Up | Button::L) => return Order::Previous,
            Ok(Button::Start) => return Order::Quit,
            _ => {}
        }
    }
}

async fn next_press(input: &mut Input) -> Button {
    loop {
        if let Event::Pressed(button) = input.next().await {
            return button;
        }
    }
}

async fn app() -> Result<()> {
    let argument = env::args().nth(1);
    let playlist = match argument {
        Some(path) => Playlist::of_one(path)?,
        None => Playlist::of_music_folder().await?,
    };
    let (audio, buffers) = (Audio::open().await?, Buffers::take());
    let (mut input, mut view) = (Input::new()?, View::new(playlist)?);

    let (mut index, count) = (0, playlist.len());
    let mut direction = Order::Next;
    loop {
        let (deck, path) = (Deck::new(audio), playlist.path(index));
        println!("playing {path}");
        view.select(index);
        // Whichever ends first, the other is dropped. That is all it takes to stop a track.
        let playing = track::play(path, &deck, buffers);
        let order = match select(playing, attend(&mut input, &mut view, &deck)).await {
            Either::Second(order) => order,
            Either::First(outcome) if argument.is_some() => return outcome,
            Either::First(outcome) => {
                if let Err(error) = outcome {
                    println!("skipped {path}: {error}");
                    view.report(error);
                }
                match direction {
                    // Otherwise LEFT could never get past a damaged file.
                    Order::Previous if outcome.is_err() && index > 0 => Order::Previous,
                    _ if index + 1 < count => Order::Next,
                    _ => {
                        println!("the list has ended");
                        deck.finish();
                        attend(&mut input, &mut view, &deck).await
                    }
                }
            }
        };
        index = match order {
            Order::Next => (index + 1) % count,
            Order::Previous => (index + count - 1) % count,
            Order::Quit => return Ok(()),
        };
        direction = order;
    }
}

leveret::main!(app, stack = 65536);
