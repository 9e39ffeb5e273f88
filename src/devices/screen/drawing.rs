//! A screen as `embedded-graphics` sees it.

use core::convert::Infallible;

use embedded_graphics_core::pixelcolor::Rgb565;
use embedded_graphics_core::prelude::*;
use embedded_graphics_core::primitives::Rectangle;

use super::Screen;
use super::pixels::fill;
use crate::horizon::services::gsp::HEIGHT;

impl OriginDimensions for Screen {
    fn size(&self) -> Size {
        Size::new(self.side.width() as u32, HEIGHT as u32)
    }
}

impl DrawTarget for Screen {
    type Color = Rgb565;
    type Error = Infallible;

    fn draw_iter<I>(&mut self, pixels: I) -> Result<(), Infallible>
    where
        I: IntoIterator<Item = Pixel<Rgb565>>,
    {
        let (columns, _) = self.framebuffer().as_chunks_mut::<HEIGHT>();
        for Pixel(Point { x, y }, colour) in pixels {
            // A negative coordinate becomes one that is far too large.
            let (x, y) = (x as usize, y as usize);
            if x < columns.len() && y < HEIGHT {
                columns[x][HEIGHT - 1 - y] = colour.into_storage();
            }
        }
        Ok(())
    }

    fn fill_solid(&mut self, area: &Rectangle, colour: Rgb565) -> Result<(), Infallible> {
        let across = visible(area.top_left.x, area.size.width, self.side.width());
        let down = visible(area.top_left.y, area.size.height, HEIGHT);
        let (columns, _) = self.framebuffer().as_chunks_mut::<HEIGHT>();
        for column in &mut columns[across] {
            let part = &mut column[HEIGHT - down.end..HEIGHT - down.start];
            fill(part, colour.into_storage());
        }
        Ok(())
    }

    fn clear(&mut self, colour: Rgb565) -> Result<(), Infallible> {
        fill(self.framebuffer(), colour.into_storage());
        Ok(())
    }
}

/// The part of a span that lies within `0..limit`. `Rectangle::intersection` can overflow.
fn visible(start: i32, length: u32, limit: usize) -> core::ops::Range<usize> {
    let clamp = |at: i32| at.clamp(0, limit as i32) as usize;
    clamp(start)..clamp(start.saturating_add_unsigned(length))
}
