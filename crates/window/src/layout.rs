//! Where the picture lies in the window.

use leveret_sim::front_end::{BOTTOM_SCREEN_CORNER, HEIGHT, WIDTH};

/// In the window's pixels, from its top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub scale: i32,
    pub left: i32,
    pub top: i32,
    /// The room below the picture, from which OpenGL counts.
    pub bottom: i32,
}

impl Layout {
    /// The largest whole scale that fits, in the middle.
    pub fn fitting(width: i32, height: i32) -> Self {
        let scale = (width / WIDTH as i32).min(height / HEIGHT as i32).max(1);
        let spare_height = height - scale * HEIGHT as i32;
        Self {
            scale,
            left: (width - scale * WIDTH as i32) / 2,
            top: spare_height / 2,
            bottom: spare_height - spare_height / 2,
        }
    }

    /// A point of the window in the bottom screen's pixels. It may lie off that screen.
    pub fn on_bottom_screen(self, x: f32, y: f32) -> [i32; 2] {
        let [left, top] = BOTTOM_SCREEN_CORNER.map(|edge| edge as i32);
        [
            (x as i32 - self.left).div_euclid(self.scale) - left,
            (y as i32 - self.top).div_euclid(self.scale) - top,
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_is_whole_and_the_stylus_follows_it() {
        let layout = Layout::fitting(1300, 1001);
        assert_eq!(
            (layout.scale, layout.left, layout.top, layout.bottom),
            (2, 250, 20, 21)
        );
        assert_eq!(layout.on_bottom_screen(331.0, 501.0), [0, 0]);
        assert_eq!(layout.on_bottom_screen(329.0, 499.0), [-1, -1]);
        assert_eq!(Layout::fitting(0, 0).scale, 1);
    }
}
