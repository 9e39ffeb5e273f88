//! A handle on another thread, against its task's end.

use super::probes::{Counter, Flag, Token, poll_once, wait};
use crate::explore::explore;
use crate::kernel::spawn;
use crate::task::{Aborted, JoinHandle};
use crate::{Executor, task_pool};

task_pool!(static TASKS: [256 bytes; 1]);

/// Has `other_thread` use the handle of a task that finishes in its first poll.
///
/// Whatever it does, the result is dropped once and the slot comes back.
fn race_the_end(other_thread: fn(JoinHandle<Token>)) {
    let (mut executor, drops) = (Executor::new().unwrap(), Counter::default());
    let token = drops.token();
    let task = TASKS.spawn(executor.spawner(), || async { token.used() });
    let task = task.unwrap();
    let thread = spawn(move || other_thread(task));
    executor.run_ready();
    thread.join().unwrap();
    executor.run_ready();
    assert_eq!((drops.get(), TASKS.available()), (1, 1));
}

#[test]
fn a_joiner_gets_the_result() {
    explore(3, || race_the_end(|task| assert!(wait(task).is_ok())));
}

#[test]
fn a_joiner_that_changes_its_waker_is_woken_through_the_latest() {
    explore(3, || {
        race_the_end(|mut task| {
            if poll_once(std::pin::Pin::new(&mut task)).is_pending() {
                assert!(wait(task).is_ok());
            }
        });
    });
}

#[test]
fn a_joiner_gives_up() {
    explore(3, || {
        race_the_end(|task| drop(poll_once(std::pin::pin!(task))))
    });
}

#[test]
fn a_handle_is_tried() {
    explore(5, || race_the_end(|task| drop(task.try_join())));
}

#[test]
fn a_handle_is_dropped() {
    explore(5, || race_the_end(drop));
}

#[test]
fn a_handle_aborts_and_is_dropped() {
    explore(4, || race_the_end(|task| task.abort()));
}

#[test]
fn a_handle_aborts_and_is_tried() {
    explore(4, || {
        race_the_end(|task| {
            task.abort();
            drop(task.try_join());
        });
    });
}

#[test]
fn an_abort_reaches_a_parked_executor() {
    explore(2, || {
        let (mut executor, drops) = (Executor::new().unwrap(), Counter::default());
        let (token, done) = (drops.token(), Flag::default());
        task_pool!(static WATCHER: [256 bytes; 1]);
        let task = TASKS.spawn(executor.spawner(), || token.hold()).unwrap();
        let watcher = WATCHER.spawn(executor.spawner(), || done.wait()).unwrap();
        executor.run_ready();
        let set_done = done.setter();
        let thread = spawn(move || {
            task.abort();
            assert_eq!((wait(task), drops.get()), (Err(Aborted), 1));
            set_done();
        });
        executor.finish(watcher);
        thread.join().unwrap();
    });
}
