//! The rows for sockets, beside a thread that makes blocking calls by hand.
#![cfg_attr(target_os = "horizon", no_std, no_main)]

#[cfg(target_os = "horizon")]
mod blocking;
#[cfg(target_os = "horizon")]
mod bulk;
#[cfg(target_os = "horizon")]
mod echo;
#[cfg(target_os = "horizon")]
mod polling;

#[cfg(target_os = "horizon")]
async fn run(spawner: leveret::Spawner) -> leveret::Result<()> {
    bulk::run().await?;
    polling::run().await?;
    echo::run(spawner).await
}

#[cfg(target_os = "horizon")]
leveret::main!(run, life_cycle = false);

#[cfg(not(target_os = "horizon"))]
fn main() -> Result<(), &'static str> {
    Err("the baseline is ARM code: use `cargo leveret run`")
}
