//! Saving a file when nothing else of the runtime can be trusted.

use super::card;
use super::connection::Connection;
use super::path::Path;
use crate::Result;

/// Creates or replaces the file at `ascii` on the card, and any folders above it. The path must
/// have a slash before each name, and is not checked, so that the parser of paths is not linked.
///
/// It blocks the calling thread, on a session of its own, and uses no worker, executor or lock.
/// So a panic handler may call it. It needs about 3 KiB of stack.
#[cfg_attr(not(target_os = "horizon"), allow(dead_code))]
pub(crate) fn save_blocking(ascii: &str, bytes: &[u8]) -> Result<()> {
    let mut path = Path::new();
    path.set_units(ascii.bytes().map(u16::from));
    let mut connection = Connection::default();
    let outcome = connection.with_card_as_it_is(|card| {
        card::create_parents(card, &path)?;
        card::overwrite(card, path.units(), bytes)
    });
    connection.close();
    outcome
}
