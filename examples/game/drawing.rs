//! One frame's picture.

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::ascii::FONT_6X10;
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::Text;
use leveret::screen::Screen;

use super::frames::Frames;
use super::level::{Loader, Progress};
use super::rival::Rival;
use super::world::{HARE_X, Place, TILE, World};

const SKY: Rgb565 = Rgb565::new(18, 50, 30);
const CLOUD: Rgb565 = Rgb565::new(29, 61, 31);
const GRASS: Rgb565 = Rgb565::new(9, 42, 8);
const SOIL: Rgb565 = Rgb565::new(15, 20, 6);
const CARROT: Rgb565 = Rgb565::new(31, 32, 2);
const FUR: Rgb565 = Rgb565::new(24, 38, 12);
const SHADOW: Rgb565 = Rgb565::new(12, 34, 22);
const NIGHT: Rgb565 = Rgb565::new(3, 8, 8);

/// Left, bottom, width and height, with y upwards.
type Block = [i32; 4];

/// The body, the head, the ears and the feet.
const HARE: [Block; 6] = [
    [-10, 2, 16, 10],
    [2, 8, 10, 8],
    [2, 16, 3, 10],
    [6, 16, 3, 8],
    [-10, 0, 8, 2],
    [2, 0, 5, 2],
];

fn fill(screen: &mut Screen, [left, bottom, width, height]: Block, colour: Rgb565) {
    let corner = Point::new(left, 240 - bottom - height);
    let area = Rectangle::new(corner, Size::new(width as u32, height as u32));
    let Ok(()) = screen.fill_solid(&area, colour);
}

pub fn draw(screen: &mut Screen, world: &World, loader: &Loader, rival: &Rival, frames: &Frames) {
    let Ok(()) = screen.clear(SKY);
    for (start, bottom) in [(90, 185), (260, 160), (410, 195)] {
        let left = (start - world.hare.distance / 4).rem_euclid(470) - 70;
        fill(screen, [left, bottom, 64, 10], CLOUD);
        fill(screen, [left + 14, bottom + 10, 30, 7], CLOUD);
    }

    for (index, column) in (0..).zip(&world.columns) {
        let left = index * TILE - world.hare.distance % TILE;
        let ground = TILE * i32::from(column.ground);
        fill(screen, [left, 0, TILE, ground], SOIL);
        fill(screen, [left, ground - 5, TILE, 5], GRASS);
        if let Some(tile) = column.carrot {
            let bottom = TILE * i32::from(tile);
            fill(screen, [left + 7, bottom + 1, 2, 4], CARROT);
            fill(screen, [left + 5, bottom + 5, 6, 7], CARROT);
            fill(screen, [left + 6, bottom + 12, 4, 4], GRASS);
        }
    }

    if let Some(place) = rival.place {
        draw_hare(screen, world, place, SHADOW);
    }
    draw_hare(screen, world, world.hare, FUR);

    let load = match loader.progress {
        Progress::Loading(_) => "loading",
        Progress::Cancelled => "cancelled",
        Progress::Complete => "loaded",
    };
    let (carrots, taken, Frames { shown, missed, .. }) = (world.carrots, loader.taken, frames);
    let status = heapless::format!(80; "{carrots} carrots   {load}: {taken} columns   {shown} frames, {missed} missed");
    fill(screen, [0, 226, 400, 14], NIGHT);
    let style = MonoTextStyle::new(&FONT_6X10, Rgb565::WHITE);
    let Ok(_) = Text::new(&status.unwrap_or_default(), Point::new(6, 9), style).draw(screen);
}

fn draw_hare(screen: &mut Screen, world: &World, place: Place, fur: Rgb565) {
    let (x, y) = (HARE_X + place.distance - world.hare.distance, place.height);
    for [left, bottom, width, height] in HARE {
        fill(screen, [x + left, y + bottom, width, height], fur);
    }
    fill(screen, [x - 13, y + 7, 4, 4], CLOUD);
    fill(screen, [x + 8, y + 12, 2, 2], NIGHT);
}
