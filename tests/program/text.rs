//! The text console behind `println!`, read back from the screens.

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_6X10;
use embedded_graphics::pixelcolor::{BinaryColor, Rgb888};
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};
use leveret::screen::Screen;
use leveret::test::Side::{Bottom, Top};
use leveret::test::{Model, Side, with_life_cycle};
use leveret::{Result, println, thread};

use crate::support::{STACKS, millis, on_other_core};

/// Checks each pixel that is drawn to it against what a screen shows, and counts them.
struct Comparison<'a> {
    model: &'a Model,
    side: Side,
    lit: u32,
}

impl OriginDimensions for Comparison<'_> {
    fn size(&self) -> Size {
        Size::new([400, 320][self.side as usize], 240)
    }
}

impl DrawTarget for Comparison<'_> {
    type Color = BinaryColor;
    type Error = Point;

    fn draw_iter<I: IntoIterator<Item = Pixel<BinaryColor>>>(&mut self, pixels: I) -> Result<(), Point> {
        for Pixel(at, _) in pixels {
            if self.model.pixel(self.side, at) == Rgb888::BLACK {
                return Err(at);
            }
            self.lit += 1;
        }
        Ok(())
    }
}

/// Checks that a screen shows these rows, as `embedded-graphics` would draw them, and nothing else.
#[track_caller]
pub fn assert_shows(side: Side, rows: &str) {
    // The console may have only just moved to this screen.
    thread::sleep(millis(20));
    let model = &Model::connect().unwrap();
    let mut screen = Comparison { model, side, lit: 0 };
    let style = MonoTextStyle::new(&FONT_6X10, BinaryColor::On);
    let text = Text::with_baseline(rows, Point::new(2, 0), style, Baseline::Top);
    assert_eq!(text.draw(&mut screen).err(), None, "a pixel is missing");
    let all = screen.size().width * 240;
    assert_eq!(all - model.count_pixels(side, Rgb888::BLACK), screen.lit);
}

fn with_screens(body: fn() -> Result<()>) -> Result<()> {
    Model::connect()?;
    with_life_cycle(body)
}

leveret::tests!(
    fn lines_appear_on_the_top_screen() -> Result<()> {
        with_screens(|| {
            println!("Hello, {}!\n\n12 µs, déjà vu ~ÿ", "world");
            assert_shows(Top, "Hello, world!\n\n12 µs, déjà vu ~ÿ");
            assert_shows(Bottom, "");
            Ok(())
        })
    }

    fn tabs_line_ends_and_characters_that_the_font_lacks() -> Result<()> {
        with_screens(|| {
            println!("a\tb\tc\r\nうさぎ 🐇 \x1B[1m\0\u{85}");
            assert_shows(Top, "a   b   c\n??? ? ?[1m??");
            Ok(())
        })
    }

    fn long_lines_wrap_at_a_space_where_there_is_one() -> Result<()> {
        with_screens(|| {
            println!("{:.<66}", "full");
            println!("{:.<68}", "over");
            println!("{:.<60} hopping", "word");
            let mut rows = heapless::String::<256>::new();
            let expected = format_args!(
                "{:.<66}\n{:.<66}\n..\n{:.<60}\nhopping",
                "full", "over", "word"
            );
            core::fmt::write(&mut rows, expected).unwrap();
            assert_shows(Top, &rows);
            Ok(())
        })
    }

    fn the_console_scrolls_and_forgets_only_what_has_scrolled_away() -> Result<()> {
        with_screens(|| {
            for _ in 0..9 {
                println!("{:256}", "");
            }
            (1..=30).for_each(|number| println!("{number}"));
            let mut rows = heapless::String::<128>::new();
            for number in 7..=30 {
                core::fmt::write(&mut rows, format_args!("{number}\n")).unwrap();
            }
            assert_shows(Top, &rows);
            Ok(())
        })
    }

    fn the_console_moves_to_a_screen_that_is_free() -> Result<()> {
        with_screens(|| {
            println!("{:55}x", "one");
            let top = Screen::top()?;
            assert_shows(Top, "");
            assert_shows(Bottom, "one\n x");

            let _bottom = Screen::bottom()?;
            println!("two");
            assert_shows(Bottom, "");

            drop(top);
            println!("three");
            let mut rows = heapless::String::<128>::new();
            core::fmt::write(&mut rows, format_args!("{:55}x\ntwo\nthree", "one")).unwrap();
            assert_shows(Top, &rows);
            Ok(())
        })
    }

    fn lines_of_threads_on_two_cores_stay_whole() -> Result<()> {
        with_screens(|| {
            let print = || (0..4).for_each(|_| println!("hop hop"));
            let other = on_other_core(&STACKS[0], print);
            print();
            other.join();
            let mut rows = heapless::String::<64>::new();
            (0..8).for_each(|_| rows.push_str("hop hop\n").unwrap());
            assert_shows(Top, &rows);
            Ok(())
        })
    }
);
