//! Finds rows that have only moved up or down since the frame before, and so need no drawing.
//!
//! A point must be a pixel.

use std::ops::Range;
use std::sync::Arc;

use egui::epaint::ClippedShape;
use egui::{Rangef, Rect, Shape, vec2};

use crate::damage::{FRINGE, bounds, is_same};

pub(crate) struct Scroll {
    /// Where the rows are now.
    pub(crate) rows: Range<usize>,
    /// How far down they have moved.
    pub(crate) distance: isize,
}

impl Scroll {
    /// The longest run of such rows in `area`, which is in whole pixels.
    pub(crate) fn find(
        before: &[ClippedShape],
        after: &[ClippedShape],
        area: Rect,
    ) -> Option<Self> {
        let [before, after] = [before, after].map(|shapes| {
            Vec::from_iter(shapes.iter().filter(|shape| bounds(shape).intersects(area)))
        });
        let distance = distance_of_text(&before, &after)?;
        let mut changed = changed_rows(&before, &after, distance);
        changed.sort_by(|a, b| a.min.total_cmp(&b.min));

        // Each row must come from the area too.
        let mut top = area.top() + distance.max(0.0);
        let bottom = area.bottom() + distance.min(0.0);
        changed.push(Rangef::point(bottom));
        let gaps = changed.into_iter().map(|rows| {
            let gap = top.ceil() as usize..rows.min.min(bottom) as usize;
            top = top.max(rows.max);
            gap
        });
        let rows = gaps.max_by_key(Range::len)?;
        let distance = distance as isize;
        (!rows.is_empty()).then_some(Self { rows, distance })
    }

    /// The parts of `area` above and below the rows.
    pub(crate) fn rest_of(&self, area: Rect) -> [Rect; 2] {
        [
            area.with_max_y(self.rows.start as f32),
            area.with_min_y(self.rows.end as f32),
        ]
    }
}

/// The distance by which most texts have moved straight up or down.
fn distance_of_text(before: &[&ClippedShape], after: &[&ClippedShape]) -> Option<f32> {
    let pairs = after
        .iter()
        .flat_map(|new| before.iter().map(move |old| (old, new)));
    let moves = pairs.filter_map(|(old, new)| match (&old.shape, &new.shape) {
        (Shape::Text(old), Shape::Text(new)) if Arc::ptr_eq(&old.galley, &new.galley) => {
            Some(new.pos - old.pos)
        }
        _ => None,
    });
    let moves = moves.filter(|step| step.x == 0.0 && step.y != 0.0 && step.y.fract() == 0.0);
    let mut distances = Vec::from_iter(moves.map(|step| step.y));
    distances.sort_by(f32::total_cmp);
    let commonest = distances.chunk_by(f32::eq).max_by_key(|same| same.len())?;
    Some(commonest[0])
}

/// The rows in which `after` may differ from the picture of `before`, once that has been moved.
fn changed_rows(before: &[&ClippedShape], after: &[&ClippedShape], distance: f32) -> Vec<Rangef> {
    let step = vec2(0.0, distance);
    let moved = before.iter().map(|&shape| {
        let mut moved = shape.clone();
        match &mut moved.shape {
            // `translate` would copy its layout, by whose address a text is recognised.
            Shape::Text(text) => text.pos += step,
            other => other.translate(step),
        }
        moved
    });
    let moved = Vec::from_iter(moved);
    let rows_after_moving = |&shape: &&ClippedShape| bounds(shape).translate(step).y_range();

    let (mut changed, mut next) = (Vec::new(), 0);
    for &shape in after {
        // In order, since later shapes cover earlier ones.
        let mut candidates = next..before.len();
        let twin = candidates.find_map(|index| {
            let old = before[index];
            if is_same(&moved[index], shape) && is_whole(old) && is_whole(shape) {
                return Some((index, None));
            }
            let edges = is_same(old, shape).then(|| edges_of_box(shape, distance))??;
            Some((index, Some(edges)))
        });
        let Some((index, edges)) = twin else {
            changed.push(bounds(shape).y_range());
            continue;
        };
        changed.extend(before[next..index].iter().map(rows_after_moving));
        changed.extend(edges.into_iter().flatten());
        next = index + 1;
    }
    changed.extend(before[next..].iter().map(rows_after_moving));
    changed
}

/// Whether nothing is cut off its top or bottom.
fn is_whole(clipped: &ClippedShape) -> bool {
    let own = clipped.shape.visual_bounding_rect().expand(FRINGE);
    // Above the screen, a text's position is rounded the other way.
    let starts_above = matches!(&clipped.shape, Shape::Text(text) if text.pos.y < 0.0);
    let clip = clipped.clip_rect;
    !starts_above && clip.top() <= own.top() && own.bottom() <= clip.bottom()
}

/// A plain box, such as a panel's background, looks the same when moved, except near these edges.
fn edges_of_box(clipped: &ClippedShape, distance: f32) -> Option<[Rangef; 2]> {
    let Shape::Rect(shape) = &clipped.shape else {
        return None;
    };
    let corners = shape.corner_radius;
    let radius = corners.nw.max(corners.ne).max(corners.sw).max(corners.se);
    let margin = f32::from(radius) + shape.stroke.width + shape.blur_width + 2.0 * FRINGE;
    let swept = |edge: f32| {
        Rangef::new(edge, edge + distance)
            .as_positive()
            .expand(margin)
    };
    let area = bounds(clipped);
    (shape.brush.is_none() && shape.angle == 0.0).then(|| [area.top(), area.bottom()].map(swept))
}
