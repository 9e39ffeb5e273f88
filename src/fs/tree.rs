//! The functions that take a path.

use super::connection::Connection;
use super::path::{Path, Volume};
use super::path_request::{Answer, Paths, Plan, Reach, Task};
use super::romfs::{self, READ_ONLY};
use super::{AtomicFile, File, Metadata, card, report};
use crate::horizon::date_time::DateTime;
use crate::horizon::services::fs::Card;
use crate::{Error, ErrorKind, Result};

/// Reads a whole file into `buffer`, and gives the part that it fills.
///
/// # Errors
///
/// [`Full`](ErrorKind::Full) if the file is larger than the buffer.
///
/// # Cancellation
///
/// A part of `buffer` may have been filled.
pub async fn read<'b>(path: &str, buffer: &'b mut [u8]) -> Result<&'b mut [u8]> {
    let mut file = File::open(path).await?;
    let size = usize::try_from(file.metadata().await?.len()).unwrap_or(usize::MAX);
    let too_small = Error::new(ErrorKind::Full, "the file is larger than the buffer");
    let contents = buffer.get_mut(..size);
    let contents = contents.ok_or_else(|| report::on_path(too_small, "read", &path, None))?;
    file.read_exact_at(contents, 0).await?;
    Ok(contents)
}

/// Makes `bytes` the contents of a file, which is made if it is missing, and flushes it.
///
/// Whatever happens, the file has all of its old contents or all of the new, as with an
/// [`AtomicFile`]. The card needs room for both meanwhile.
///
/// # Cancellation
///
/// The file keeps its old contents, or gets the new ones before any later request on its path.
pub async fn write(path: &str, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicFile::create(path).await?;
    file.write_all(bytes).await?;
    file.commit().await
}

/// Whether `path` is a file or a folder, and its size.
///
/// The system can tell only by opening it. For a file that is open for writing it lists the
/// folder instead, which may give the size at the last flush.
///
/// # Cancellation
///
/// Dropping the future loses nothing.
pub async fn metadata(path: &str) -> Result<Metadata> {
    const TASK: Task = Task::Ask(|connection, Paths { path, .. }| {
        let metadata = match path.volume {
            Volume::Card => connection.with_card(|card| card::metadata(card, path)),
            Volume::RomFs => romfs::metadata(connection, path),
        };
        metadata.map(Answer::Metadata)
    });
    static PLAN: Plan = Plan::new("look at", TASK, Reach::Name);
    match PLAN.carry_out(path, None).await? {
        Answer::Metadata(metadata) => Ok(metadata),
        _ => unreachable!(),
    }
}

/// When a file on the card was last written, by the console's clock. The card keeps only even seconds.
///
/// # Errors
///
/// [`IsADirectory`](ErrorKind::IsADirectory) for a folder, and
/// [`Unsupported`](ErrorKind::Unsupported) in the RomFS and on Azahar, which keep no times.
///
/// # Cancellation
///
/// Dropping the future loses nothing.
pub async fn modified(path: &str) -> Result<DateTime> {
    const TASK: Task = Task::Ask(|connection, Paths { path, .. }| {
        let time = match path.volume {
            Volume::Card => connection.with_card(|card| card::modified(card, path)),
            Volume::RomFs => Err(Error::new(
                ErrorKind::Unsupported,
                "the RomFS keeps no times",
            )),
        };
        time.map(Answer::Time)
    });
    static PLAN: Plan = Plan::new("read the time of", TASK, Reach::Name);
    match PLAN.carry_out(path, None).await? {
        Answer::Time(time) => Ok(time),
        _ => unreachable!(),
    }
}

/// Whether there is a file or a folder at `path`.
///
/// # Cancellation
///
/// Dropping the future loses nothing.
pub async fn exists(path: &str) -> Result<bool> {
    const TASK: Task = Task::Ask(|connection, Paths { path, .. }| {
        let found = match path.volume {
            Volume::Card => {
                connection.with_card(|card| card::look_at(card, path.units()).map(drop))
            }
            Volume::RomFs => romfs::metadata(connection, path).map(drop),
        };
        Ok(Answer::Exists(card::unless_missing(found)?.is_some()))
    });
    static PLAN: Plan = Plan::new("look for", TASK, Reach::Name);
    let answer = PLAN.carry_out(path, None).await?;
    Ok(matches!(answer, Answer::Exists(true)))
}

/// The bytes that are free on the SD card.
///
/// # Cancellation
///
/// Dropping the future loses nothing.
pub async fn free_space() -> Result<u64> {
    const TASK: Task = Task::Ask(|connection, _| {
        let bytes = connection.with_card(|card| card.free_bytes());
        bytes.map(Answer::Bytes)
    });
    static PLAN: Plan = Plan::new("measure the free space of", TASK, Reach::Contents);
    match PLAN.carry_out("sdmc:/", None).await? {
        Answer::Bytes(bytes) => Ok(bytes),
        _ => unreachable!(),
    }
}

/// Makes a folder. The one above it must exist.
///
/// # Cancellation
///
/// If a worker has begun, the folder is still made, before any later request on the same path.
pub async fn create_dir(path: &str) -> Result<()> {
    const TASK: Task =
        Task::Ask(|connection, paths| change(connection, paths, card::create_folder));
    static PLAN: Plan = Plan::new("make the folder", TASK, Reach::Name)
        .changing()
        .slow();
    PLAN.carry_out(path, None).await.map(drop)
}

/// Makes a folder and any above it, unless they exist.
///
/// # Cancellation
///
/// If a worker has begun, they are still made, before any later request on the same path.
pub async fn create_dir_all(path: &str) -> Result<()> {
    const TASK: Task =
        Task::Ask(|connection, paths| change(connection, paths, card::create_folders));
    static PLAN: Plan = Plan::new("make the folder", TASK, Reach::Name)
        .changing()
        .slow();
    PLAN.carry_out(path, None).await.map(drop)
}

/// Removes a file that is not open.
///
/// # Cancellation
///
/// If a worker has begun, the file is still removed, before any later request on the same path.
pub async fn remove_file(path: &str) -> Result<()> {
    const TASK: Task = Task::Ask(|connection, paths| {
        change(connection, paths, |card, path| {
            path.require_file_name()?;
            card.delete_file(path.units())
        })
    });
    static PLAN: Plan = Plan::new("remove", TASK, Reach::Name).changing();
    PLAN.carry_out(path, None).await.map(drop)
}

/// Removes an empty folder.
///
/// # Cancellation
///
/// If a worker has begun, the folder is still removed, before any later request on the same path.
pub async fn remove_dir(path: &str) -> Result<()> {
    const TASK: Task = Task::Ask(|connection, paths| {
        change(connection, paths, |card, path| {
            card::remove_folder(card, path, Card::delete_directory)
        })
    });
    static PLAN: Plan = Plan::new("remove the folder", TASK, Reach::Contents).changing();
    PLAN.carry_out(path, None).await.map(drop)
}

/// Removes a folder with all that it holds. It refuses the root of the card.
///
/// # Cancellation
///
/// If a worker has begun, all is still removed, before any later request on the same path.
pub async fn remove_dir_all(path: &str) -> Result<()> {
    const TASK: Task = Task::Ask(|connection, paths| {
        change(connection, paths, |card, path| {
            card::remove_folder(card, path, Card::delete_tree)
        })
    });
    static PLAN: Plan = Plan::new("remove the folder", TASK, Reach::Contents)
        .changing()
        .slow();
    PLAN.carry_out(path, None).await.map(drop)
}

/// Renames or moves a file or a folder.
///
/// # Errors
///
/// Unlike `std`'s, it replaces nothing, and gives [`AlreadyExists`](ErrorKind::AlreadyExists) if
/// `to` is another file or folder. To replace a file, use [`write()`] or an [`AtomicFile`].
///
/// # Cancellation
///
/// If a worker has begun, it is still renamed, before any later request on either path.
pub async fn rename(from: &str, to: &str) -> Result<()> {
    const TASK: Task = Task::Ask(|connection, paths| match paths.target.volume {
        Volume::RomFs => Err(READ_ONLY),
        Volume::Card => change(connection, paths, |card, from| {
            card::rename(card, from, &paths.target)
        }),
    });
    static PLAN: Plan = Plan::new("rename", TASK, Reach::Contents).changing();
    PLAN.carry_out(from, Some(to)).await.map(drop)
}

fn change(
    connection: &mut Connection,
    Paths { path, .. }: &Paths,
    work: impl Fn(Card<'_>, &Path) -> Result<()>,
) -> Result<Answer> {
    if path.volume == Volume::RomFs {
        return Err(READ_ONLY);
    }
    connection.with_card(|card| work(card, path))?;
    Ok(Answer::Done)
}
