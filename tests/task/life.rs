//! Wake, abort, join and drop, each before, during and after a poll, from both sides.

use core::future::{pending, poll_fn};
use core::pin::Pin;
use core::task::{Poll, Waker};

use leveret::task::{Aborted, JoinHandle};
use leveret::thread::{self, Priority};
use leveret::{Executor, Result, Spawner, task_pool};

use crate::support::*;

task_pool!(static ONE: [128 bytes; 1]);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Wake,
    Abort,
    Join,
    DropHandle,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    BeforeFirstPoll,
    DuringFirstPoll,
    BetweenPolls,
    DuringLastPoll,
    AfterLastPoll,
}

static POLLS: Counter = Counter::new();
static FUTURE_DROPS: Log<Option<&str>> = Log::new();
static RESULT_DROPS: Counter = Counter::new();
static JOINER_WAKES: Counter = Counter::new();
static HANDLE: Shelf<Option<JoinHandle<Token>>> = Shelf::new();

/// Records the thread that drops it.
struct Witness;

impl Drop for Witness {
    fn drop(&mut self) {
        FUTURE_DROPS.push(thread::name());
    }
}

#[derive(Clone, Debug)]
struct Case {
    action: Action,
    moment: Moment,
    from_afar: bool,
    /// The slot's waker, which is the same for every task in it.
    waker: Waker,
}

impl Case {
    fn reach(&self, moment: Moment) {
        if moment != self.moment {
            return;
        }
        let case = self.clone();
        match self.from_afar {
            true => on_other_core(&STACKS[0], move || case.act()).join(),
            false => case.act(),
        }
    }

    fn act(&self) {
        let mut handle = HANDLE.take();
        match (self.action, &mut handle) {
            (Action::Wake, _) => self.waker.wake_by_ref(),
            (Action::Abort, Some(task)) => task.abort(),
            (Action::Join, Some(task)) => {
                if poll_with(&JOINER_WAKES.waker(), Pin::new(task)).is_ready() {
                    handle = None;
                }
            }
            _ => handle = None,
        }
        HANDLE.put(handle);
    }

    /// Yields once, then finishes.
    fn task(self) -> impl Future<Output = Token> {
        let witness = Witness;
        poll_fn(move |context| {
            let _owned = &witness;
            POLLS.add();
            if POLLS.get() == 1 {
                self.reach(Moment::DuringFirstPoll);
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            self.reach(Moment::DuringLastPoll);
            Poll::Ready(RESULT_DROPS.token())
        })
    }

    fn expected_polls(&self) -> u32 {
        match (self.action, self.moment) {
            (Action::Abort, Moment::BeforeFirstPoll) => 0,
            (Action::Abort, Moment::DuringFirstPoll | Moment::BetweenPolls) => 1,
            _ => 2,
        }
    }

    fn check(self, executor: &mut Executor) -> Result<()> {
        HANDLE.put(Some(ONE.spawn(executor.spawner(), || self.clone().task())?));
        self.reach(Moment::BeforeFirstPoll);
        executor.run_ready();
        self.reach(Moment::BetweenPolls);
        executor.run_ready();
        self.reach(Moment::AfterLastPoll);
        assert_eq!(executor.run_ready(), 0, "{self:?}");

        let finishes = self.expected_polls() == 2;
        if let Some(handle) = HANDLE.take() {
            assert_eq!((ONE.available(), RESULT_DROPS.get()), (0, 0), "{self:?}");
            assert_eq!(handle.try_join().unwrap().is_ok(), finishes, "{self:?}");
        }
        let joiner_waited = self.action == Action::Join && self.moment != Moment::AfterLastPoll;
        assert_eq!(POLLS.take(), self.expected_polls(), "{self:?}");
        assert_eq!(FUTURE_DROPS.take(), [Some("main")], "{self:?}");
        assert_eq!(RESULT_DROPS.take(), u32::from(finishes), "{self:?}");
        assert_eq!(JOINER_WAKES.take(), u32::from(joiner_waited), "{self:?}");
        assert_eq!(ONE.available(), 1, "{self:?}");
        Ok(())
    }
}

/// Spawns on `executor` again and again, and meddles with each task while it runs.
async fn race_against(executor: leveret::ExecutorThread, name: &str) -> Result<()> {
    static CAPTURE_DROPS: Counter = Counter::new();
    static RESULTS: Counter = Counter::new();
    const ROUNDS: u32 = 120;

    for round in 0..ROUNDS {
        let (witness, capture) = (Witness, CAPTURE_DROPS.token());
        let make = move || async move {
            let _owned = (witness, capture);
            yield_times(round % 4).await;
            RESULTS.add();
            RESULT_DROPS.token()
        };
        let task = ONE.reserve().await.spawn_on(executor.spawner(), make)?;
        (0..round * 7).for_each(|step| _ = core::hint::black_box(step));
        if round % 5 < 3 {
            task.abort();
        }
        match round % 3 {
            0 => drop(task),
            _ => assert!(task.await.is_ok() || round % 5 < 3),
        }
        drop(ONE.reserve().await);
        assert_eq!(FUTURE_DROPS.take(), [Some(name)]);
        assert_eq!(RESULT_DROPS.take(), RESULTS.take());
    }
    assert_eq!(CAPTURE_DROPS.take(), ROUNDS);
    Ok(())
}

leveret::tests!(
    fn each_action_at_each_moment_drops_everything_once() -> Result<()> {
        use {Action::*, Moment::*};
        let mut executor = Executor::new()?;
        let waker = executor.block_on(ONE.spawn(executor.spawner(), own_waker)?)?;
        for action in [Wake, Abort, Join, DropHandle] {
            for moment in [
                BeforeFirstPoll,
                DuringFirstPoll,
                BetweenPolls,
                DuringLastPoll,
                AfterLastPoll,
            ] {
                for from_afar in [false, true] {
                    let case = Case {
                        action,
                        moment,
                        from_afar,
                        waker: waker.clone(),
                    };
                    case.check(&mut executor)?;
                }
            }
        }
        Ok(())
    }

    async fn actions_that_race_with_another_core_drop_everything_once() -> Result<()> {
        race_against(executor_on_other_core(&STACKS[0])?, "other core").await
    }

    async fn actions_that_pre_empt_the_task_drop_everything_once() -> Result<()> {
        race_against(executor_at(Priority::LOW, &STACKS[0])?, "same core").await
    }

    async fn actions_that_the_task_pre_empts_drop_everything_once() -> Result<()> {
        race_against(executor_at(Priority::HIGH, &STACKS[0])?, "same core").await
    }

    async fn dropping_a_handle_lets_the_task_run_on(spawner: Spawner) -> Result<()> {
        static FINISHED: Counter = Counter::new();
        drop(ONE.spawn(spawner, || async {
            yield_times(3).await;
            FINISHED.add();
        })?);
        drop(ONE.reserve().await);
        assert_eq!(FINISHED.get(), 1);
        Ok(())
    }

    async fn a_spent_handle_cannot_reach_the_next_task(spawner: Spawner) -> Result<()> {
        let mut spent = ONE.spawn(spawner, || async {})?;
        (&mut spent).await?;
        let next = ONE.spawn(spawner, || yield_times(2))?;
        spent.abort();
        drop(spent);
        assert_eq!(next.await, Ok(()));
        Ok(())
    }

    async fn a_destructor_may_spawn_and_wake_its_own_task(spawner: Spawner) -> Result<()> {
        task_pool!(static HEIR: [64 bytes; 1]);
        static HEIRS: Counter = Counter::new();
        struct Will(Spawner, Waker);
        impl Drop for Will {
            fn drop(&mut self) {
                self.1.wake_by_ref();
                HEIR.spawn(self.0, || async { HEIRS.add() }).unwrap();
            }
        }

        let task = ONE.spawn(spawner, || async move {
            let _will = Will(spawner, own_waker().await);
            pending::<()>().await;
        })?;
        yield_times(1).await;
        task.abort();
        assert_eq!(task.await, Err(Aborted));
        assert_eq!((HEIRS.get(), ONE.available()), (1, 1));
        Ok(())
    }

    #[should_panic(expected = "the task's own words")]
    async fn a_panic_in_a_detached_task_fails_the_test(spawner: Spawner) -> Result<()> {
        ONE.spawn(spawner, || async { panic!("the task's own words") })?;
        yield_times(2).await;
        Ok(())
    }

    async fn a_handle_that_is_kept_gives_its_result_once(spawner: Spawner) -> Result<()> {
        task_pool!(static ANSWER: [8 bytes; 1]);
        let mut handle = ANSWER.spawn(spawner, || async { 42 })?;
        assert_eq!(handle.take_result(), None);
        leveret::task::yield_now().await;
        assert_eq!(
            [handle.take_result(), handle.take_result()],
            [Some(Ok(42)), None]
        );
        assert_eq!(ANSWER.available(), 1);
        Ok(())
    }
);
