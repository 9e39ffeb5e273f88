//! Testing against a card that is slow, full, pulled or without power, and a RomFS of your choice.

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
    struct CutPower = 0x0107_0000 {};
    struct CutPowerAfter = 0x0108_0040 { requests: u32 };
    struct RestorePower = 0x0109_0000 {};
    struct IsPowerCut = 0x010A_0000 {} -> bool;
    struct FailCardAfter = 0x010B_0040 { requests: u32 };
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
    /// Those of them that are open for writing, and were changed since their last flush.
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

    /// Cuts the card's power now. The program runs on, but until
    /// [`restore_power`](Self::restore_power) its requests fail as if the card were pulled.
    ///
    /// What was written to a file since its last flush is lost. Under seed 0 the file goes back to
    /// what it was then. Under other seeds any part of the writes and of the changes in size may
    /// have arrived, with rubbish in the rest. Creating, removing and renaming are assumed to be
    /// atomic, and to last once they are answered.
    pub fn cut_power(&self) {
        self.call(CutPower {});
    }

    /// Serves so many more requests to the file service, of any kind, and cuts the power at the
    /// next. Under seeds other than 0, that one may take effect although it fails.
    ///
    /// To try a cut at every step of some work, count up until the work ends without one:
    ///
    /// ```
    /// use leveret::fs;
    /// use leveret::test::Model;
    ///
    /// # leveret::test::run(async || -> leveret::Result<()> {
    /// let model = Model::connect()?;
    /// for requests in 0.. {
    ///     model.cut_power_after(requests);
    ///     let saved = fs::write("save.bin", b"level 2").await;
    ///     let was_cut = model.is_power_cut();
    ///     model.restore_power();
    ///     if saved.is_ok() {
    ///         assert_eq!(fs::metadata("save.bin").await?.len(), 7);
    ///     }
    ///     if !was_cut {
    ///         break;
    ///     }
    /// }
    /// # Ok(()) });
    /// ```
    pub fn cut_power_after(&self, requests: u32) {
        self.call(CutPowerAfter { requests });
    }

    /// Whether a cut has struck, and the power has not been restored since.
    pub fn is_power_cut(&self) -> bool {
        self.call(IsPowerCut {})
    }

    /// Ends a cut, or calls off one that has not struck. What was open at a cut stays dead.
    pub fn restore_power(&self) {
        self.call(RestorePower {});
    }

    /// Has one request to the card fail and do nothing, once so many more have been served.
    /// Closing a file does not count.
    pub fn fail_card_after(&self, requests: u32) {
        self.call(FailCardAfter { requests });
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
