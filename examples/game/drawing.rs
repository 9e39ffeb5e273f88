//! One frame's picture.

use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use leveret::Result;
use leveret::screen::{Screen, SystemFont};

use super::frames::Frames;
use super::level::{Loader, Progress};
use super::rival::Rival;
use super::score::HighScore;
use super::sprites::{self, Sheet};
use super::world::{HARE_X, Place, TILE, World};

const SKY: Rgb565 = Rgb565::new(18, 50, 30);
const CLOUD: Rgb565 = Rgb565::new(29, 61, 31);
const NIGHT: Rgb565 = Rgb565::new(3, 8, 8);

/// Left, bottom, width and height, with y upwards.
type Block = [i32; 4];

pub struct Painter {
    pub screen: Screen,
    sheet: &'static Sheet,
}

impl Painter {
    pub fn new() -> Result<Self> {
        Ok(Self {
            screen: Screen::top()?,
            sheet: sprites::load()?,
        })
    }

    fn fill(&mut self, [left, bottom, width, height]: Block, colour: Rgb565) {
        let corner = Point::new(left, 240 - bottom - height);
        let area = Rectangle::new(corner, Size::new(width as u32, height as u32));
        let Ok(()) = self.screen.fill_solid(&area, colour);
    }

    fn put(&mut self, part: Rectangle, left: i32, bottom: i32) {
        let corner = Point::new(left, 240 - bottom - part.size.height as i32);
        self.screen.draw_sprite_part(self.sheet, part, corner);
    }

    pub fn draw_world(&mut self, world: &World, rival: &Rival) {
        let Ok(()) = self.screen.clear(SKY);
        for (start, bottom) in [(90, 185), (260, 160), (410, 195)] {
            let left = (start - world.hare.distance / 4).rem_euclid(470) - 70;
            self.fill([left, bottom, 64, 10], CLOUD);
            self.fill([left + 14, bottom + 10, 30, 7], CLOUD);
        }

        for (index, column) in (0..).zip(&world.columns) {
            let left = index * TILE - world.hare.distance % TILE;
            for tile in 0..column.ground {
                let is_top = tile + 1 == column.ground;
                let part = if is_top {
                    sprites::GRASS
                } else {
                    sprites::SOIL
                };
                self.put(part, left, TILE * i32::from(tile));
            }
            if let Some(tile) = column.carrot {
                self.put(sprites::CARROT, left, TILE * i32::from(tile));
            }
        }

        if let Some(place) = rival.place {
            self.draw_hare(sprites::RIVAL, world, place);
        }
        let is_leaping = !world.is_on_the_ground() || world.hare.distance / TILE % 2 == 1;
        let pose = if is_leaping {
            sprites::LEAPING_HARE
        } else {
            sprites::HARE
        };
        self.draw_hare(pose, world, world.hare);
    }

    fn draw_hare(&mut self, pose: Rectangle, world: &World, place: Place) {
        let middle = HARE_X + place.distance - world.hare.distance;
        self.put(pose, middle - TILE, place.height);
    }

    pub fn draw_status(&mut self, world: &World, loader: &Loader, frames: &Frames) {
        let load = match loader.progress {
            Progress::Loading(_) => "loading",
            Progress::Cancelled => "cancelled",
            Progress::Complete => "loaded",
        };
        let (carrots, taken, Frames { shown, missed, .. }) = (world.carrots, loader.taken, frames);
        let status = heapless::format!(80; "{carrots} carrots   {load}: {taken} columns   {shown} frames, {missed} missed");
        self.fill([0, 226, 400, 14], NIGHT);
        let status = status.unwrap_or_default();
        self.screen
            .draw_text(&status, Point::new(6, 2), Rgb565::WHITE, None);
    }

    /// A typed name may be in any script. The system's font has them, and is the slower of the two.
    pub fn draw_high_score(&mut self, best: &HighScore) {
        let text = heapless::format!(64; "Best: {} by {}", best.carrots, best.holder());
        let (text, corner) = (text.unwrap_or_default(), Point::new(6, 16));
        match (!text.is_ascii()).then(SystemFont::get) {
            Some(Ok(font)) => self.screen.draw_system_text(&font, &text, corner, NIGHT),
            _ => self.screen.draw_text(&text, corner, NIGHT, None),
        }
    }
}
