//! Runs a program on a console, by the 3dslink protocol of the Homebrew Menu.
//!
//! The menu saves the file, starts it, and tells it the sender's address. The program then
//! connects back and writes its output. Its last line gives its exit status.

mod address;
mod find;
mod printout;
// Elsewhere, loopback has only one address, and the two sides need the same port.
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod upload;

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

pub use self::address::Address;
pub use self::printout::Printout;
use self::upload::Upload;

/// Both sides use it, for UDP and for TCP.
const PORT: u16 = 17491;
const RETRY_INTERVAL: Duration = Duration::from_millis(150);

/// How to reach a console. Tests keep to loopback with one of their own.
#[derive(Clone, Copy)]
struct Network {
    port: u16,
    /// Where this computer searches from.
    local: Ipv4Addr,
    /// Where it sends the search.
    everyone: Ipv4Addr,
    /// How long a person may take to make the console listen.
    time_to_open: Duration,
    /// How long the console may keep silent during an upload, and while the program starts.
    time_to_answer: Duration,
}

const LOCAL_NETWORK: Network = Network {
    port: PORT,
    local: Ipv4Addr::UNSPECIFIED,
    everyone: Ipv4Addr::BROADCAST,
    time_to_open: Duration::from_secs(60),
    time_to_answer: Duration::from_secs(20),
};

pub struct Console {
    address: Ipv4Addr,
    network: Network,
}

impl Console {
    /// The console at `address`, or else the first that answers a search.
    pub fn find(address: Option<&Address>) -> Result<Self> {
        Self::find_on(LOCAL_NETWORK, address)
    }

    fn find_on(network: Network, address: Option<&Address>) -> Result<Self> {
        let address = match address {
            Some(address) => address.resolve()?,
            None => find::search(&network)?,
        };
        Ok(Self { address, network })
    }

    /// Sends a `.3dsx`, and waits for it to start.
    pub fn start(&self, packed: &Path, arguments: &[OsString]) -> Result<Printout> {
        let upload = Upload::prepare(packed, arguments)?;
        let stream = find::connect(self.address, &self.network)?;
        // Before the upload, so that even the quickest program finds someone listening.
        let here = (stream.local_addr()?.ip(), self.network.port);
        let listener = TcpListener::bind(here).with_context(|| port_in_use(&self.network))?;
        upload.send(stream, self.network.time_to_answer)?;
        Printout::accept(
            &listener,
            IpAddr::V4(self.address),
            self.network.time_to_answer,
        )
    }
}

fn port_in_use(network: &Network) -> String {
    format!(
        "cannot listen on port {}, which 3dslink or another `--console` may hold",
        network.port
    )
}
