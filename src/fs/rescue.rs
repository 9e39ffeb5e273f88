//! Saving a file when nothing else of the runtime can be trusted.

use super::card::create_folders;
use super::connection::Connection;
use super::path::Path;
use crate::Result;
use crate::horizon::services::fs::{Access, FileSession};

/// Creates or replaces the file that `text` names on the card, and any folders above it.
///
/// It blocks the calling thread, on a session of its own, and uses no worker, executor or lock.
/// So a panic handler may call it. It needs about 3 KiB of stack.
#[cfg_attr(not(target_os = "horizon"), allow(dead_code))]
pub(crate) fn save_blocking(text: &str, bytes: &[u8]) -> Result<()> {
    let mut path = Path::new();
    path.set(text)?;
    let access = Access {
        reads: false,
        writes: true,
        creates: true,
    };
    let mut connection = Connection::default();
    let outcome = connection.with_card(|card| {
        let parent = path.parent();
        let above_parent = path
            .ancestors()
            .filter(|folder| folder.len() < parent.len());
        create_folders(card, above_parent, parent)?;
        let file = card.open_file(path.units(), access)?;
        replace_contents(&file, bytes).and(file.close())
    });
    connection.close();
    outcome
}

fn replace_contents(file: &FileSession, bytes: &[u8]) -> Result<()> {
    file.set_size(0)?;
    let mut written = 0;
    while written < bytes.len() {
        written += file.write(written as u64, &bytes[written..])?;
    }
    file.flush()
}
