//! Sharing the socket service that `socInit` has set up.

use core::ffi::{c_char, c_int};

use leveret::{Error, ErrorKind, Result, net};

unsafe extern "C" {
    fn FindDevice(name: *const c_char) -> c_int;
}

/// Lets [`leveret::net`] use the socket service that the program has initialised, with `socInit`
/// or ctru-rs's `Soc::new`. Drop the guard before `socExit`: declaring it after the `Soc` does so.
///
/// # Errors
///
/// [`NotConnected`](ErrorKind::NotConnected) before `socInit`, and [`InUse`](ErrorKind::InUse) if
/// Leveret's network has started.
pub fn share_sockets() -> Result<SharedSockets> {
    // SAFETY: it only reads the name and newlib's table of devices.
    if unsafe { FindDevice(c"soc:".as_ptr()) } < 0 {
        let message = "cannot share the sockets before `socInit`";
        return Err(Error::new(ErrorKind::NotConnected, message));
    }
    net::host::share_service(true)?;
    Ok(SharedSockets(()))
}

/// The guard of [`share_sockets`]. Dropping it calls [`leveret::shutdown`], which closes all of
/// Leveret's sockets and files.
#[derive(Debug)]
#[must_use = "the sockets are shared only until this is dropped"]
pub struct SharedSockets(());

impl Drop for SharedSockets {
    fn drop(&mut self) {
        if let Err(stuck) = leveret::shutdown() {
            leveret::println!("{stuck}");
        }
        // After a stuck thread the network still runs, and stays shared.
        let _ = net::host::share_service(false);
    }
}
