//! Finds the part of a screen that has changed, by comparing a frame's shapes with those before.

use std::sync::Arc;

use egui::epaint::ClippedShape;
use egui::{Color32, Rect, Shape, TextureId, TexturesDelta};

/// Anti-aliasing and rounding reach this far beyond a shape's own bounds.
pub(crate) const FRINGE: f32 = 2.0;

#[derive(Default)]
pub(crate) struct Damage {
    shapes: Vec<ClippedShape>,
    /// The background and the scale.
    look: Option<(Color32, f32)>,
}

impl Damage {
    /// The area, in points, outside which this frame looks as the one before did, and that frame's
    /// shapes if its pixels are still of use.
    pub(crate) fn next_frame(
        &mut self,
        shapes: Vec<ClippedShape>,
        textures: &TexturesDelta,
        background: Color32,
        scale: f32,
    ) -> (Rect, Vec<ClippedShape>) {
        let capacity = shapes.len();
        let before = std::mem::replace(&mut self.shapes, Vec::with_capacity(capacity));
        shapes.into_iter().for_each(|shape| self.add(shape));
        let has_new_look = self.look.replace((background, scale)) != self.look;
        // A patch of the atlas only adds glyphs.
        let mut updates = textures.set.iter();
        let has_new_texture =
            updates.any(|(id, update)| *id != TextureId::default() || update.is_whole());
        match has_new_look || has_new_texture {
            true => (Rect::EVERYTHING, Vec::new()),
            false => (difference(&before, &self.shapes), before),
        }
    }

    /// Takes groups apart, so that each of their shapes is judged alone.
    fn add(&mut self, clipped: ClippedShape) {
        let clip_rect = clipped.clip_rect;
        match clipped.shape {
            Shape::Vec(group) => {
                for shape in group {
                    self.add(ClippedShape { clip_rect, shape });
                }
            }
            _ => self.shapes.push(clipped),
        }
    }

    pub(crate) fn shapes(&self) -> &[ClippedShape] {
        &self.shapes
    }

    pub(crate) fn shapes_in(&self, area: Rect) -> Vec<ClippedShape> {
        let is_visible = |shape: &&ClippedShape| bounds(shape).intersect(area).is_positive();
        self.shapes.iter().filter(is_visible).cloned().collect()
    }
}

fn difference(before: &[ClippedShape], after: &[ClippedShape]) -> Rect {
    // Without this, a shape that comes or goes would put all later ones out of step.
    let from_the_end = before.iter().rev().zip(after.iter().rev());
    let same_end = from_the_end.take_while(|(a, b)| is_same(a, b)).count();
    let [before, after] = [before, after].map(|shapes| &shapes[..shapes.len() - same_end]);

    let changed_pairs = before.iter().zip(after).filter(|(a, b)| !is_same(a, b));
    let paired = before.len().min(after.len());
    let changed = changed_pairs.flat_map(|(a, b)| [a, b]);
    let changed = changed.chain(&before[paired..]).chain(&after[paired..]);
    let areas = changed.map(bounds).filter(Rect::is_positive);
    areas.fold(Rect::NOTHING, Rect::union)
}

pub(crate) fn bounds(clipped: &ClippedShape) -> Rect {
    let own = clipped.shape.visual_bounding_rect().expand(FRINGE);
    own.intersect(clipped.clip_rect.expand(FRINGE))
}

pub(crate) fn is_same(a: &ClippedShape, b: &ClippedShape) -> bool {
    let is_same_shape = match (&a.shape, &b.shape) {
        // egui keeps a text's layout between frames, and comparing it glyph by glyph is slow.
        (Shape::Text(a), Shape::Text(b)) => {
            Arc::ptr_eq(&a.galley, &b.galley)
                && (a.pos, a.angle, a.underline) == (b.pos, b.angle, b.underline)
                && (a.fallback_color, a.override_text_color)
                    == (b.fallback_color, b.override_text_color)
                && a.opacity_factor == b.opacity_factor
        }
        (a, b) => a == b,
    };
    is_same_shape && a.clip_rect == b.clip_rect
}
