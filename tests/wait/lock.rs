//! Who gets an internal lock that several threads want, and at what priority.

use leveret::sync::Watch;
use leveret::thread::{self, JoinHandle, Priority};
use leveret::time::Instant;

use crate::support::*;

/// Calls its function when it is cloned, which a watch does under its lock.
struct Under(fn());

impl Clone for Under {
    fn clone(&self) -> Self {
        self.0();
        Self(self.0)
    }
}

const GREEDY_TURNS: usize = 8;

/// A lock that is held for a while on each visit, and who has had it.
struct Contest {
    lock: Watch<Under>,
    turns: Log<Priority>,
}

impl Contest {
    const fn new(hold: fn()) -> Self {
        Self {
            lock: Watch::new(Under(hold)),
            turns: Log::new(),
        }
    }

    /// The best thread asks again as soon as it lets go, before the two that it woke can run.
    fn start(&'static self, stacks: &'static [TestStack; 3], handicap: u8) -> [JoinHandle<()>; 3] {
        let visit = |priority: Priority, stack, turns| {
            let handicapped = Priority::new(priority.level() + handicap);
            let thread = at_priority(handicapped, stack, move || {
                for _ in 0..turns {
                    self.lock.get();
                    self.turns.push(priority);
                }
            });
            thread::sleep(micros(200));
            thread
        };
        [
            visit(Priority::HIGHEST, &stacks[0], GREEDY_TURNS),
            visit(Priority::LOW, &stacks[1], 1),
            visit(Priority::HIGH, &stacks[2], 1),
        ]
    }
}

leveret::tests!(
    fn waiters_that_were_overtaken_are_handed_their_own_lock_best_first() {
        static CONTESTS: [Contest; 2] = [
            Contest::new(|| thread::sleep(millis(2))),
            Contest::new(|| thread::sleep(millis(9))),
        ];
        let (stacks, _) = STACKS.as_chunks();
        // The quick lock changes hands while better threads wait for the slow one.
        let threads = [
            CONTESTS[0].start(&stacks[0], 1),
            CONTESTS[1].start(&stacks[1], 0),
        ];
        threads.into_iter().flatten().for_each(JoinHandle::join);

        for contest in &CONTESTS {
            let mut turns = contest.turns.take();
            assert_eq!(turns.last(), Some(&Priority::HIGHEST), "{turns:?}");
            turns.retain(|&priority| priority != Priority::HIGHEST);
            assert_eq!(turns, [Priority::HIGH, Priority::LOW]);
        }
    }

    fn a_loan_of_priority_passes_to_whom_the_holder_waits_for() {
        static HOLDING: Counter = Counter::new();
        static INNER: Watch<Under> = Watch::new(Under(|| {
            HOLDING.add();
            compute_for(millis(3));
        }));
        let lowest = at_priority(Priority::LOWEST, &STACKS[0], || _ = INNER.get());
        HOLDING.block_until(1);
        let low = at_priority(Priority::LOW, &STACKS[1], || {
            critical_section::with(|_| _ = INNER.subscribe());
        });
        thread::sleep(micros(500));
        let high = at_priority(Priority::HIGH, &STACKS[2], || {
            let start = Instant::now();
            critical_section::with(|_| start.elapsed())
        });

        compute_for(millis(20));
        lowest.join();
        low.join();
        let wait = high.join();
        assert!((millis(1)..millis(10)).contains(&wait), "{wait:?}");
    }

    fn a_critical_section_lasts_until_the_outermost_ends() {
        static ORDER: Log<&str> = Log::new();
        let rival = critical_section::with(|_| {
            let rival = critical_section::with(|_| {
                critical_section::with(|_| ());
                at_priority(Priority::HIGH, &STACKS[0], || ORDER.push("rival"))
            });
            ORDER.push("outermost");
            rival
        });
        ORDER.push("after");
        rival.join();
        assert_eq!(ORDER.take(), ["outermost", "rival", "after"]);
    }
);
