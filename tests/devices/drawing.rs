//! Sprites, text and fills, beside the same drawn a pixel at a time.

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_6X10;
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::pixelcolor::raw::RawU16;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Baseline, Text};
use leveret::Result;
use leveret::screen::{Screen, Sprite};
use leveret::test::with_life_cycle;

const BACKGROUND: Rgb565 = Rgb565::BLUE;

/// Within the bottom screen, over each of its edges, and just beyond them.
const CORNERS: [(i32, i32); 12] = [
    (0, 0),
    (33, 101),
    (-3, 50),
    (50, -4),
    (-7, -13),
    (315, 7),
    (7, 230),
    (309, 235),
    (320, 0),
    (0, 240),
    (-400, 0),
    (0, -400),
];
const FAR_CORNERS: [(i32, i32); 4] = [
    (i32::MIN, 0),
    (0, i32::MIN),
    (i32::MAX, 0),
    (i32::MAX, i32::MAX),
];

/// A colour that no other pixel nearby has.
fn colour_at(point: Point) -> Rgb565 {
    RawU16::new((0x1000 + 64 * point.y + point.x) as u16).into()
}

fn numbered_sprite() -> Sprite<21, 17> {
    let mut sprite = Sprite::new();
    let points = sprite.bounding_box().points();
    let Ok(()) = sprite.draw_iter(points.map(|point| Pixel(point, colour_at(point))));
    sprite
}

/// A hash of what `draw` makes of an empty screen.
fn picture(screen: &mut Screen, draw: impl FnOnce(&mut Screen)) -> u32 {
    let Ok(()) = screen.clear(BACKGROUND);
    draw(screen);
    let mix = |hash: u32, &pixel: &u16| (hash ^ u32::from(pixel)).wrapping_mul(0x0100_0193);
    screen.framebuffer().iter().fold(0, mix)
}

fn picture_of(screen: &mut Screen, pixels: impl IntoIterator<Item = Pixel<Rgb565>>) -> u32 {
    picture(screen, |screen| _ = screen.draw_iter(pixels))
}

fn on_the_bottom_screen(body: fn(&mut Screen)) -> Result<()> {
    with_life_cycle(|| Screen::bottom().map(|mut screen| body(&mut screen)))
}

leveret::tests!(
    fn a_sprite_is_cut_off_at_each_edge_and_leaves_out_its_transparent_colour() -> Result<()> {
        on_the_bottom_screen(|screen| {
            let hole = Point::new(8, 14);
            let opaque = numbered_sprite();
            let holed = numbered_sprite().with_transparent(colour_at(hole));
            for corner in CORNERS.map(Point::from) {
                for (sprite, hole) in [(&opaque, None), (&holed, Some(hole))] {
                    let shown = sprite
                        .bounding_box()
                        .points()
                        .filter(|&at| Some(at) != hole);
                    let pixels = shown.map(|at| Pixel(corner + at, colour_at(at)));
                    assert_eq!(
                        picture(screen, |screen| screen.draw_sprite(sprite, corner)),
                        picture_of(screen, pixels),
                        "{corner:?} {hole:?}"
                    );
                }
            }
        })
    }

    fn a_part_is_cut_off_at_the_edges_of_its_sheet_too() -> Result<()> {
        on_the_bottom_screen(|screen| {
            let sheet = numbered_sprite();
            for (start, size) in [((4, 3), (9, 8)), ((-2, -5), (9, 8)), ((15, 9), (30, 30))] {
                let part = Rectangle::new(start.into(), size.into());
                for corner in [(33, 101), (-3, -6), (316, 236)].map(Point::from) {
                    let shown = part.intersection(&sheet.bounding_box()).points();
                    let pixels = shown.map(|at| Pixel(corner + at - part.top_left, colour_at(at)));
                    assert_eq!(
                        picture(screen, |screen| screen
                            .draw_sprite_part(&sheet, part, corner)),
                        picture_of(screen, pixels),
                        "{part:?} {corner:?}"
                    );
                }
            }
        })
    }

    fn a_sprite_s_bytes_are_rows_from_the_top() -> Result<()> {
        static FLAG: Sprite<3, 2> =
            Sprite::from_rgb565(&[0, 0x10, 1, 0x10, 2, 0x10, 64, 0x10, 65, 0x10, 66, 0x10]);
        on_the_bottom_screen(|screen| {
            let pixels = FLAG.bounding_box().points();
            assert_eq!(
                picture(screen, |screen| screen.draw_sprite(&FLAG, Point::zero())),
                picture_of(screen, pixels.map(|at| Pixel(at, colour_at(at))))
            );
        })
    }

    fn text_looks_as_embedded_graphics_draws_it() -> Result<()> {
        on_the_bottom_screen(|screen| {
            let text = "Hare µ\r\n\ngé 🐇|";
            for corner in CORNERS.map(Point::from) {
                for paper in [None, Some(Rgb565::RED)] {
                    let mut style = MonoTextStyle::new(&FONT_6X10, Rgb565::WHITE);
                    style.background_color = paper;
                    let theirs = Text::with_baseline(text, corner, style, Baseline::Top);
                    let ours = |screen: &mut Screen| {
                        screen.draw_text(text, corner, Rgb565::WHITE, paper);
                    };
                    assert_eq!(
                        picture(screen, ours),
                        picture(screen, |screen| _ = theirs.draw(screen)),
                        "{corner:?} {paper:?}"
                    );
                }
            }
        })
    }

    fn an_image_is_cut_off_at_each_edge_and_may_end_early() -> Result<()> {
        on_the_bottom_screen(|screen| {
            let image = Rectangle::new(Point::zero(), Size::new(21, 17));
            for corner in CORNERS.map(Point::from) {
                let points = || image.points().take(21 * 16 + 9);
                let (area, colours) = (image.translate(corner), points().map(colour_at));
                assert_eq!(
                    picture(screen, |screen| _ = screen.fill_contiguous(&area, colours)),
                    picture_of(screen, points().map(|at| Pixel(corner + at, colour_at(at)))),
                    "{corner:?}"
                );
            }
        })
    }

    fn a_fill_of_any_height_covers_its_area() -> Result<()> {
        on_the_bottom_screen(|screen| {
            for height in [1, 2, 7, 8, 9, 41] {
                let area = Rectangle::new(Point::new(-2, height as i32), Size::new(9, height));
                assert_eq!(
                    picture(screen, |screen| _ = screen.fill_solid(&area, Rgb565::RED)),
                    picture_of(screen, area.points().map(|at| Pixel(at, Rgb565::RED))),
                    "{area:?}"
                );
            }
        })
    }

    fn what_is_far_away_draws_nothing() -> Result<()> {
        on_the_bottom_screen(|screen| {
            let sprite = numbered_sprite();
            let drawn = picture(screen, |screen| {
                for far in FAR_CORNERS.map(Point::from) {
                    screen.draw_sprite(&sprite, far);
                    screen.draw_sprite_part(&sprite, Rectangle::new(far, Size::new(9, 9)), far);
                    screen.draw_text("far\naway", far, Rgb565::WHITE, Some(Rgb565::RED));
                    let area = Rectangle::new(far, Size::new(9, 9));
                    let Ok(()) = screen.fill_contiguous(&area, core::iter::repeat(Rgb565::RED));
                }
            });
            assert_eq!(drawn, picture_of(screen, []));
        })
    }
);
