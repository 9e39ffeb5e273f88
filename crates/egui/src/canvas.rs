//! A screen's picture in egui's colours and order, and its way into the framebuffers.

use std::ops::Range;

use egui::{ClippedPrimitive, Color32, Pos2, Rect, TexturesDelta, pos2};
use egui_software_backend::{BufferMutRef, ColorFieldOrder, EguiSoftwareRender};

const HEIGHT: usize = 240;

pub(crate) struct Canvas {
    renderer: EguiSoftwareRender,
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
            pixels: vec![[0; 4]; pixel_count],
            width: pixel_count / HEIGHT,
            stale: Vec::new(),
        }
    }

    pub(crate) fn rect(&self) -> Rect {
        Rect::from_min_max(Pos2::ZERO, pos2(self.width as f32, HEIGHT as f32))
    }

    /// The pixels of the screen that `area` touches.
    pub(crate) fn whole_pixels(&self, area: Rect) -> Rect {
        let area = area.intersect(self.rect());
        match area.is_positive() {
            true => Rect::from_min_max(area.min.floor(), area.max.ceil()),
            false => Rect::ZERO,
        }
    }

    /// Draws `area` anew, which is in whole pixels. The textures are updated even if it is empty.
    pub(crate) fn paint(
        &mut self,
        area: Rect,
        background: Color32,
        mut meshes: Vec<ClippedPrimitive>,
        textures: &TexturesDelta,
        scale: f32,
    ) {
        let (columns, rows) = ranges_of(area);
        for row in rows {
            self.pixels[row * self.width..][columns.clone()].fill(background.to_array());
        }
        // The renderer rounds outwards, so this keeps an inexact scale from adding a pixel.
        let clip = area.shrink(0.25) / scale;
        for mesh in &mut meshes {
            mesh.clip_rect = mesh.clip_rect.intersect(clip);
        }
        meshes.retain(|mesh| mesh.clip_rect.is_positive());
        let mut buffer = BufferMutRef::new(&mut self.pixels, self.width, HEIGHT);
        self.renderer.render(&mut buffer, &meshes, textures, scale);

        if area.is_positive() {
            for (_, stale) in &mut self.stale {
                *stale = stale.union(area);
            }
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
