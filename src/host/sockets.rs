//! For a program whose start-up is not Leveret's, such as one on libctru.
//!
//! Left alone, Leveret allocates the socket service's memory and initialises it. libctru leaves no
//! memory to allocate, so such a program calls one of these before its first socket:
//!
//! | The program | Calls |
//! |---|---|
//! | Has called `socInit` | [`share_service`] |
//! | Has not | [`give_memory`] |

use core::mem::MaybeUninit;

use crate::net::memory::GivenMemory;
use crate::net::service;
use crate::{Error, ErrorKind, Rejected, Result};

const RUNNING: Error = Error::new(
    ErrorKind::InUse,
    "the network has started: set it up before its first use, or after `leveret::shutdown`",
);

/// Says whether the program has initialised `soc:U` itself. If so, Leveret neither initialises nor
/// finalises it, takes no memory for it, and closes only its own sockets.
///
/// Call [`shutdown`](crate::shutdown) before `socExit`.
///
/// # Errors
///
/// [`InUse`](ErrorKind::InUse) if Leveret's network has started.
pub fn share_service(is_initialised: bool) -> Result<()> {
    let mut service = service::lock();
    if service.is_running() {
        return Err(RUNNING);
    }
    service.is_hosts = is_initialised;
    Ok(())
}

/// Gives the memory with which Leveret initialises `soc:U`, at each start from now on.
///
/// It must come from the ordinary heap, as that of `malloc` does. Only whole pages of 4 KiB are
/// used. They must add up to 384 KiB, and most programs give 1 MiB.
///
/// # Errors
///
/// The memory comes back with [`InvalidInput`](ErrorKind::InvalidInput) if it is too small or not
/// heap, and with [`InUse`](ErrorKind::InUse) if the network has started or has memory already.
pub fn give_memory(
    memory: &'static mut [MaybeUninit<u8>],
) -> Result<(), Rejected<&'static mut [MaybeUninit<u8>]>> {
    let mut service = service::lock();
    if service.is_running() {
        return Err(Rejected::new(RUNNING, memory));
    }
    if service.given.is_some() {
        let error = Error::new(ErrorKind::InUse, "the network has been given memory before");
        return Err(Rejected::new(error, memory));
    }
    service.given = Some(GivenMemory::new(memory)?);
    Ok(())
}

/// Takes back what [`give_memory`] gave. `None` while the service has it, which is from the first
/// use of the network until a [`shutdown`](crate::shutdown) that succeeds.
pub fn take_memory() -> Option<&'static mut [MaybeUninit<u8>]> {
    service::lock().given.take().map(GivenMemory::into_buffer)
}
