//! Files on the SD card and in the program's RomFS, with the names of `std::fs`.
//!
//! ```
//! use leveret::fs;
//!
//! # leveret::test::run(async || -> leveret::Result<()> {
//! fs::create_dir_all("sdmc:/saves").await?;
//! fs::write("sdmc:/saves/1.txt", b"level 3").await?;
//!
//! let mut buffer = [0; 64];
//! assert_eq!(fs::read("/saves/1.txt", &mut buffer).await?, b"level 3");
//! # Ok(()) });
//! ```
//!
//! [`write()`] and [`AtomicFile`] leave a file's old contents or its new ones, whatever happens.
//!
//! Workers make the blocking calls, so nothing here holds up an executor. They start on first
//! use. `docs/guide/files.md` has the rules of order and urgency, and the costs.
//!
//! # Paths
//!
//! A path that starts with `romfs:` is in the RomFS, where case matters. Any other is on the
//! card, where it does not. There is no current folder, so `sdmc:` and the first `/` are
//! optional. `\` counts as `/`, and `.` and `..` are followed. White space is never trimmed from a
//! name, and a name that ends in it is refused.
//!
//! # Errors
//!
//! An error says what failed, and on which path. One that nobody is left to receive is printed.
//!
//! | [`ErrorKind`](crate::ErrorKind) | Cause |
//! |---|---|
//! | `InvalidFilename` | The path has over 255 UTF-16 units, climbs above the root, or has a name that the card cannot hold |
//! | `NotFound`, `AlreadyExists` | |
//! | `IsADirectory`, `NotADirectory`, `DirectoryNotEmpty` | |
//! | `InUse` | The file is open for writing, or is open and was to be written, renamed or removed |
//! | `StorageFull`, `FileTooLarge`, `NoCard` | The card is full, the file would reach 4 GiB, or the card is out |
//! | `ReadOnlyFilesystem`, `InvalidData` | The RomFS was to be changed, or is damaged |
//! | `Closed`, `Aborted` | [`shutdown`](crate::shutdown) closed the file, or ended the request |

mod atomic_file;
mod buf_reader;
mod buf_writer;
mod card;
mod card_file;
mod card_folder;
mod connection;
mod descriptor;
#[cfg(feature = "embedded-io-async")]
mod embedded_io;
mod file;
mod memory;
mod metadata;
mod operation;
mod options;
mod path;
mod path_request;
mod queue;
mod read_dir;
mod report;
mod rescue;
mod romfs;
mod source;
mod staging;
mod tree;
mod workers;

pub use atomic_file::AtomicFile;
pub use buf_reader::BufReader;
pub use buf_writer::BufWriter;
pub use file::{File, SeekFrom};
pub use metadata::Metadata;
pub use options::OpenOptions;
pub use read_dir::{DirEntry, ReadDir, read_dir};
#[cfg(target_os = "horizon")]
pub(crate) use rescue::save_blocking;
pub use tree::{
    create_dir, create_dir_all, exists, free_space, metadata, modified, read, remove_dir,
    remove_dir_all, remove_file, rename, write,
};
pub use workers::add_worker;

pub use crate::worker::Urgency;
