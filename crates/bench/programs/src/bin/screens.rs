//! The rows for drawing, in the ways that the manual shows. Their baselines are budgets.
#![no_std]
#![cfg_attr(not(test), no_main)]

use core::hint::black_box;

use embedded_graphics_core::pixelcolor::Rgb565;
use embedded_graphics_core::pixelcolor::raw::RawU16;
use embedded_graphics_core::prelude::*;
use embedded_graphics_core::primitives::Rectangle;
use harness::{Side, measure};
use leveret::screen::{Screen, Sprite};
use leveret::{Result, println};

const REPEATS: u32 = 8;
const TILE: i32 = 32;
const SPRITES: i32 = 32;
/// As wide as the top screen.
const LINE: &str = "Sphinx of black quartz, judge my vow! The five boxing wizards jump";

/// Four tiles, and a figure that covers half of its square.
struct Art {
    tiles: Sprite<64, 64>,
    figure: Sprite<32, 32>,
}

impl Art {
    fn new() -> Self {
        let (mut tiles, mut figure) = (Sprite::new(), Sprite::new());
        let Ok(()) = tiles.clear(Rgb565::GREEN);
        let body = Rectangle::new(Point::new(5, 4), Size::new(22, 24));
        let Ok(()) = figure.fill_solid(&body, Rgb565::RED);
        let figure = figure.with_transparent(Rgb565::BLACK);
        Self { tiles, figure }
    }

    fn draw_frame(&self, top: &mut Screen) {
        let Ok(()) = top.clear(Rgb565::BLUE);
        for y in (0..240).step_by(TILE as usize) {
            for x in (0..400).step_by(TILE as usize) {
                let on_sheet = Point::new(x & TILE, y & TILE);
                let tile = Rectangle::new(on_sheet, Size::new_equal(TILE as u32));
                top.draw_sprite_part(&self.tiles, tile, black_box(Point::new(x, y)));
            }
        }
        for index in 0..SPRITES {
            top.draw_sprite(
                &self.figure,
                black_box(Point::new(11 * index, 53 * index % 208)),
            );
        }
        top.draw_text(black_box(LINE), Point::new(2, 3), Rgb565::WHITE, None);
        top.present();
    }
}

fn repeat(row: &str, mut operation: impl FnMut(u32)) {
    measure(row, Side::Leveret, || {
        (0..REPEATS).for_each(&mut operation);
        REPEATS
    });
}

fn run() -> Result<()> {
    // No line is like the one above it.
    let print = |number: u32| println!("{}", &LINE[number as usize % 24..][..40]);
    (0..96).for_each(print);
    repeat("println_scrolling", print);

    let (mut top, art) = (Screen::top()?, Art::new());
    repeat("frame", |_| black_box(&art).draw_frame(&mut top));
    let (middle, whole) = (Point::new(100, 100), top.bounding_box());
    repeat("clear", |_| _ = top.clear(black_box(Rgb565::BLUE)));
    repeat("sprite_opaque", |_| {
        let tile = Rectangle::new(Point::zero(), Size::new_equal(TILE as u32));
        top.draw_sprite_part(black_box(&art.tiles), tile, black_box(middle));
    });
    repeat("sprite_transparent", |_| {
        top.draw_sprite(black_box(&art.figure), black_box(middle));
    });
    repeat("screen_of_pixels", |_| {
        let colours = (0..).map(|raw: u32| RawU16::new(raw as u16).into());
        let Ok(()) = top.fill_contiguous(black_box(&whole), colours);
    });
    repeat("screen_of_text", |_| {
        for y in (0..240).step_by(10) {
            let (ink, paper) = black_box((Rgb565::WHITE, Some(Rgb565::BLUE)));
            top.draw_text(black_box(LINE), black_box(Point::new(2, y)), ink, paper);
        }
    });
    Ok(())
}

leveret::main!(run);
