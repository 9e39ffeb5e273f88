//! Screens and sprites as `embedded-graphics` sees them.
//!
//! Both keep their pixels in columns from the left, each from the bottom.

use core::convert::Infallible;
use core::ops::Range;

use embedded_graphics_core::pixelcolor::Rgb565;
use embedded_graphics_core::prelude::*;
use embedded_graphics_core::primitives::Rectangle;

use super::pixels::fill;
use super::{Screen, Sprite};
use crate::horizon::services::gsp::HEIGHT;

impl OriginDimensions for Screen {
    fn size(&self) -> Size {
        Size::new(self.side.width() as u32, HEIGHT as u32)
    }
}

impl<const WIDTH: usize, const HEIGHT: usize> OriginDimensions for Sprite<WIDTH, HEIGHT> {
    fn size(&self) -> Size {
        Size::new(WIDTH as u32, HEIGHT as u32)
    }
}

/// The items of `DrawTarget`, for a type that has `columns`.
macro_rules! draw_into_columns {
    () => {
        type Color = Rgb565;
        type Error = Infallible;

        fn draw_iter<I>(&mut self, pixels: I) -> Result<(), Infallible>
        where
            I: IntoIterator<Item = Pixel<Rgb565>>,
        {
            let columns = self.columns();
            for Pixel(point, colour) in pixels {
                set_pixel(columns, point, colour.into_storage());
            }
            Ok(())
        }

        fn fill_contiguous<I>(&mut self, area: &Rectangle, colours: I) -> Result<(), Infallible>
        where
            I: IntoIterator<Item = Rgb565>,
        {
            fill_rows(self.columns(), area, colours.into_iter());
            Ok(())
        }

        fn fill_solid(&mut self, area: &Rectangle, colour: Rgb565) -> Result<(), Infallible> {
            fill_area(self.columns(), area, colour.into_storage());
            Ok(())
        }

        fn clear(&mut self, colour: Rgb565) -> Result<(), Infallible> {
            fill(self.columns().as_flattened_mut(), colour.into_storage());
            Ok(())
        }
    };
}

impl DrawTarget for Screen {
    draw_into_columns!();
}

impl<const WIDTH: usize, const HEIGHT: usize> DrawTarget for Sprite<WIDTH, HEIGHT> {
    draw_into_columns!();
}

#[inline]
pub(super) fn set_pixel<const H: usize>(columns: &mut [[u16; H]], point: Point, colour: u16) {
    // A negative coordinate becomes one that is far too large.
    let (x, y) = (point.x as usize, point.y as usize);
    if x < columns.len() && y < H {
        columns[x][H - 1 - y] = colour;
    }
}

fn fill_area<const H: usize>(columns: &mut [[u16; H]], area: &Rectangle, colour: u16) {
    /// A run that is shorter costs less when it is drawn across the columns.
    const SHORTEST_RUN: usize = 8;
    let across = visible(area.top_left.x, area.size.width, columns.len());
    let rows = from_the_bottom::<H>(visible(area.top_left.y, area.size.height, H));
    let columns = &mut columns[across];
    if rows.len() < SHORTEST_RUN {
        for row in rows {
            columns.iter_mut().for_each(|column| column[row] = colour);
        }
    } else {
        for column in columns {
            fill(&mut column[rows.clone()], colour);
        }
    }
}

fn fill_rows<const H: usize>(
    columns: &mut [[u16; H]],
    area: &Rectangle,
    mut colours: impl Iterator<Item = Rgb565>,
) {
    let across = visible(area.top_left.x, area.size.width, columns.len());
    let down = visible(area.top_left.y, area.size.height, H);
    if across.is_empty() || down.is_empty() {
        return;
    }
    let width = area.size.width as usize;
    for _ in 0..hidden_before(area.top_left.y) {
        colours.nth(width - 1);
    }
    let mut hidden = hidden_before(area.top_left.x);
    for row in from_the_bottom::<H>(down).rev() {
        if hidden > 0 {
            colours.nth(hidden - 1);
        }
        for column in &mut columns[across.clone()] {
            let Some(colour) = colours.next() else { return };
            column[row] = colour.into_storage();
        }
        hidden = width - across.len();
    }
}

/// The part of a span that lies within `0..limit`. `Rectangle::intersection` can overflow.
pub(super) fn visible(start: i32, length: u32, limit: usize) -> Range<usize> {
    let clamp = |at: i32| at.clamp(0, limit as i32) as usize;
    clamp(start)..clamp(start.saturating_add_unsigned(length))
}

/// How much of a span that begins at `start` lies before 0.
pub(super) fn hidden_before(start: i32) -> usize {
    start.min(0).unsigned_abs() as usize
}

/// The places of these rows in a column.
pub(super) fn from_the_bottom<const H: usize>(rows: Range<usize>) -> Range<usize> {
    H - rows.end..H - rows.start
}
