//! A screen's picture in egui's colours and order, and its way into the framebuffers.

use std::ops::Range;

use egui::epaint::ClippedShape;
use egui::{ClippedPrimitive, Context, Pos2, Rect, TexturesDelta, pos2};
use egui_software_backend::{BufferMutRef, ColorFieldOrder, EguiSoftwareRender};

use crate::damage::Damage;
use crate::scroll::Scroll;

const HEIGHT: usize = 240;

pub(crate) struct Canvas {
    renderer: EguiSoftwareRender,
    damage: Damage,
    /// In rows from the top.
    pixels: Vec<[u8; 4]>,
    width: usize,
    /// For each framebuffer, its address and the area in which it differs from `pixels`.
    stale: Vec<(usize, Rect)>,
}

impl Canvas {
    pub(crate) fn new(pixel_count: usize) -> Self {
        Self {
            // Its cache would blend the whole screen anew in each frame.
            renderer: EguiSoftwareRender::new(ColorFieldOrder::Rgba).with_caching(false),
            damage: Damage::default(),
            pixels: vec![[0; 4]; pixel_count],
            width: pixel_count / HEIGHT,
            stale: Vec::new(),
        }
    }

    pub(crate) fn rect(&self) -> Rect {
        Rect::from_min_max(Pos2::ZERO, pos2(self.width as f32, HEIGHT as f32))
    }

    /// The pixels of the screen that `area` touches.
    fn whole_pixels(&self, area: Rect) -> Rect {
        let area = area.intersect(self.rect());
        match area.is_positive() {
            true => Rect::from_min_max(area.min.floor(), area.max.ceil()),
            false => Rect::ZERO,
        }
    }

    /// Draws what has changed since the frame before, and tells whether anything has.
    pub(crate) fn paint(
        &mut self,
        context: &Context,
        shapes: Vec<ClippedShape>,
        textures: &TexturesDelta,
        scale: f32,
    ) -> bool {
        let background = context.global_style().visuals.panel_fill;
        let (changed, before) = self.damage.next_frame(shapes, textures, background, scale);
        let area = self.whole_pixels(changed * scale);
        let mut parts = [area, Rect::ZERO];
        if area.is_positive()
            && scale == 1.0
            && let Some(scroll) = Scroll::find(&before, self.damage.shapes(), area)
        {
            self.move_rows(&scroll, area);
            parts = scroll.rest_of(area);
        }

        let mut meshes = Vec::new();
        for part in parts.into_iter().filter(Rect::is_positive) {
            let (columns, rows) = ranges_of(part);
            for row in rows {
                self.pixels[row * self.width..][columns.clone()].fill(background.to_array());
            }
            meshes.extend(self.meshes_in(part, context, scale));
        }
        // Even with no meshes, since it keeps the textures.
        let mut buffer = BufferMutRef::new(&mut self.pixels, self.width, HEIGHT);
        self.renderer.render(&mut buffer, &meshes, textures, scale);

        if area.is_positive() {
            for (_, stale) in &mut self.stale {
                *stale = stale.union(area);
            }
        }
        area.is_positive()
    }

    fn meshes_in(&self, part: Rect, context: &Context, scale: f32) -> Vec<ClippedPrimitive> {
        let mut meshes = context.tessellate(self.damage.shapes_in(part / scale), scale);
        // The renderer rounds outwards, so this keeps an inexact scale from adding a pixel.
        let clip = part.shrink(0.25) / scale;
        for mesh in &mut meshes {
            mesh.clip_rect = mesh.clip_rect.intersect(clip);
        }
        meshes.retain(|mesh| mesh.clip_rect.is_positive());
        meshes
    }

    fn move_rows(&mut self, scroll: &Scroll, area: Rect) {
        let (columns, _) = ranges_of(area);
        let move_row = |row: usize| {
            let source = row.strict_sub_signed(scroll.distance) * self.width;
            let source = source + columns.start..source + columns.end;
            self.pixels
                .copy_within(source, row * self.width + columns.start);
        };
        // No row may be overwritten before it has moved.
        match scroll.distance < 0 {
            true => scroll.rows.clone().for_each(move_row),
            false => scroll.rows.clone().rev().for_each(move_row),
        }
    }

    /// Brings one of the screen's framebuffers up to date.
    pub(crate) fn copy_to(&mut self, framebuffer: &mut [u16]) {
        let (columns, rows) = ranges_of(self.take_stale_area(framebuffer.as_ptr().addr()));
        let (framebuffer, _) = framebuffer.as_chunks_mut::<HEIGHT>();
        for y in rows {
            let row = &self.pixels[y * self.width..][columns.clone()];
            // Each of the framebuffer's columns runs from the bottom up.
            let from_bottom = HEIGHT - 1 - y;
            for (column, &pixel) in framebuffer[columns.clone()].iter_mut().zip(row) {
                column[from_bottom] = rgb565(pixel);
            }
        }
    }

    fn take_stale_area(&mut self, address: usize) -> Rect {
        if let Some((_, area)) = self.stale.iter_mut().find(|(known, _)| *known == address) {
            let area = std::mem::replace(area, Rect::NOTHING);
            return self.whole_pixels(area);
        }
        self.stale.push((address, Rect::NOTHING));
        self.rect()
    }
}

fn ranges_of(Rect { min, max }: Rect) -> (Range<usize>, Range<usize>) {
    (
        min.x as usize..max.x as usize,
        min.y as usize..max.y as usize,
    )
}

fn rgb565([red, green, blue, _]: [u8; 4]) -> u16 {
    u16::from(red >> 3) << 11 | u16::from(green >> 2) << 5 | u16::from(blue >> 3)
}

#[cfg(test)]
mod tests;
