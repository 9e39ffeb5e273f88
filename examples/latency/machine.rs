//! Which console this is.

use leveret::ipc::Client;
use leveret::{Result, commands};

commands! {
    struct GetSystemModel = 0x0005_0000 {} -> u8;
}

/// A session to the service that knows the console's settings.
pub fn settings() -> Result<Client> {
    // SAFETY: the one command that is sent names no memory.
    unsafe { Client::connect("cfg:u") }
}

pub fn name() -> &'static str {
    match settings().and_then(|service| service.blocking_call(GetSystemModel {})) {
        Ok(0) => "3DS",
        Ok(1) => "3DS XL",
        Ok(2) => "New 3DS",
        Ok(3) => "2DS",
        Ok(4) => "New 3DS XL",
        Ok(5) => "New 2DS XL",
        _ => "unknown",
    }
}
