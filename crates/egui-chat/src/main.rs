//! A chat on port 3027, drawn by egui. Try `nc 127.0.0.1 3027`.
//!
//! Tasks serve the clients, and an ordinary blocking thread draws. That thread has a lower priority,
//! and the tasks never wait for it.
//!
//! With the argument `frames` it prints what each frame costs, and with `echoes` it times the echo.

mod clients;
mod probe;
mod screens;

use leveret::app::LifeCycle;
use leveret::future::{Either, select};
use leveret::thread::{Builder, Priority, Stack};
use leveret::{Result, Spawner, env, net, task_pool};

use crate::probe::time_echoes;

leveret::heap!(16 * 1024 * 1024);

static DRAWING_STACK: Stack<{ 128 * 1024 }> = Stack::new();

task_pool!(static PROBE: [time_echoes; 1]);

async fn app(spawner: Spawner) -> Result<()> {
    let _wifi = net::keep_wifi_up()?;
    let _awake = LifeCycle::get()?.forbid_sleep();
    if env::args().any(|argument| argument == "echoes") {
        PROBE.spawn(spawner, time_echoes)?;
    }
    let drawing = Builder::new().name("drawing").priority(Priority::LOW);
    let drawing = drawing.spawn(&DRAWING_STACK, screens::run)?;
    match select(drawing, clients::serve(spawner)).await {
        Either::First(drawn) => drawn?,
        Either::Second(served) => served,
    }
}

leveret_std::main!(app);
