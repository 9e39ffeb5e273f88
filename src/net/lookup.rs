//! Asking the name server, on a worker.

use core::net::Ipv4Addr;

use heapless::Vec;

use super::service;
use crate::Result;
use crate::horizon::services::soc::{HostName, MOST_ADDRESSES};
use crate::primitives::shared_static;
use crate::sync::Mutex;
use crate::worker::SERVICES;

shared_static! {
    /// Its guard goes to the worker, so a dropped look-up keeps it until the call has ended. Thus
    /// look-ups never take more than one worker and one session.
    static NAME: Mutex<HostName> = Mutex::new(HostName::EMPTY);
}

pub(super) async fn look_up(host: &str) -> Result<Vec<Ipv4Addr, MOST_ADDRESSES>> {
    HostName::check(host)?;
    // Whether the console knows this name is unknown, and no name server should be asked.
    if host.eq_ignore_ascii_case("localhost") {
        return Ok(Vec::from_array([Ipv4Addr::LOCALHOST]));
    }
    let mut name = NAME.lock().await;
    name.set(host)?;
    let (_, era) = service::lock().start()?;
    let ask = move || service::visit(era, |session| session.look_up(&name));
    SERVICES.run(ask).await?
}
