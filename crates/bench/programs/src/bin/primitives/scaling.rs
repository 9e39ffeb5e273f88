//! Whether a wake costs more among many tasks.

use harness::{Side, measure};
use leveret::sync::Notify;
use leveret::task::Group;
use leveret::{Executor, task_pool};

const MOST: usize = 1000;
const WAKES: usize = 4 * MOST;

static TURNS: [Notify; MOST + 1] = [const { Notify::new() }; _];
static RING: Group = Group::new();

async fn relay(index: usize) {
    loop {
        TURNS[index].notified().await;
        TURNS[index + 1].notify_one();
    }
}

task_pool!(static RELAY: [relay; MOST]);

/// Passes a wake round a ring of tasks, of which the root is one.
pub fn run(executor: &mut Executor) {
    for (side, tasks) in [(Side::Baseline, 10), (Side::Leveret, MOST)] {
        let spawner = executor.spawner().in_group(&RING);
        for index in 1..tasks {
            RELAY.spawn(spawner, || relay(index)).unwrap();
        }
        executor.run_ready();
        measure("tasks_1000", side, || {
            executor.block_on(async {
                for _ in 0..WAKES / tasks {
                    TURNS[1].notify_one();
                    TURNS[tasks].notified().await;
                }
            });
            WAKES as u32
        });
        executor.block_on(RING.shutdown());
    }
}
