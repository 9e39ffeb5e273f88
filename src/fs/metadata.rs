//! What is known of a file or folder.

use crate::horizon::services::fs::Record;

/// Whether something is a file or a folder, and its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// `None` for a folder.
    size: Option<u64>,
}

#[allow(clippy::len_without_is_empty, reason = "it is named as in `std`")]
impl Metadata {
    pub(super) const FOLDER: Self = Self { size: None };

    pub(super) const fn file(size: u64) -> Self {
        Self { size: Some(size) }
    }

    pub(super) fn of(record: Record<'_>) -> Self {
        let size = record.size();
        Self { size }
    }

    /// Whether it is a folder.
    pub const fn is_dir(&self) -> bool {
        self.size.is_none()
    }

    /// Whether it is a file.
    pub const fn is_file(&self) -> bool {
        self.size.is_some()
    }

    /// The size in bytes. A folder's is 0.
    pub fn len(&self) -> u64 {
        self.size.unwrap_or(0)
    }
}
