//! Opening a file.

use super::card::EXISTS;
use super::card_file::CardFile;
use super::connection::Connection;
use super::descriptor::Descriptor;
use super::path::{Path, Volume};
use super::path_request::{Effect, Plan, Reach, Task};
use super::romfs::{READ_ONLY, RomFile};
use super::source::Source;
use super::{File, report};
use crate::horizon::services::fs::{Access, Card};
use crate::worker::Urgency;
use crate::{Error, ErrorKind, Result};

/// How a file is to be opened. The options mean what they do in `std`.
///
/// ```
/// use leveret::fs::OpenOptions;
///
/// # leveret::test::run(async || -> leveret::Result<()> {
/// let mut log = OpenOptions::new().append(true).create(true).open("sdmc:/game.log").await?;
/// log.write_all(b"started\n").await?;
/// log.close().await?;
/// # Ok(()) });
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    read: bool,
    write: bool,
    append: bool,
    truncate: bool,
    create: bool,
    create_new: bool,
    urgency: Urgency,
}

impl OpenOptions {
    /// Every option off, and normal urgency.
    pub const fn new() -> Self {
        Self {
            read: false,
            write: false,
            append: false,
            truncate: false,
            create: false,
            create_new: false,
            urgency: Urgency::Normal,
        }
    }

    /// Allows reading.
    pub const fn read(self, read: bool) -> Self {
        Self { read, ..self }
    }

    /// Allows writing. Nothing else can open the file meanwhile.
    pub const fn write(self, write: bool) -> Self {
        Self { write, ..self }
    }

    /// Allows writing, and has every write at the cursor go to the end of the file.
    pub const fn append(self, append: bool) -> Self {
        Self { append, ..self }
    }

    /// Empties the file at once. It needs `write`.
    pub const fn truncate(self, truncate: bool) -> Self {
        Self { truncate, ..self }
    }

    /// Makes the file if it is missing, but not its folder. It needs `write` or `append`.
    pub const fn create(self, create: bool) -> Self {
        Self { create, ..self }
    }

    /// Makes the file, and fails if the name is taken. It needs `write` or `append`.
    pub const fn create_new(self, create_new: bool) -> Self {
        Self { create_new, ..self }
    }

    /// Sets how soon workers take the opening, and every request on the file.
    pub const fn urgency(self, urgency: Urgency) -> Self {
        Self { urgency, ..self }
    }

    /// Opens the file at `path`.
    ///
    /// # Errors
    ///
    /// Besides those of [the module](super#errors): [`InvalidInput`](ErrorKind::InvalidInput) for
    /// options that do not go together, and [`Full`](ErrorKind::Full) if 32 files and listings
    /// are open.
    ///
    /// # Cancellation
    ///
    /// If a worker has begun, the file may still be made or emptied. It is then closed again,
    /// before any later request on the same path.
    pub async fn open(self, path: &str) -> Result<File> {
        let checked = self.check();
        checked.map_err(|error| report::on_path(error, "open", &path, None))?;
        let plan = Plan {
            urgency: self.urgency,
            effect: match self.access().writes {
                true => Effect::Changes,
                false => Effect::Looks,
            },
            ..Plan::new("open", Task::Open(open_source, self), Reach::Name)
        };
        let descriptor = Descriptor::open(&plan, path).await?;
        Ok(File::new(descriptor, self.access(), self.append))
    }

    fn access(&self) -> Access {
        Access {
            reads: self.read,
            writes: self.write || self.append,
            creates: self.create && !self.create_new,
        }
    }

    fn check(&self) -> Result<()> {
        let writes = self.access().writes;
        let message = if !writes && (self.create || self.create_new || self.truncate) {
            "creating or truncating a file needs `write` or `append`"
        } else if !writes && !self.read {
            "a file must be opened with `read`, `write` or `append`"
        } else if self.append && self.truncate && !self.create_new {
            "`append` and `truncate` do not go together"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidInput, message))
    }
}

fn open_source(connection: &mut Connection, path: &Path, options: &OpenOptions) -> Result<Source> {
    match path.volume {
        Volume::RomFs if options.access().writes => Err(READ_ONLY),
        Volume::RomFs => RomFile::open(connection, path).map(Source::RomFile),
        Volume::Card => connection
            .with_card(|card| open_on_card(card, path, options))
            .map(Source::CardFile),
    }
}

fn open_on_card(card: Card<'_>, path: &Path, options: &OpenOptions) -> Result<CardFile> {
    let access = options.access();
    if access.writes {
        path.require_file_name()?;
    }
    if options.create_new {
        let taken_by_folder = |error: Error| match error.kind() {
            ErrorKind::IsADirectory => EXISTS,
            _ => error,
        };
        card.create_file(path.units()).map_err(taken_by_folder)?;
    }
    let mut file = CardFile::new(card.open_file(path.units(), access)?, access);
    if options.truncate
        && let Err(error) = file.set_size(0)
    {
        let _ = file.close();
        return Err(error);
    }
    Ok(file)
}
