//! What tasks, pools and executors say of themselves.

use core::fmt::Arguments;

use leveret::task::{Aborted, Group, yield_now};
use leveret::thread::Priority;
use leveret::{Error, ErrorKind, Executor, Result, task_pool};

use crate::support::*;

task_pool!(static LOADER: [64 bytes; 3]);

fn text(arguments: Arguments<'_>) -> heapless::String<64> {
    heapless::format!("{arguments}").unwrap()
}

leveret::tests!(
    fn a_pool_shows_its_name_and_size() -> Result<()> {
        let slot = LOADER.try_reserve()?;
        assert_eq!((LOADER.capacity(), LOADER.available()), (3, 2));
        assert_eq!(text(format_args!("{LOADER:?}")), "LOADER: [64 bytes; 3]");
        assert_eq!(text(format_args!("{slot:?}")), r#"Reservation("LOADER")"#);
        Ok(())
    }

    fn a_handle_and_a_group_show_whether_the_task_has_finished() -> Result<()> {
        static LEVEL: Group = Group::new();
        let mut executor = Executor::new()?;
        let task = LOADER.spawn(executor.spawner().in_group(&LEVEL), yield_now)?;
        let both = || text(format_args!("{task:?} {LEVEL:?}"));
        assert_eq!(both(), "JoinHandle { finished: false } Group { len: 1 }");
        assert!(!LEVEL.is_empty());
        executor.block_on(LEVEL.join_all());
        assert_eq!(both(), "JoinHandle { finished: true } Group { len: 0 }");
        assert!(LEVEL.is_empty());
        Ok(())
    }

    fn spawners_show_the_number_of_their_executor() -> Result<()> {
        let near = Executor::new()?;
        let far = executor_at(Priority::LOW, &STACKS[0])?;
        let spawner = near.spawner();
        assert_eq!(
            text(format_args!("{near:?} {spawner:?} {far:?}")),
            "Executor(0) Spawner(0) ExecutorThread(SendSpawner(1))"
        );
        Ok(())
    }

    fn an_abort_is_an_error_that_says_so() {
        assert_eq!(Error::from(Aborted).kind(), ErrorKind::Aborted);
        assert_eq!(text(format_args!("{Aborted}")), "the task was aborted");
    }
);
