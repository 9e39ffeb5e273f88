//! Reads the tables of a RomFS image, which may be damaged in any way.
//!
//! It needs nothing but `core`, so a fuzzer can include this file alone.

use core::ops::Range;

/// In UTF-16 units.
pub const LONGEST_NAME: usize = 255;

const HEADER_BYTES: u32 = 0x28;
/// The link that leads nowhere.
const NONE: u32 = u32::MAX;
const ROOT: u32 = 0;

/// Says what is wrong with the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damaged(pub &'static str);

const BAD_HEADER: Damaged = Damaged("the RomFS is damaged: its header does not fit its size");
const BAD_LINK: Damaged = Damaged("the RomFS is damaged: a link leads to the wrong place");
const BAD_NAME: Damaged = Damaged("the RomFS is damaged: it holds an impossible name");
const BAD_EXTENT: Damaged = Damaged("the RomFS is damaged: a file lies beyond its end");
const CIRCLE: Damaged = Damaged("the RomFS is damaged: its links form a circle");

/// The image's bytes.
pub trait Storage {
    type Error: From<Damaged>;

    /// Only called for bytes within the size that [`Layout::read`] was given.
    fn read(&mut self, offset: u64, into: &mut [u8]) -> Result<(), Self::Error>;
}

/// A directory: the offset of its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directory(u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Directory(Directory),
    /// Where its bytes lie in the image.
    File(Range<u64>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Directory,
    File,
}

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    bytes: u32,
}

#[derive(Clone, Copy)]
struct Table {
    buckets: Span,
    records: Span,
}

/// Where the parts of an image lie.
#[derive(Clone, Copy)]
pub struct Layout {
    directories: Table,
    files: Table,
    data: u32,
    size: u64,
}

/// Room for a name.
pub struct Name {
    units: [u16; LONGEST_NAME],
}

struct Record {
    kind: Kind,
    link: u32,
    parent: u32,
    sibling: u32,
    /// A directory's first directory and first file, or a file's offset and size.
    details: [u32; 4],
    next_in_bucket: u32,
    name_at: u64,
    name_bytes: u32,
}

/// A walk along links. It notices a circle within a few rounds, by Brent's method.
struct Chain {
    next: u32,
    mark: u32,
    steps: u32,
}

/// A walk through one directory.
pub struct Listing {
    directory: Directory,
    directories: Chain,
    files: Chain,
}

impl Layout {
    /// Reads the header of an image of `size` bytes.
    pub fn read<S: Storage>(storage: &mut S, size: u64) -> Result<Self, S::Error> {
        if size < HEADER_BYTES.into() {
            return Err(BAD_HEADER.into());
        }
        let [header_bytes, spans @ .., data] = read_words::<S, 10>(storage, 0, 10)?;
        let spans: [Span; 4] = core::array::from_fn(|index| Span {
            start: spans[2 * index],
            bytes: spans[2 * index + 1],
        });
        let fits = |span: &Span| u64::from(span.start) + u64::from(span.bytes) <= size;
        if header_bytes != HEADER_BYTES || !spans.iter().all(fits) {
            return Err(BAD_HEADER.into());
        }
        let table = |buckets, records| Table { buckets, records };
        Ok(Self {
            directories: table(spans[0], spans[1]),
            files: table(spans[2], spans[3]),
            data,
            size,
        })
    }

    /// Follows `names` from the root. Their case matters.
    pub fn find<'a, S: Storage>(
        &self,
        storage: &mut S,
        names: impl Iterator<Item = &'a [u16]>,
    ) -> Result<Option<Node>, S::Error> {
        let (mut names, mut parent) = (names.peekable(), Directory(ROOT));
        while let Some(name) = names.next() {
            if names.peek().is_none()
                && let Some(file) = self.look_up(storage, Kind::File, parent, name)?
            {
                return Ok(Some(self.node(&file)?));
            }
            match self.look_up(storage, Kind::Directory, parent, name)? {
                Some(directory) => parent = Directory(directory.link),
                None => return Ok(None),
            }
        }
        Ok(Some(Node::Directory(parent)))
    }

    fn look_up<S: Storage>(
        &self,
        storage: &mut S,
        kind: Kind,
        parent: Directory,
        name: &[u16],
    ) -> Result<Option<Record>, S::Error> {
        let mix = |hash: u32, &unit| hash.rotate_right(5) ^ u32::from(unit);
        let hash = name.iter().fold(parent.0 ^ 123_456_789, mix);
        let buckets = self.table(kind).buckets;
        let Some(bucket) = hash.checked_rem(buckets.bytes / 4) else {
            return Ok(None);
        };
        let [first] = read_words(storage, u64::from(buckets.start) + u64::from(4 * bucket), 1)?;
        let (mut chain, mut found) = (Chain::new(first), Name::new());
        while let Some(link) = chain.step()? {
            let record = self.record(storage, kind, link)?;
            if record.is_in(parent)
                && record.name_bytes as usize == 2 * name.len()
                && found.read(storage, &record)? == name
            {
                return Ok(Some(record));
            }
            chain.next = record.next_in_bucket;
        }
        Ok(None)
    }

    pub fn list<S: Storage>(
        &self,
        storage: &mut S,
        directory: Directory,
    ) -> Result<Listing, S::Error> {
        let [directories, files, ..] = self.record(storage, Kind::Directory, directory.0)?.details;
        Ok(Listing {
            directory,
            directories: Chain::new(directories),
            files: Chain::new(files),
        })
    }

    /// The next entry of `listing`, whose name is put in `name`.
    pub fn next_entry<'n, S: Storage>(
        &self,
        storage: &mut S,
        listing: &mut Listing,
        name: &'n mut Name,
    ) -> Result<Option<(&'n [u16], Node)>, S::Error> {
        let (kind, chain) = match listing.directories.next {
            NONE => (Kind::File, &mut listing.files),
            _ => (Kind::Directory, &mut listing.directories),
        };
        let Some(link) = chain.step()? else {
            return Ok(None);
        };
        let record = self.record(storage, kind, link)?;
        if !record.is_in(listing.directory) {
            return Err(BAD_LINK.into());
        }
        chain.next = record.sibling;
        Ok(Some((name.read(storage, &record)?, self.node(&record)?)))
    }

    fn table(&self, kind: Kind) -> Table {
        match kind {
            Kind::Directory => self.directories,
            Kind::File => self.files,
        }
    }

    fn record<S: Storage>(
        &self,
        storage: &mut S,
        kind: Kind,
        link: u32,
    ) -> Result<Record, S::Error> {
        let table = self.table(kind).records;
        let count = if kind == Kind::File { 8 } else { 6 };
        let room = table.bytes.checked_sub(link).ok_or(BAD_LINK)?;
        let name_room = room.checked_sub(4 * count as u32).ok_or(BAD_LINK)?;
        let start = u64::from(table.start) + u64::from(link);
        let words: [u32; 8] = read_words(storage, start, count)?;
        let [parent, sibling, details @ .., _, _] = words;
        let name_bytes = words[count - 1];
        if name_bytes > name_room {
            return Err(BAD_NAME.into());
        }
        Ok(Record {
            kind,
            link,
            parent,
            sibling,
            details,
            next_in_bucket: words[count - 2],
            name_at: start + 4 * count as u64,
            name_bytes,
        })
    }

    fn node(&self, record: &Record) -> Result<Node, Damaged> {
        if record.kind == Kind::Directory {
            return Ok(Node::Directory(Directory(record.link)));
        }
        let [offset_low, offset_high, size_low, size_high] = record.details.map(u64::from);
        let start = (offset_high << 32 | offset_low).saturating_add(self.data.into());
        let size = size_high << 32 | size_low;
        match start.checked_add(size) {
            // Some tools leave out the padding before an empty file at the very end.
            _ if size == 0 => Ok(Node::File(0..0)),
            Some(end) if end <= self.size => Ok(Node::File(start..end)),
            _ => Err(BAD_EXTENT),
        }
    }
}

impl Record {
    /// The root names itself as its parent. Leaving that out makes the directories a tree.
    fn is_in(&self, parent: Directory) -> bool {
        self.parent == parent.0 && (self.kind, self.link) != (Kind::Directory, ROOT)
    }
}

impl Name {
    pub const fn new() -> Self {
        Self { units: [0; _] }
    }

    fn read<S: Storage>(&mut self, storage: &mut S, record: &Record) -> Result<&[u16], S::Error> {
        let length = record.name_bytes as usize / 2;
        let name = self.units.get_mut(..length).ok_or(BAD_NAME)?;
        for (unit, at) in name.iter_mut().zip((record.name_at..).step_by(2)) {
            let mut bytes = [0; 2];
            storage.read(at, &mut bytes)?;
            *unit = u16::from_le_bytes(bytes);
        }
        if misleads(name) || !record.name_bytes.is_multiple_of(2) {
            return Err(BAD_NAME.into());
        }
        Ok(name)
    }
}

/// Whether a path that ends in `name` would lead whoever walks the tree somewhere else.
fn misleads(name: &[u16]) -> bool {
    const DOT: u16 = b'.' as u16;
    let ascii = |unit: &u16| u8::try_from(*unit).ok();
    // White space at the end of a path is ignored.
    let is_space = |unit: &&u16| ascii(unit).is_some_and(|byte| byte.is_ascii_whitespace());
    let spaces = name.iter().rev().take_while(is_space).count();
    let ends_name = |unit| matches!(ascii(unit), Some(0 | b'/' | b'\\'));
    matches!(name[..name.len() - spaces], [] | [DOT] | [DOT, DOT]) || name.iter().any(ends_name)
}

impl Chain {
    fn new(first: u32) -> Self {
        Self {
            next: first,
            mark: NONE,
            steps: 0,
        }
    }

    /// The link to visit. The caller then sets `next`.
    fn step(&mut self) -> Result<Option<u32>, Damaged> {
        if self.next == NONE {
            return Ok(None);
        }
        if self.next == self.mark {
            return Err(CIRCLE);
        }
        self.steps = self.steps.checked_add(1).ok_or(CIRCLE)?;
        if self.steps.is_power_of_two() {
            self.mark = self.next;
        }
        Ok(Some(self.next))
    }
}

/// Reads the first `count` of the words, and leaves the rest 0.
fn read_words<S: Storage, const MOST: usize>(
    storage: &mut S,
    offset: u64,
    count: usize,
) -> Result<[u32; MOST], S::Error> {
    let mut words = [[0; 4]; MOST];
    storage.read(offset, words[..count].as_flattened_mut())?;
    Ok(words.map(u32::from_le_bytes))
}
