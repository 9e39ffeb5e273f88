//! Embassy's side of the rows. Leveret only starts the program and lends its critical section.
#![cfg_attr(target_os = "horizon", no_std, no_main)]

#[cfg(target_os = "horizon")]
mod port;
#[cfg(target_os = "horizon")]
mod sharing;
#[cfg(target_os = "horizon")]
mod workloads;

#[cfg(target_os = "horizon")]
leveret::main!(workloads::run, life_cycle = false);

#[cfg(not(target_os = "horizon"))]
fn main() -> Result<(), &'static str> {
    Err("this port of Embassy is ARM code: use `cargo leveret run`")
}
