//! The text console behind `println!`, read back from the screens.

use embedded_graphics::pixelcolor::{Rgb565, Rgb888};
use embedded_graphics::prelude::*;
use heapless::format;
use leveret::screen::Screen;
use leveret::test::Side::{Bottom, Top};
use leveret::test::{Model, with_life_cycle};
use leveret::{Result, println};

use crate::support::{STACKS, on_other_core};
use crate::text::*;

fn with_screens(body: fn() -> Result<()>) -> Result<()> {
    Model::connect()?;
    with_life_cycle(body)
}

leveret::tests!(
    fn lines_appear_on_the_top_screen() -> Result<()> {
        with_screens(|| {
            println!("Hello, {}!\n\n12 µs, déjà vu ~ÿ", "world");
            assert_top_shows(&[("Hello, world!\n\n12 µs, déjà vu ~ÿ", GREY)]);
            Ok(())
        })
    }

    fn tabs_line_ends_and_characters_that_the_font_lacks() -> Result<()> {
        with_screens(|| {
            println!("a\tb\tc\r\nうさぎ 🐇 \0\x07\u{85}\x7F!");
            assert_top_shows(&[("a   b   c\n??? ? !", GREY)]);
            Ok(())
        })
    }

    fn ansi_colours_are_shown_and_last_until_they_are_reset() -> Result<()> {
        with_screens(|| {
            println!("\x1B[31mred\nstill\n\x1B[1mbold\n\x1B[0;94mbright\n\x1B[2;32mfaint");
            println!("\x1B[38;5;208mcube\n\x1B[38;2;8;8;16mrgb\n\x1B[38:5:255mgrey\x1B[m\nusual");
            assert_top_shows(&[
                ("red\nstill", Rgb565::new(16, 0, 0)),
                ("bold", Rgb565::RED),
                ("bright", Rgb565::BLUE),
                ("faint", Rgb565::new(0, 16, 0)),
                ("cube", Rgb565::new(31, 33, 0)),
                ("rgb", Rgb565::new(1, 2, 2)),
                ("grey", Rgb565::new(29, 59, 29)),
                ("usual", GREY),
            ]);
            Ok(())
        })
    }

    fn backgrounds_and_lines_fill_their_cells() -> Result<()> {
        with_screens(|| {
            println!("\x1B[101m  \x1B[49m \x1B[92;7m \x1B[27;94;4m \x1B[9m \x1B[0m ");
            picture_on(Top);
            let model = Model::connect()?;
            let colours = [Rgb888::RED, Rgb888::GREEN, Rgb888::BLUE];
            assert_eq!(
                colours.map(|any| model.count_pixels(Top, any)),
                [120, 60, 18]
            );
            Ok(())
        })
    }

    fn other_sequences_clear_the_screen_or_take_no_room() -> Result<()> {
        with_screens(|| {
            println!("gone\n\x1B[2J\x1B[1;1Ha\x1B[K\x1B[?25lb\x1B]0;title\x07c\x1B(B\x1B7d");
            println!("e\x1B]unfinished\n{:\r<254}\x1B[91mf", "");
            assert_top_shows(&[("abcd\ne", GREY), ("f", Rgb565::RED)]);
            Ok(())
        })
    }

    fn a_line_longer_than_the_history_shows_its_end() -> Result<()> {
        with_screens(|| {
            println!("{:5000}{:.<66}", "", "");
            let model = Model::connect()?;
            picture_on(Top);
            let dots = model.count_pixels(Top, Rgb888::new(222, 223, 222));
            println!("\x1B[2J{:.<66}", "");
            assert_eq!(dots, model.count_pixels(Top, Rgb888::new(222, 223, 222)));
            assert!(dots > 0);
            Ok(())
        })
    }

    fn long_lines_wrap_at_a_space_where_there_is_one() -> Result<()> {
        with_screens(|| {
            println!("{:.<66}", "full");
            println!("{:.<68}", "over");
            println!("{:.<60} hopping", "word");
            let rows =
                format!(256; "{:.<66}\n{:.<66}\n..\n{:.<60}\nhopping", "full", "over", "word");
            let rows = rows.unwrap();
            assert_top_shows(&[(&rows, GREY)]);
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
            assert_top_shows(&[(&rows, GREY)]);
            Ok(())
        })
    }

    fn scrolling_by_one_row_or_several_leaves_nothing_behind() -> Result<()> {
        with_screens(|| {
            let mut rows = heapless::String::<2048>::new();
            for number in 0..40 {
                // Each row has its own length, and every fifth line fills three.
                let row = format!(66; "{number:|<width$}", width = 3 + number * 17 % 63).unwrap();
                let full = if number % 5 == 4 { 2 * 66 } else { 0 };
                println!("{:_<full$}{row}", "");
                let wrapped = format!(256; "{:_<66}\n{:_<66}\n", "", "").unwrap();
                if number >= 24 {
                    rows.push_str(if full > 0 { &wrapped } else { "" }).unwrap();
                    core::fmt::write(&mut rows, format_args!("{row}\n")).unwrap();
                }
            }
            assert_eq!(rows.lines().count(), 24);
            assert_top_shows(&[(&rows, GREY)]);
            Ok(())
        })
    }

    fn the_console_moves_to_a_screen_that_is_free() -> Result<()> {
        with_screens(|| {
            let blank = picture_on(Bottom);
            println!("{:55}x", "one");
            let top = Screen::top()?;
            let moved_down = picture_on(Bottom);

            let bottom = Screen::bottom()?;
            println!("two");
            assert_eq!(picture_on(Bottom), blank);

            drop(top);
            println!("three");
            let rows = format!(128; "{:55}x\ntwo\nthree", "one").unwrap();
            assert_top_shows(&[(&rows, GREY)]);
            drop(bottom);
            assert_eq!(moved_down, picture_of(Bottom, &[("one\n x", GREY)]));
            assert_ne!(moved_down, blank);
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
            assert_top_shows(&[(&rows, GREY)]);
            Ok(())
        })
    }
);
