//! Looking names up.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs};

use super::Network;
use crate::config::Reach;
use crate::time::Ticks;

#[derive(Default)]
struct Entry {
    addresses: Vec<Ipv4Addr>,
    delay: Ticks,
}

/// What a test has entered, by name in lower case.
#[derive(Default)]
pub(crate) struct Names(BTreeMap<String, Entry>);

impl Names {
    pub fn add(&mut self, name: &str, address: Option<Ipv4Addr>, delay: Ticks) {
        let entry = self.0.entry(name.to_ascii_lowercase()).or_default();
        entry.addresses.extend(address);
        entry.delay = delay;
    }

    pub fn delay(&self, name: &str) -> Ticks {
        self.entry(name).map_or(Ticks(0), |entry| entry.delay)
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.0.get(&name.to_ascii_lowercase())
    }
}

impl Network {
    pub fn look_up(&mut self, name: &str) -> Vec<Ipv4Addr> {
        if let Ok(address) = name.parse() {
            return vec![address];
        }
        if !self.is_up {
            return Vec::new();
        }
        if let Some(entry) = self.names.entry(name) {
            return entry.addresses.clone();
        }
        match self.bridge.reach {
            _ if name.eq_ignore_ascii_case("localhost") => vec![Ipv4Addr::LOCALHOST],
            Reach::Memory => Vec::new(),
            Reach::Loopback => {
                self.bridge.explain_refusal(&name);
                Vec::new()
            }
            Reach::Host => ask_host(name),
        }
    }
}

fn ask_host(name: &str) -> Vec<Ipv4Addr> {
    let found = (name, 0).to_socket_addrs().into_iter().flatten();
    let addresses = found.filter_map(|address| match address.ip() {
        IpAddr::V4(address) => Some(address),
        IpAddr::V6(_) => None,
    });
    addresses.collect()
}
