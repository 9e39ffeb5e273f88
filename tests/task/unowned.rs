//! An `Err` that nobody receives is printed.

use core::fmt;

use leveret::task::yield_now;
use leveret::test::Model;
use leveret::thread::{self, Builder, Priority, Stack};
use leveret::{Error, ErrorKind, Result, Spawner, task_pool};

use crate::support::*;

const FULL: Error = Error::new(ErrorKind::StorageFull, "the card is full");

#[derive(Debug)]
struct Both;

impl fmt::Display for Both {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("as it is displayed")
    }
}

#[derive(Debug)]
struct OnlyDebug(#[expect(dead_code, reason = "it is printed")] u8);

struct Unprintable(#[expect(dead_code, reason = "it is dropped")] Token);

static DROPS: Counter = Counter::new();

async fn save(outcome: Result<()>) -> Result<()> {
    outcome
}

async fn both(name: &str) -> Result<&str, Both> {
    name.strip_prefix("good ").ok_or(Both)
}

async fn only_debug() -> Result<[u8; 3], OnlyDebug> {
    Err(OnlyDebug(7))
}

async fn unprintable() -> Result<(), Unprintable> {
    Err(Unprintable(DROPS.token()))
}

task_pool! {
    static SAVE: [save; 1];
    static BOTH: [both; 1];
    static ONLY_DEBUG: [only_debug; 1];
    static UNPRINTABLE: [unprintable; 1];
    static ANY: [256 bytes; 4];
}

#[track_caller]
fn assert_printed(printout: &Printout, lines: &str) {
    assert_eq!(printout.take_printed(&mut [0; 512]), lines);
}

leveret::tests!(
    async fn a_task_is_reported_once_whenever_its_handle_goes(spawner: Spawner) -> Result<()> {
        const REPORT: &str = "error: a task of the pool `SAVE` failed: the card is full\n";
        let printout = Printout::from_now();
        SAVE.spawn(spawner, || save(Err(FULL)))?;
        yield_now().await;
        assert_printed(&printout, REPORT);

        let kept = SAVE.spawn(spawner, || save(Err(FULL)))?;
        yield_now().await;
        assert!(kept.is_finished());
        assert_printed(&printout, "");
        drop(kept);
        assert_printed(&printout, REPORT);

        let other = executor_on_other_core(&STACKS[0])?;
        SAVE.spawn_on(other.spawner(), || save(Err(FULL)))?;
        drop(SAVE.reserve().await);
        assert_printed(&printout, REPORT);
        Ok(())
    }

    async fn what_is_no_failure_or_has_an_owner_is_not_reported(spawner: Spawner) -> Result<()> {
        enum Lookalike {
            _Ok,
            Err,
        }
        let printout = Printout::from_now();
        assert_eq!(SAVE.spawn(spawner, || save(Err(FULL)))?.await?, Err(FULL));
        SAVE.spawn(spawner, || save(Err(FULL)))?.abort();
        BOTH.spawn(spawner, || both("good name"))?;
        ANY.spawn(spawner, || save(Ok(())))?;
        ANY.spawn(spawner, || async { Some(FULL) })?;
        ANY.spawn(spawner, || async { Lookalike::Err })?;
        ANY.spawn(spawner, || async { 1_isize })?;
        yield_now().await;
        assert_eq!((SAVE.available(), ANY.available()), (1, 4));
        assert_printed(&printout, "");
        Ok(())
    }

    async fn a_pool_of_a_function_prints_any_error_as_well_as_it_can(
        spawner: Spawner,
    ) -> Result<()> {
        let printout = Printout::from_now();
        BOTH.spawn(spawner, || both("bad name"))?;
        ONLY_DEBUG.spawn(spawner, only_debug)?;
        UNPRINTABLE.spawn(spawner, unprintable)?;
        yield_now().await;
        assert_printed(
            &printout,
            "error: a task of the pool `BOTH` failed: as it is displayed\n\
             error: a task of the pool `ONLY_DEBUG` failed: OnlyDebug(7)\n\
             error: a task of the pool `UNPRINTABLE` failed: it gave the `Err` of a \
             `core::result::Result<(), task::unowned::Unprintable>`\n",
        );
        assert_eq!(DROPS.take(), 1);
        Ok(())
    }

    async fn a_pool_of_bytes_reports_every_err(spawner: Spawner) -> Result<()> {
        let printout = Printout::from_now();
        ANY.spawn(spawner, || save(Err(FULL)))?;
        ANY.spawn(spawner, || async { Err::<usize, _>(FULL) })?;
        ANY.spawn(spawner, || async { Err::<(), _>("in words") })?;
        ANY.spawn(spawner, || both("bad name"))?;
        yield_now().await;
        assert_printed(
            &printout,
            "error: a task of the pool `ANY` failed: the card is full\n\
             error: a task of the pool `ANY` failed: the card is full\n\
             error: a task of the pool `ANY` failed: in words\n\
             error: a task of the pool `ANY` failed: it gave the `Err` of a \
             `core::result::Result<&str, task::unowned::Both>`\n",
        );
        Ok(())
    }

    fn a_thread_is_reported_once_whenever_its_handle_goes() -> Result<()> {
        const REPORT: &str = "error: the detached thread 'same core' failed: the card is full\n";
        let printout = Printout::from_now();
        let failing = |priority, stack| at_priority(priority, stack, || Err::<(), _>(FULL));
        drop(failing(Priority::LOW, &STACKS[0]));
        thread::sleep(millis(20));
        assert_printed(&printout, REPORT);

        let kept = failing(Priority::HIGH, &STACKS[1]);
        thread::sleep(millis(20));
        assert_printed(&printout, "");
        drop(kept);
        assert_printed(&printout, REPORT);

        assert_eq!(failing(Priority::HIGH, &STACKS[2]).join(), Err(FULL));
        assert_printed(&printout, "");
        Ok(())
    }

    fn a_report_does_not_overflow_a_small_stack() -> Result<()> {
        static SMALL: Stack<2048> = Stack::new();
        let model = Model::connect()?;
        let settings = Builder::new().name("small").priority(Priority::LOW);
        drop(settings.spawn(&SMALL, || Err::<(), _>(FULL))?);
        thread::sleep(millis(20));
        assert_eq!(
            model.times_printed("error: the detached thread 'small' failed"),
            1
        );
        Ok(())
    }
);
