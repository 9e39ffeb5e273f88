//! A `std` program on `ctru-rs`, whose frame loop gives the rest of each frame to Leveret's tasks.
//!
//! It shouts back whatever is sent to port 3027, and lists the SD card when A is pressed.

mod tasks;

use std::error::Error;

use ctru::prelude::*;
use leveret::Executor;
use leveret_ctru::ThreadMemory;
use leveret_ctru::events::{self, Gsp};

static THREADS: ThreadMemory<{ 48 * 1024 }> = ThreadMemory::new();

fn main() -> Result<(), Box<dyn Error>> {
    leveret_ctru::init(&THREADS)?;

    let apt = Apt::new()?;
    let mut hid = Hid::new()?;
    let gfx = Gfx::new()?;
    let _console = Console::new(gfx.top_screen.borrow_mut());
    let soc = Soc::new()?;

    // These two are dropped first, so Leveret stops before the services that it uses.
    let _sockets = leveret_ctru::share_sockets()?;
    let mut executor = Executor::new()?;

    tasks::start(executor.spawner())?;
    println!("listening at {}:{}", soc.host_address(), tasks::PORT);
    println!("A lists the card. START leaves.");

    let vblank = events::gsp(Gsp::TopVblank);
    while apt.main_loop() {
        hid.scan_input();
        if hid.keys_down().contains(KeyPad::START) {
            break;
        }
        if hid.keys_down().contains(KeyPad::A) {
            tasks::LIST_THE_CARD.notify_one();
        }
        // In place of `gfx.wait_for_vblank()`.
        executor.block_on(vblank.listen().wait());
    }
    Ok(())
}
