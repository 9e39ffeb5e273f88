//! A console's address, as people type it.

use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs};
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

use super::PORT;

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    Numeric(Ipv4Addr),
    Name(String),
}

impl Address {
    pub fn resolve(&self) -> Result<Ipv4Addr> {
        let name = match self {
            Self::Numeric(address) => return Ok(*address),
            Self::Name(name) => name.as_str(),
        };
        let found = (name, PORT).to_socket_addrs();
        let mut found = found.with_context(|| format!("cannot look up the console `{name}`"))?;
        let version_4 = found.find_map(|address| match address.ip() {
            IpAddr::V4(address) => Some(address),
            IpAddr::V6(_) => None,
        });
        version_4.with_context(|| format!("`{name}` has no IPv4 address"))
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let host = text.strip_suffix(&format!(":{PORT}")).unwrap_or(text);
        ensure!(
            !host.contains([':', '/']),
            "give only an IPv4 address or a host name; the port is always {PORT}"
        );
        if host.contains(|character: char| character.is_alphabetic()) {
            return Ok(Self::Name(host.to_owned()));
        }
        // A resolver would read the leading zeros of `192.168.001.020` as octal.
        let numbers: Option<Vec<u8>> = host
            .split('.')
            .map(|part| part.parse::<u8>().ok())
            .collect();
        let octets = numbers.and_then(|numbers| <[u8; 4]>::try_from(numbers).ok());
        let octets =
            octets.context("an address is four numbers up to 255, such as 192.168.1.20")?;
        Ok(Self::Numeric(octets.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padded_numbers_are_decimal_and_the_usual_port_may_follow() {
        for typed in ["127.0.0.20", "127.000.000.020", " 127.0.0.20:17491 "] {
            let address: Address = typed.parse().unwrap();
            assert_eq!(address, Address::Numeric(Ipv4Addr::new(127, 0, 0, 20)));
        }
    }

    #[test]
    fn a_name_is_looked_up() {
        let address: Address = "localhost".parse().unwrap();
        assert_eq!(address.resolve().unwrap(), Ipv4Addr::LOCALHOST);
    }

    #[test]
    fn a_slip_is_refused_and_not_taken_for_another_address() {
        for (typed, reason) in [
            ("127.0.20", "four numbers"),
            ("127.0.0.256", "four numbers"),
            ("127,0,0,20", "four numbers"),
            ("", "four numbers"),
            ("127.0.0.20:5000", "always 17491"),
            ("::1", "IPv4"),
        ] {
            let complaint = typed.parse::<Address>().unwrap_err().to_string();
            assert!(complaint.contains(reason), "{typed}: {complaint}");
        }
    }
}
