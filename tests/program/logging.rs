//! The `log` backend. A process can set its logger once, so these need the model.

use embedded_graphics::pixelcolor::Rgb565;
use leveret::test::{Model, with_life_cycle};
use leveret::time::Instant;
use leveret::{ErrorKind, Result, logger};
use log::LevelFilter;

use crate::support::{Counter, STACKS, compute_for, millis, on_other_core};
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

    fn a_full_queue_never_blocks_and_says_how_many_records_it_dropped() -> Result<()> {
        let model = Model::connect()?;
        with_life_cycle(|| -> Result<()> {
            logger::init(LevelFilter::Info)?;
            let wakes = model.wakes();
            // Each takes 128 of the 4096 bytes, and is one row: `\r` is not shown.
            (0..100).for_each(|_| log::info!("{:\r<120}", ""));
            assert_eq!(model.wakes(), wakes);
            log::logger().flush();
            log::warn!("again");
            log::logger().flush();

            let mut rows = heapless::String::<256>::new();
            (0..22).for_each(|_| rows.push_str("INFO\n").unwrap());
            let end = "68 log records lost: the queue of LEVERET_LOG_BYTES was full\nWARN  again";
            assert_top_shows(&[(rows.trim_end(), GREY), (end, AMBER)]);
            Ok(())
        })
    }

    fn a_long_record_is_cut_between_two_characters() -> Result<()> {
        Model::connect()?;
        with_life_cycle(|| -> Result<()> {
            logger::init(LevelFilter::Info)?;
            log::info!("{:\r<243}éé", "");
            assert_top_shows(&[("INFO  é...", GREY)]);
            Ok(())
        })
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
        Model::connect()?;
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
