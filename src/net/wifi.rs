//! The link: its address, waiting for it, and keeping it up.

use core::net::Ipv4Addr;
use core::time::Duration;

use super::service;
use crate::base::primitives::shared_static;
use crate::horizon::services::ndm::Claim;
use crate::time::sleep;
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// The console's address on its network. Under Azahar it is 127.0.0.1.
///
/// # Errors
///
/// [`NetworkDown`](ErrorKind::NetworkDown) while it has none.
pub fn local_ip() -> Result<Ipv4Addr> {
    let address = service::lock().start()?.0.own_address()?;
    if address.is_unspecified() {
        let message = "the console has no address: Wi-Fi is off, not yet up, or was lost";
        return Err(Error::new(ErrorKind::NetworkDown, message));
    }
    Ok(address)
}

/// Waits until the console has an address, and gives it. It looks four times a second.
///
/// Wi-Fi takes some seconds to come up after the console has started or slept, and until then no
/// socket can be opened.
///
/// # Errors
///
/// If the socket service cannot start.
///
/// # Cancellation
///
/// Dropping the future loses nothing.
pub async fn wait_for_wifi() -> Result<Ipv4Addr> {
    loop {
        match local_ip() {
            Err(error) if error.kind() == ErrorKind::NetworkDown => sleep(LOOK_EVERY).await,
            outcome => return outcome,
        }
    }
}

shared_static! {
    static HOLD: Lock<Hold> = Lock::new(Hold { claim: None, guards: 0 });
}

struct Hold {
    claim: Option<Claim>,
    guards: u64,
}

/// Keeps Wi-Fi with its access point. See [`keep_wifi_up`].
#[derive(Debug)]
#[must_use = "Wi-Fi is kept up only until this is dropped"]
pub struct WifiGuard(());

/// Stops the system from taking Wi-Fi away for StreetPass and the like, as a server needs, until
/// every guard is dropped or [`shutdown`](crate::shutdown) is called.
///
/// It does not stop the console from sleeping when its lid is shut.
///
/// # Errors
///
/// If `ndm:u` refuses, as it may when other code has claimed Wi-Fi.
pub fn keep_wifi_up() -> Result<WifiGuard> {
    let mut hold = HOLD.lock();
    if hold.claim.is_none() {
        service::register_stop();
        hold.claim = Some(Claim::new()?);
    }
    hold.guards += 1;
    Ok(WifiGuard(()))
}

impl Drop for WifiGuard {
    fn drop(&mut self) {
        let mut hold = HOLD.lock();
        hold.guards -= 1;
        if hold.guards == 0 {
            hold.claim = None;
        }
    }
}

pub(super) fn let_go() {
    HOLD.lock().claim = None;
}
