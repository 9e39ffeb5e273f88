//! The functions that take a path.

use super::connection::Connection;
use super::errand::{Answer, Paths, Plan, Reach, Task};
use super::path::{Path, Volume};
use super::romfs::{self, READ_ONLY};
use super::{File, Metadata, card};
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
    let contents = buffer.get_mut(..size).ok_or(too_small)?;
    file.read_exact_at(contents, 0).await?;
    Ok(contents)
}

/// Makes `bytes` the contents of a file, which is made if it is missing, and flushes it.
///
/// The file is emptied first, so a failure may lose its old contents.
///
/// # Cancellation
///
/// The file may be left empty, or with a first part of the bytes.
pub async fn write(path: &str, bytes: &[u8]) -> Result<()> {
    let mut file = File::create(path).await?;
    let written = file.write_all(bytes).await;
    written.and(file.close().await)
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
    let task = Task::Ask(|connection, Paths { path, .. }| {
        let metadata = match path.volume {
            Volume::Card => connection.with_card(|card| card::metadata(card, path)),
            Volume::RomFs => romfs::metadata(connection, path),
        };
        metadata.map(Answer::Metadata)
    });
    match Plan::new(task, Reach::Name).carry_out(path, None).await? {
        Answer::Metadata(metadata) => Ok(metadata),
        _ => unreachable!(),
    }
}

/// Whether there is a file or a folder at `path`.
///
/// # Cancellation
///
/// Dropping the future loses nothing.
pub async fn exists(path: &str) -> Result<bool> {
    let task = Task::Ask(|connection, Paths { path, .. }| {
        match path.volume {
            Volume::Card => connection.with_card(|card| card::require(card, path))?,
            Volume::RomFs => romfs::metadata(connection, path).map(drop)?,
        }
        Ok(Answer::Done)
    });
    match Plan::new(task, Reach::Name).carry_out(path, None).await {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

/// The bytes that are free on the SD card.
///
/// # Cancellation
///
/// Dropping the future loses nothing.
pub async fn free_space() -> Result<u64> {
    let task = Task::Ask(|connection, _| {
        let bytes = connection.with_card(|card| card.free_bytes());
        bytes.map(Answer::Bytes)
    });
    match Plan::new(task, Reach::Contents)
        .carry_out("/", None)
        .await?
    {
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
    let task = Task::Ask(|connection, paths| change(connection, paths, card::create_folder));
    let plan = Plan::new(task, Reach::Name).slow();
    plan.carry_out(path, None).await.map(drop)
}

/// Makes a folder and any above it, unless they exist.
///
/// # Cancellation
///
/// If a worker has begun, they are still made, before any later request on the same path.
pub async fn create_dir_all(path: &str) -> Result<()> {
    let task = Task::Ask(|connection, paths| {
        change(connection, paths, |card, path| {
            card::create_folders(card, path.ancestors(), path.units())
        })
    });
    let plan = Plan::new(task, Reach::Name).slow();
    plan.carry_out(path, None).await.map(drop)
}

/// Removes a file that is not open.
///
/// # Cancellation
///
/// If a worker has begun, the file is still removed, before any later request on the same path.
pub async fn remove_file(path: &str) -> Result<()> {
    let task = Task::Ask(|connection, paths| {
        change(connection, paths, |card, path| {
            card.delete_file(path.units())
        })
    });
    let plan = Plan::new(task, Reach::Name);
    plan.carry_out(path, None).await.map(drop)
}

/// Removes an empty folder.
///
/// # Cancellation
///
/// If a worker has begun, the folder is still removed, before any later request on the same path.
pub async fn remove_dir(path: &str) -> Result<()> {
    let task = Task::Ask(|connection, paths| {
        change(connection, paths, |card, path| {
            card::remove_folder(card, path, Card::delete_directory)
        })
    });
    let plan = Plan::new(task, Reach::Contents);
    plan.carry_out(path, None).await.map(drop)
}

/// Removes a folder with all that it holds. It refuses the root of the card.
///
/// # Cancellation
///
/// If a worker has begun, all is still removed, before any later request on the same path.
pub async fn remove_dir_all(path: &str) -> Result<()> {
    let task = Task::Ask(|connection, paths| {
        change(connection, paths, |card, path| {
            card::remove_folder(card, path, Card::delete_tree)
        })
    });
    let plan = Plan::new(task, Reach::Contents).slow();
    plan.carry_out(path, None).await.map(drop)
}

/// Renames or moves a file or a folder.
///
/// # Errors
///
/// Unlike `std`'s, it replaces nothing, as the card cannot do that in one step. It gives
/// [`AlreadyExists`](ErrorKind::AlreadyExists) if `to` exists, and so for a change of case alone.
///
/// # Cancellation
///
/// If a worker has begun, it is still renamed, before any later request on either path.
pub async fn rename(from: &str, to: &str) -> Result<()> {
    let task = Task::Ask(|connection, paths| match paths.target.volume {
        Volume::RomFs => Err(READ_ONLY),
        Volume::Card => change(connection, paths, |card, from| {
            card::rename(card, from, &paths.target)
        }),
    });
    let plan = Plan::new(task, Reach::Contents);
    plan.carry_out(from, Some(to)).await.map(drop)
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
