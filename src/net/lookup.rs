//! Asking the name server, on a worker.

use core::net::Ipv4Addr;

use heapless::Vec;

use super::service;
use crate::Result;
use crate::base::primitives::shared_static;
use crate::horizon::services::soc::{HostName, MOST_ADDRESSES};
use crate::wait::lock::Lock;
use crate::worker::{SERVICE_THREADS, SERVICES, Subject, Turn};

shared_static! {
    /// It is too long for a job's slot. Whoever has the name server's turn may use it.
    static NAME: Lock<HostName> = Lock::new(HostName::EMPTY);
}

pub(super) async fn look_up(host: &str) -> Result<Vec<Ipv4Addr, MOST_ADDRESSES>> {
    HostName::check(host)?;
    // Whether the console knows this name is unknown, and no name server should be asked.
    if host.eq_ignore_ascii_case("localhost") {
        return Ok(Vec::from_array([Ipv4Addr::LOCALHOST]));
    }
    // Thus look-ups never take more than one worker and one session.
    let (turn, vacancy) = Turn::take(Subject::NameServer, || false).await;
    NAME.lock().set(host)?;
    let (_, generation) = service::lock().start()?;
    let ask = move || {
        let _turn = turn;
        service::visit(generation, |session| session.look_up(&NAME.lock()))
    };
    // A look-up changes nothing, so its failure is of no concern once it has been dropped.
    let job = SERVICES.run_noted::<_, _, SERVICE_THREADS>(ask);
    let job = job.filling(vacancy).reported_by(|_| ());
    job.await?
}
