//! The client against real servers on loopback. `tests/tls.sh` builds the programs and runs this.

mod certificates;
mod client;
mod fetch;
mod refusals;
mod server;
mod streams;
