//! Text in the system's font. The model's is 12 or 24 pixels wide and 30 high, with each pixel doubled.

use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use leveret::screen::{Screen, Sprite, SystemFont};
use leveret::test::{Fault, Model, with_life_cycle};
use leveret::{ErrorKind, Result};

const WHITE: Rgb565 = Rgb565::WHITE;

fn with_screen(test: fn(&mut Screen, SystemFont)) -> Result<()> {
    Model::connect()?;
    with_life_cycle(move || -> Result<()> {
        test(&mut Screen::top()?, SystemFont::get()?);
        Ok(())
    })
}

fn pixel(screen: &mut Screen, Point { x, y }: Point) -> u16 {
    screen.framebuffer()[(240 * x + 239 - y) as usize]
}

fn area(x: i32, y: i32, width: u32, height: u32) -> Rectangle {
    Rectangle::new(Point::new(x, y), Size::new(width, height))
}

fn failure(fault: Fault) -> Result<leveret::Error> {
    Model::connect()?.set_fault(fault, true);
    Ok(SystemFont::get().unwrap_err())
}

leveret::tests!(
    fn a_glyph_of_each_kind_of_map_has_its_shape() -> Result<()> {
        with_screen(|top, font| {
            top.draw_system_text(&font, "FГ上", Point::zero(), WHITE);
            let rows = [
                "........................",
                "................#.......",
                "................#.......",
                "#####.#####.....#.......",
                "#.....#...#.....#.......",
                "#.....#.........#####...",
                "#.....#.........#.......",
                "####..#.........#.......",
                "#.....#.........#.......",
                "#.....#.........#.......",
                "#.....#.........#.......",
                "#.....#.....###########.",
                "........................",
                "........................",
                "........................",
            ];
            for (y, row) in (0..).zip(rows) {
                for (x, mark) in (0..).zip(row.bytes()) {
                    let expected = if mark == b'#' { 0xFFFF } else { 0 };
                    assert_eq!(pixel(top, Point::new(x, y)), expected, "at {x}, {y}");
                }
            }
        })
    }

    fn text_is_measured_and_fitted_at_any_height() -> Result<()> {
        Model::connect()?;
        let font = SystemFont::get()?;
        assert_eq!(font.measure(""), Size::zero());
        assert_eq!(font.measure("ab\r\n野うさぎЯ\n"), Size::new(54, 30));
        assert_eq!(font.with_height(30).measure("aあ"), Size::new(36, 30));
        assert_eq!(font.with_height(11).measure("aあ"), Size::new(14, 11));
        assert_eq!(
            [0, 999].map(|pixels| font.with_height(pixels).height()),
            [1, 255]
        );
        let fitted = [0, 17, 18, 999].map(|width| font.fit("aあb\nc", width));
        assert_eq!(fitted, ["", "a", "aあ", "aあb"]);
        assert!("Aéłαжあア漢".chars().all(|character| font.has(character)));
        assert!(
            !"\0\u{180}\u{E123}🐇"
                .chars()
                .any(|character| font.has(character))
        );
        assert_eq!(font.measure("🐇"), font.measure("\u{FFFD}"));
        Ok(())
    }

    fn scaling_keeps_the_amount_of_ink_and_stays_within_the_measure() -> Result<()> {
        with_screen(|top, font| {
            let inks = [30, 10, 13, 21, 47].map(|height| {
                let (font, whole) = (font.with_height(height), area(0, 0, 64, 50));
                let Ok(()) = top.fill_solid(&whole, Rgb565::BLACK);
                top.draw_system_text(&font, "漢i", Point::zero(), Rgb565::GREEN);
                let measured = Rectangle::new(Point::zero(), font.measure("漢i"));
                let greens = whole.points().map(|point| match pixel(top, point) {
                    0 => 0,
                    colour => {
                        assert!(measured.contains(point) && colour & 0xF81F == 0);
                        u32::from(colour >> 5)
                    }
                });
                greens.sum::<u32>() * 900 / (height * height)
            });
            assert!(
                inks.iter().all(|ink| ink.abs_diff(inks[0]) < inks[0] / 20),
                "{inks:?}"
            );
        })
    }

    fn clipping_and_a_sprite_change_no_pixel_that_is_left() -> Result<()> {
        with_screen(|top, font| {
            let (font, text) = (font.with_height(19), "漢字W\nжあ");
            let (corner, clip) = (Point::new(-5, -4), area(103, 2, 17, 21));
            top.draw_system_text(&font, text, corner + Point::new(50, 100), WHITE);
            top.draw_system_text_clipped(&font, text, corner + Point::new(100, 0), WHITE, clip);
            top.draw_system_text(&font, text, corner, WHITE);
            let mut sprite = Sprite::<32, 32>::new();
            sprite.draw_system_text(&font, text, corner, WHITE);
            top.draw_sprite(&sprite, Point::new(200, 0));

            let mut inked = 0;
            for point in area(0, 0, 32, 32).points() {
                let whole = pixel(top, point + Point::new(50, 100));
                let [edge, clipped, copied] =
                    [0, 100, 200].map(|x| pixel(top, point + Point::new(x, 0)));
                let is_inside = clip.contains(point + Point::new(100, 0));
                assert_eq!(
                    [edge, copied, clipped],
                    [whole, whole, whole * u16::from(is_inside)]
                );
                inked += u32::from(clipped != 0);
            }
            assert!(inked > 50);
        })
    }

    fn text_may_lie_anywhere() -> Result<()> {
        with_screen(|top, font| {
            for (x, y) in [
                (i32::MIN, 0),
                (i32::MAX, 0),
                (0, i32::MIN),
                (0, i32::MAX),
                (400, 0),
                (0, 240),
            ] {
                top.draw_system_text(&font.with_height(255), "漢\n字", Point::new(x, y), WHITE);
            }
            assert!(top.framebuffer().iter().all(|&pixel| pixel == 0));
            top.draw_system_text(&font, "上上", Point::new(392, 232), WHITE);
            assert!(top.framebuffer().contains(&0xFFFF));
        })
    }

    fn a_missing_font_gives_the_systems_error() -> Result<()> {
        assert!(failure(Fault::FontIsMissing)?.code().is_some());
        Ok(())
    }

    fn a_damaged_font_is_refused() -> Result<()> {
        assert_eq!(
            failure(Fault::FontIsDamaged)?.kind(),
            ErrorKind::InvalidData
        );
        Ok(())
    }

    fn a_font_that_was_still_loading_can_be_had_later() -> Result<()> {
        assert_eq!(failure(Fault::FontIsLoading)?.kind(), ErrorKind::WouldBlock);
        Model::connect()?.set_fault(Fault::FontIsLoading, false);
        assert!(SystemFont::get()?.has('あ'));
        Ok(())
    }
);
