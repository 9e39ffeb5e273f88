//! `println!` with long lines, several threads, and a `Display` that does more than format.

use core::fmt;

use heapless::format;
use leveret::test::{Model, with_life_cycle};
use leveret::{Result, println, thread};

use crate::support::{Printout, STACKS, millis, on_other_core};
use crate::text::{GREY, assert_top_shows};

leveret::tests!(
    fn a_test_reads_what_was_printed() -> Result<()> {
        let model = Model::connect()?;
        model.take_printed(&mut [0; 256]);
        println!("thé\nthe end");
        assert_eq!(model.times_printed("th"), 2);
        assert_eq!(model.take_printed(&mut [0; 3]), "th");
        assert_eq!(model.times_printed("th"), 1);
        assert_eq!(model.take_printed(&mut [0; 64]), "é\nthe end\n");
        Ok(())
    }

    fn a_line_of_any_length_is_one_line() -> Result<()> {
        let printout = Printout::from_now();
        for length in [127, 128, 129, 256, 3000] {
            println!("{:é<length$}\n.{:é<length$}", "", "");
            let line = || core::iter::repeat_n('é', length).chain(['\n']);
            let expected = line().chain(['.']).chain(line());
            assert!(printout.take_printed(&mut [0; 16000]).chars().eq(expected));
        }
        Ok(())
    }

    fn a_line_that_comes_during_a_long_one_waits_for_its_end() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(|| {
            let other = on_other_core(&STACKS[0], || {
                thread::sleep(millis(10));
                println!("short");
            });
            let pause = fmt::from_fn(|_| {
                thread::sleep(millis(30));
                Ok(())
            });
            // The console does not show `\r`.
            println!("long{:\r<300}{pause} line", "");
            other.join();
            assert_top_shows(&[("long line\nshort", GREY)]);
        })?;
        let long = format!(400; "long{:\r<300} line\n", "").unwrap();
        assert_eq!(model.times_printed(&long), 1);
        Ok(())
    }

    fn a_display_may_print_and_may_wait_for_a_thread_that_prints() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(|| {
            let prints = fmt::from_fn(|_| {
                println!("inner");
                Ok(())
            });
            let waits = fmt::from_fn(|_| {
                on_other_core(&STACKS[0], || println!("other")).join();
                Ok(())
            });
            println!("a{0:\r<300}{prints}b{0:\r<300}{waits}c", "");
            assert_top_shows(&[("a\ninner\nb\nother\nc", GREY)]);
        })?;
        let expected = format!(700; "inner\nother\na{0:\r<300}b{0:\r<300}c\n", "").unwrap();
        assert_eq!(model.take_printed(&mut [0; 700]), expected);
        Ok(())
    }

    #[should_panic(expected = "from a display")]
    fn a_display_may_panic_within_a_long_line() -> Result<()> {
        leveret::test::require_own_process()?;
        let panics = fmt::from_fn(|_| panic!("from a display"));
        with_life_cycle(move || println!("{:300}{panics}", ""))
    }
);
