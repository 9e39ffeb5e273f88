//! Testing against a card that is slow, full or pulled, and a RomFS of your choice.

use super::Model;
use crate::commands;
use crate::ipc::Mapped;

commands! {
    struct SetCardDelays = 0x0101_0040 { mode: u32 };
    struct SetCardSpace = 0x0102_0080 { free_bytes: u64 };
    struct PullCard = 0x0103_0080 { after_bytes: u64 };
    struct InsertCard = 0x0104_0000 {};
    struct OpenFiles = 0x0105_0000 {} -> [u32; 4];
    struct SetRomFs<'a> = 0x0106_0042 { size: u32, image: Mapped<'a> };
}

/// How long the model's card takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CardDelays {
    /// No longer than any other service.
    None = 0,
    /// As Azahar's authors measured on an Old 3DS. This is the default.
    Measured = 1,
    /// Up to three times that, and now and then 20 ms more.
    Random = 2,
}

/// What the program has open, as the system sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CardUse {
    /// Files, and the RomFS once for each time that it is open.
    pub files: u32,
    /// Those of them that were changed since their last flush.
    pub unflushed_files: u32,
    /// Folders.
    pub directories: u32,
    /// Handles to the card itself.
    pub archives: u32,
}

/// The SD card. Each test starts with an empty one that has 16 GiB free.
impl Model {
    /// Sets how long its requests take.
    pub fn set_card_delays(&self, delays: CardDelays) {
        let mode = delays as u32;
        self.call(SetCardDelays { mode });
    }

    /// Leaves `free_bytes` free. Growing a file uses them, and removing one gives them back.
    ///
    /// ```
    /// use leveret::test::Model;
    /// use leveret::{ErrorKind, fs};
    ///
    /// # leveret::test::run(async || -> leveret::Result<()> {
    /// Model::connect()?.set_card_space(100);
    /// let saved = fs::write("save.bin", &[0; 500]).await;
    /// assert_eq!(saved.unwrap_err().kind(), ErrorKind::StorageFull);
    /// # Ok(()) });
    /// ```
    pub fn set_card_space(&self, free_bytes: u64) {
        self.call(SetCardSpace { free_bytes });
    }

    /// Pulls the card out now.
    pub fn pull_card(&self) {
        self.pull_card_after(0);
    }

    /// Pulls it out once so many more bytes have been written.
    pub fn pull_card_after(&self, bytes: u64) {
        self.call(PullCard { after_bytes: bytes });
    }

    /// Puts it back. What was open when it was pulled stays dead.
    pub fn insert_card(&self) {
        self.call(InsertCard {});
    }

    /// What is open now. A dropped file counts until a worker has closed it.
    pub fn card_use(&self) -> CardUse {
        let [files, directories, archives, unflushed_files] = self.call(OpenFiles {});
        CardUse {
            files,
            unflushed_files,
            directories,
            archives,
        }
    }

    /// Makes `image` the program's RomFS, or removes it if `image` is empty. The crate
    /// `leveret-romfs` builds one.
    ///
    /// Leveret keeps the RomFS open once it has used it, so call this before, or after a
    /// [`shutdown`](crate::shutdown).
    pub fn set_romfs(&self, image: &[u8]) {
        self.call(SetRomFs {
            size: image.len() as u32,
            image: Mapped(image),
        });
    }
}
