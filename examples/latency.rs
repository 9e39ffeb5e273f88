//! Measures Leveret's latencies, each beside the raw kernel operation where there is one.
#![no_std]
#![cfg_attr(not(test), no_main)]

mod latency {
    pub mod hand_offs;
    pub mod report;
    pub mod samples;
    pub mod sleeps;
    pub mod tasks;
}

use latency::hand_offs::{self, other_core};
use latency::report::Report;
use latency::{sleeps, tasks};
use leveret::thread::Core;
use leveret::{Result, Spawner};

async fn app(spawner: Spawner) -> Result<()> {
    let mut report = Report::begin();

    report.row("yield", tasks::yields().await);
    report.raw("a sleep of 0 ns", tasks::thread_yields());
    report.row("spawn", tasks::spawns(spawner).await?);
    report.raw("starting a thread", tasks::thread_starts()?);
    report.row("task to task", tasks::wakes(spawner).await?);

    let core = Core::Application;
    report.row("thread to task, same core", hand_offs::notify(core).await?);
    report.raw("a semaphore", hand_offs::raw_semaphore(core).await?);
    report.row("lock, thread to task", hand_offs::mutex().await?);
    report.row("kernel event to task", hand_offs::event().await?);
    report.raw("an event", hand_offs::raw_event().await?);
    report.row("worker round trip", hand_offs::worker().await?);
    report.raw("two semaphores", hand_offs::raw_round_trip()?);

    report.row("sleep lateness, idle", sleeps::idle().await);
    report.raw("a timed wait", sleeps::raw()?);
    report.row("sleep lateness, busy", sleeps::busy(spawner).await?);

    // Last, since on an Old 3DS it takes time away from the system's services.
    let core = other_core()?;
    report.row(
        "thread to task, across cores",
        hand_offs::notify(core).await?,
    );
    report.raw("a semaphore", hand_offs::raw_semaphore(core).await?);
    Ok(())
}

leveret::main!(app);
