//! The `log` backend. A process can set its logger once, so these need the model.

use core::fmt;

use embedded_graphics::pixelcolor::Rgb565;
use heapless::format;
use leveret::test::{Model, with_life_cycle};
use leveret::time::Instant;
use leveret::{ErrorKind, Result, logger};
use log::LevelFilter;

use crate::support::{Counter, Printout, STACKS, compute_for, millis, on_other_core};
use crate::text::{GREY, assert_top_shows};

const OUTPUT_DEBUG_STRING: u8 = 0x3D;
const AMBER: Rgb565 = Rgb565::new(31, 52, 9);
const RED: Rgb565 = Rgb565::new(31, 27, 13);

leveret::tests!(
    fn records_reach_the_screen_in_order_when_there_is_time() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(|| -> Result<()> {
            logger::init(LevelFilter::Info)?;
            log::info!("one");
            log::debug!("too fine");
            log::error!("two\nthree");
            compute_for(millis(5));
            assert_eq!(model.kernel_calls_of(OUTPUT_DEBUG_STRING), 0);
            assert_top_shows(&[("INFO  one", GREY), ("ERROR two\nthree", RED)]);
            let second = logger::init(LevelFilter::Info).unwrap_err();
            assert_eq!(second.kind(), ErrorKind::InUse);
            Ok(())
        })
    }

    fn a_full_queue_loses_no_record_and_keeps_their_order() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(|| -> Result<()> {
            logger::init(LevelFilter::Info)?;
            (0..200).for_each(|number| log::info!("{number:.<40}"));
            log::error!("the one that matters");
            Ok(())
        })?;
        for number in 0..200 {
            let expected = format!(64; "INFO  {number:.<40}\n").unwrap();
            assert_eq!(model.take_printed(&mut [0; 47]), expected);
        }
        let last = "ERROR the one that matters\n";
        assert_eq!(model.take_printed(&mut [0; 64]), last);
        Ok(())
    }

    fn threads_that_flood_the_queue_lose_nothing() -> Result<()> {
        let model = Model::connect()?;
        logger::init(LevelFilter::Info)?;
        let flood = || (0..100).for_each(|number| log::info!("{:1$}!", "", 4 * number));
        let other = on_other_core(&STACKS[0], flood);
        flood();
        other.join();
        log::logger().flush();
        assert_eq!(model.times_printed(" !\n"), 200);
        assert_eq!(model.times_printed("\n"), 200);
        Ok(())
    }

    fn a_long_record_arrives_whole_and_in_its_turn() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(|| -> Result<()> {
            logger::init(LevelFilter::Info)?;
            log::info!("first");
            log::warn!("{:\r<600}éé", "");
            assert_top_shows(&[("INFO  first", GREY), ("WARN  éé", AMBER)]);
            Ok(())
        })?;
        let expected = format!(700; "INFO  first\nWARN  {:\r<600}éé\n", "").unwrap();
        assert_eq!(model.take_printed(&mut [0; 700]), expected);
        Ok(())
    }

    fn a_record_whose_display_floods_the_queue_loses_nothing() -> Result<()> {
        leveret::test::require_own_process()?;
        let printout = Printout::from_now();
        let chatty = fmt::from_fn(|f| {
            (0..400).for_each(|_| log::info!("inner"));
            f.write_str("outer")
        });
        logger::init(LevelFilter::Info)?;
        log::info!("{chatty}{:300}{chatty}", "");
        log::logger().flush();
        assert_eq!(printout.times_printed("INFO  inner\n"), 800);
        assert_eq!(printout.times_printed(" outer\n"), 1);
        Ok(())
    }

    #[should_panic(expected = "INFO  last words")]
    fn a_panic_prints_what_is_queued() -> Result<()> {
        leveret::test::require_own_process()?;
        logger::init(LevelFilter::Info)?;
        log::info!("last words");
        panic!("as asked");
    }

    fn a_record_after_the_shutdown_is_printed_at_once() -> Result<()> {
        leveret::test::require_own_process()?;
        let printout = Printout::from_now();
        logger::init(LevelFilter::Info)?;
        log::info!("before");
        leveret::shutdown()?;
        log::info!("after");
        assert_eq!(
            printout.take_printed(&mut [0; 64]),
            "INFO  before\nINFO  after\n"
        );
        Ok(())
    }

    fn a_shutdown_prints_what_is_queued() -> Result<()> {
        let model = Model::connect()?;
        logger::init(LevelFilter::Info)?;
        for round in 1..=2 {
            log::info!("last words");
            leveret::shutdown()?;
            assert_eq!(model.kernel_calls_of(OUTPUT_DEBUG_STRING), round);
        }
        Ok(())
    }

    fn a_flush_ends_while_another_thread_keeps_logging() -> Result<()> {
        static IS_DONE: Counter = Counter::new();
        leveret::test::require_own_process()?;
        with_life_cycle(|| -> Result<()> {
            logger::init(LevelFilter::Info)?;
            let deadline = Instant::now() + millis(300);
            (0..4).for_each(|_| log::info!("before"));
            let chatter = on_other_core(&STACKS[0], move || {
                while IS_DONE.get() == 0 && Instant::now() < deadline {
                    log::info!("{:\r<120}", "");
                }
            });
            log::logger().flush();
            assert!(Instant::now() < deadline, "the flush printed later records");
            IS_DONE.add();
            chatter.join();
            Ok(())
        })
    }
);
