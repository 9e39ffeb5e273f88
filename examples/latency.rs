//! Measures Leveret's latencies, each beside the raw kernel operation where there is one, and the
//! costs and the doubtful facts that they rest on. It prints them, draws them, and saves them on the card.
#![no_std]
#![cfg_attr(not(test), no_main)]

mod latency {
    pub mod chart;
    pub mod csv;
    pub mod hand_offs;
    pub mod kernel_calls;
    pub mod probes;
    pub mod raw_kernel;
    pub mod raw_socket;
    pub mod report;
    pub mod samples;
    pub mod sleeps;
    pub mod socket_calls;
    pub mod sockets;
    pub mod tasks;
}
#[path = "latency/machine.rs"]
mod machine;

use latency::hand_offs::{self, other_core};
use latency::report::Report;
use latency::{chart, csv, kernel_calls, probes, sleeps, sockets, tasks};
use leveret::app::LifeCycle;
use leveret::horizon::Platform;
use leveret::input::{Button, Event, Input};
use leveret::screen::Screen;
use leveret::thread::Core;
use leveret::time::{Duration, timeout};
use leveret::{Result, Spawner, println};

async fn measure(report: &mut Report, spawner: Spawner) -> Result<()> {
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

    kernel_calls::measure(report)?;
    let loopback = sockets::measure(report).await;
    report.loopback(loopback);

    probes::kernel::settle(report);
    probes::card::settle(report).await;
    probes::network::settle(report).await;

    // Last, since it takes time away from the system's services.
    probes::kernel::settle_core_1(report);
    let core = other_core()?;
    report.row("thread to task, other core", hand_offs::notify(core).await?);
    report.raw("a semaphore", hand_offs::raw_semaphore(core).await?);
    Ok(())
}

/// A console always has a person with it. Anywhere else, one has ten seconds to show up.
async fn wait_for_start() -> Result<()> {
    let mut input = Input::new()?;
    let first = match Platform::current() {
        Platform::Console => Ok(input.next().await),
        _ => timeout(Duration::from_secs(10), input.next()).await,
    };
    if first.is_ok_and(|event| event != Event::Pressed(Button::Start)) {
        input.pressed(Button::Start).await;
    }
    Ok(())
}

async fn app(spawner: Spawner) -> Result<()> {
    let life = LifeCycle::get()?;
    // Either would spoil the figures.
    let undisturbed = (life.forbid_home(), life.forbid_sleep());
    let mut report = Report::begin();
    measure(&mut report, spawner).await?;
    drop(undisturbed);

    let saved = csv::save(&report).await;
    match saved {
        Ok(()) => println!("\nSaved as {}", csv::PATH),
        Err(error) => println!("\nNot saved as {}: {error}", csv::PATH),
    }

    let (mut top, mut bottom) = (Screen::top()?, Screen::bottom()?);
    chart::draw_latencies(&mut top, &report);
    chart::draw_costs(&mut bottom, &report, saved.is_ok());
    top.present();
    bottom.present();
    wait_for_start().await
}

leveret::main!(app);
