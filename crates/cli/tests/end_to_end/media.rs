//! The examples `player` and `game` on the ARM model: what they play, show and save.

use std::f64::consts::TAU;
use std::fs;

use image::Rgb;

use crate::program::Console;
use crate::ran::{Ran, run};

/// Sound at this rate comes out sample for sample.
const RATE: u32 = 32_728;

/// 0.3 s of 440 Hz on the left and 660 Hz on the right, each a sine of amplitude 8000 at 32 kHz.
/// It was made for these tests, with `lame -b 64 -m s --resample 32 --add-id3v2 --tt Tones`.
const TONES: &[u8] = include_bytes!("tones.mp3");

const ACCENT: Rgb<u8> = Rgb([0xFF, 0xBA, 0x39]);
const ALARM: Rgb<u8> = Rgb([0xFF, 0x6D, 0x6B]);

fn chunk(name: &[u8], body: &[u8]) -> Vec<u8> {
    let padding = &[0][..body.len() % 2];
    [name, &(body.len() as u32).to_le_bytes(), body, padding].concat()
}

/// A mono file, with a chunk of odd length before its samples and a tag after them.
fn wav(kind: u16, bits: u16, rate: u32, samples: &[u8]) -> Vec<u8> {
    let format = [
        u32::from(kind) | 1 << 16,
        rate,
        rate * u32::from(bits / 8),
        u32::from(bits / 8) | u32::from(bits) << 16,
    ];
    let parts = [
        b"WAVE".to_vec(),
        chunk(b"fmt ", format.map(u32::to_le_bytes).as_flattened()),
        chunk(b"LIST", b"odd"),
        chunk(b"data", samples),
        chunk(b"id3 ", b"not sound"),
    ];
    chunk(b"RIFF", &parts.concat())
}

fn bytes_of<const N: usize>(samples: &[i16], encode: fn(i16) -> [u8; N]) -> Vec<u8> {
    samples.iter().copied().flat_map(encode).collect()
}

/// It never is 0, so that silence can be told from it.
fn ramp(first: i16, length: usize) -> Vec<i16> {
    (first..first + 16)
        .map(|step| step << 8)
        .cycle()
        .take(length)
        .collect()
}

fn plain_wav(samples: &[i16]) -> Vec<u8> {
    wav(1, 16, RATE, &bytes_of(samples, i16::to_le_bytes))
}

fn with_music(files: &[(&str, &[u8])]) -> Console {
    let console = Console::new();
    fs::create_dir(console.path("music")).unwrap();
    for (name, contents) in files {
        fs::write(console.path("music").join(name), contents).unwrap();
    }
    console
}

fn record(console: &Console, words: &str) -> Ran {
    let mut command = console.example(&format!("run --example {words}"));
    run(command.env("LEVERET_WAV", console.path("heard.wav")))
}

fn recording(console: &Console) -> Vec<[i16; 2]> {
    let file = fs::read(console.path("heard.wav")).unwrap();
    let start = file.windows(4).position(|name| name == b"data").unwrap() + 8;
    let pairs = file[start..].as_chunks().0.iter();
    pairs
        .map(|&[a, b, c, d]| [[a, b], [c, d]].map(i16::from_le_bytes))
        .collect()
}

fn sounds_on_the_left(console: &Console) -> Vec<i16> {
    let left = recording(console).into_iter().map(|[left, _]| left);
    left.filter(|&sample| sample != 0).collect()
}

#[test]
fn the_player_plays_each_kind_of_wav_in_order_and_skips_what_it_cannot() {
    let ramps = [1, 20, 40, 60, 80].map(|first| ramp(first, 801));
    let eight = bytes_of(&ramps[1], |sample| [(sample >> 8) as u8 + 128]);
    let wide = bytes_of(&ramps[2], |sample| [0x55, 0, (sample >> 8) as u8]);
    let floats = bytes_of(&ramps[3], |sample| {
        (f32::from(sample) / 32768.0).to_le_bytes()
    });
    let whole = plain_wav(&ramps[4]);
    let console = with_music(&[
        ("._a.wav", b"attributes"),
        ("cover.jpg", b"a picture"),
        ("a first.WAV", &plain_wav(&ramps[0])),
        ("B.wav", &wav(1, 8, RATE, &eight)),
        ("c.mp3", &[0x5A; 3000]),
        ("d.wav", &wav(2, 4, RATE, &eight)),
        ("e.mp3", b""),
        ("f.wav", &wav(1, 8, 500, &eight)),
        ("g.mp3", b"OggS and so on"),
        ("Заяц.wav", &wav(1, 24, RATE, &wide)),
        ("うさぎ.wav", &wav(3, 32, RATE, &floats)),
        ("野.wav", &whole[..56 + 2 * 500]),
    ]);
    record(&console, "player --input '0.7s press START'")
        .succeeds()
        .prints("not an MP3 or WAV file: cover.jpg")
        .prints("c.mp3: the file is damaged, or is neither MP3 nor WAV")
        .prints("d.wav: the WAV file is compressed")
        .prints("e.mp3: the file is empty")
        .prints("f.wav: cannot play the sound: its rate must be")
        .prints("g.mp3: the file is in a format other than")
        .prints("野.wav: the WAV file is cut short\nthe list has ended")
        .omits("._a");
    assert_eq!(
        sounds_on_the_left(&console),
        ramps.concat()[..4 * 801 + 500]
    );
    assert!(console.count(ALARM) > 200, "the last message is not shown");
}

#[test]
fn the_player_pauses_and_skips_and_shows_its_progress_and_the_battery() {
    let (first, second) = (ramp(1, RATE as usize), ramp(20, RATE as usize));
    let console = with_music(&[
        ("1.wav", &plain_wav(&first)),
        ("2.wav", &plain_wav(&second)),
    ]);
    let input = "0s battery 8; 0.2s press A; 0.4s press A; 0.5s press RIGHT; 0.75s press A; 0.9s press START";
    record(&console, &format!("player --input '{input}'")).succeeds();

    let mut heard = sounds_on_the_left(&console);
    let later = heard.split_off(heard.partition_point(|&sample| sample < second[0]));
    assert!(first.starts_with(&heard) && second.starts_with(&later));
    let millis = |samples: &[i16]| samples.len() * 1000 / RATE as usize;
    assert!((200..300).contains(&millis(&heard)), "{}", millis(&heard));
    assert!((220..270).contains(&millis(&later)), "{}", millis(&later));

    let screens = console.screens();
    let width = |y, colour| {
        (0..400)
            .filter(|&x| *screens.get_pixel(x, y) == colour)
            .count()
    };
    assert!(width(128, ACCENT).abs_diff(376 * millis(&later) / 1000) <= 4);
    assert_eq!(width(10, ALARM), 27 * 2 / 5);
}

#[test]
fn the_player_plays_an_mp3_that_it_is_given_and_ends_with_it() {
    let cover = [&b"ID3\x03\0\0\0\x04\0\0"[..], &[0xFF; 4 << 14]].concat();
    let console = with_music(&[("My Tones.MP3", &[&cover, TONES].concat())]);
    record(&console, "player -- 'sdmc:/music/My Tones.MP3'").succeeds();

    let heard = recording(&console);
    let is_loud = |pair: &[i16; 2]| pair[1].abs() > 200;
    let heard =
        &heard[heard.iter().position(is_loud).unwrap()..=heard.iter().rposition(is_loud).unwrap()];
    assert!(
        heard.len().abs_diff(RATE as usize * 3 / 10) < 8,
        "{}",
        heard.len()
    );
    let amplitude = |side: usize, hertz: f64| {
        let angles = (0..).map(|index| TAU * hertz * f64::from(index) / f64::from(RATE));
        let pairs = heard.iter().map(|pair| f64::from(pair[side])).zip(angles);
        let along = |wave: fn(f64) -> f64| {
            pairs
                .clone()
                .map(|(sample, angle)| sample * wave(angle))
                .sum::<f64>()
        };
        2.0 * along(f64::sin).hypot(along(f64::cos)) / heard.len() as f64
    };
    for (side, own, other) in [(0, 440.0, 660.0), (1, 660.0, 440.0)] {
        assert!((7400.0..8200.0).contains(&amplitude(side, own)));
        assert!(amplitude(side, other) < 100.0);
    }
}

#[test]
fn the_player_fails_with_a_message_if_its_one_file_is_damaged() {
    let console = with_music(&[("cut.mp3", &TONES[..TONES.len() / 2])]);
    record(
        &console,
        "player --input '0.4s press START' -- music/cut.mp3",
    )
    .exits_with(1)
    .prints("the MP3 file is cut short");
}

#[test]
fn the_game_has_sprites_and_sounds_and_saves_a_typed_name_when_it_is_closed() {
    const SCORE: &str = "3ds/leveret-game/high-score.txt";
    let console = Console::new();
    fs::create_dir_all(console.path("3ds/leveret-game")).unwrap();
    fs::write(console.path(SCORE), b"\xFF\xFF").unwrap();
    let game = "game --input '0.15s press Y; 0.2s type うさぎ; 0.3s press A; 1.9s close'";
    record(&console, game)
        .succeeds()
        .prints("the high score starts afresh: its file is damaged")
        .prints("a new high score: 1 by うさぎ");
    assert_eq!(console.file(SCORE), "1 うさぎ\n");
    assert!(sounds_on_the_left(&console).len() > RATE as usize / 5);
    let fur = Rgb([0xC6, 0x9A, 0x63]);
    assert!(console.count(fur) > 100 && console.count(Rgb([0xFF, 0, 0xFF])) == 0);

    record(&console, "game --input '0.2s press START'")
        .succeeds()
        .omits("high score");
    assert_eq!(console.file(SCORE), "1 うさぎ\n");
}
