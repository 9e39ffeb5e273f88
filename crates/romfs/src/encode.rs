//! Writes the level 3 format: a header, a table of directories, one of files, and the data.
//!
//! A record links to another by its offset in their table. Each table follows its hash buckets.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use crate::tree::{Contents, Directory};
use crate::{Error, MAX_IMAGE_SIZE};

const HEADER_SIZE: usize = 0x28;
/// The link that leads nowhere.
const NONE: u32 = u32::MAX;
/// As in retail images.
const DATA_ALIGNMENT: u64 = 16;
/// How much of a host's file is in memory at once.
const PIECE_SIZE: usize = 128 * 1024;

// Both kinds of record start with their parent and their next sibling.
const SIBLING: usize = 4;
const FIRST_DIRECTORY: usize = 8;
const FIRST_FILE: usize = 12;

/// The offset of a record in its table.
#[derive(Clone, Copy)]
struct Link(u32);

struct Table {
    buckets: Vec<u32>,
    records: Vec<u8>,
}

impl Table {
    fn for_entries(count: usize) -> Self {
        // The hash rotates and never mixes, so only a prime count spreads it well.
        let mut buckets = count.max(3);
        while (2..=buckets.isqrt()).any(|factor| buckets.is_multiple_of(factor)) {
            buckets += 1;
        }
        Self {
            buckets: vec![NONE; buckets],
            records: Vec::new(),
        }
    }

    /// `details` are the fields that differ between the two kinds of record.
    fn push(&mut self, parent: Link, details: &[u8], name: &str) -> Link {
        // A table that outgrows its links also outgrows the image, which is then refused.
        let link = Link(self.records.len() as u32);
        let bucket = hash(parent, name) as usize % self.buckets.len();
        let next_in_bucket = std::mem::replace(&mut self.buckets[bucket], link.0);
        let name: Vec<u8> = name.encode_utf16().flat_map(u16::to_le_bytes).collect();

        self.records.extend(parent.0.to_le_bytes());
        self.records.extend(NONE.to_le_bytes());
        self.records.extend(details);
        self.records.extend(next_in_bucket.to_le_bytes());
        self.records.extend((name.len() as u32).to_le_bytes());
        self.records.extend(name);
        pad(&mut self.records, 4);
        link
    }

    fn set(&mut self, record: Link, field: usize, target: Link) {
        let start = record.0 as usize + field;
        self.records[start..start + 4].copy_from_slice(&target.0.to_le_bytes());
    }
}

fn hash(parent: Link, name: &str) -> u32 {
    let mut hash = parent.0 ^ 123_456_789;
    for unit in name.encode_utf16() {
        hash = hash.rotate_right(5) ^ u32::from(unit);
    }
    hash
}

struct Layout<'a> {
    directories: Table,
    files: Table,
    /// In the order of the data area.
    contents: Vec<&'a Contents>,
    data_size: u64,
}

impl<'a> Layout<'a> {
    fn of(root: &'a Directory) -> Self {
        let (directory_count, file_count) = count(root);
        let mut layout = Self {
            directories: Table::for_entries(directory_count),
            files: Table::for_entries(file_count),
            contents: Vec::new(),
            data_size: 0,
        };
        // The root comes first, and is its own parent.
        let root_link = layout.push_directory(Link(0), "");
        let mut waiting = VecDeque::from([(root_link, root)]);
        while let Some((parent, directory)) = waiting.pop_front() {
            let mut previous = None;
            for (name, child) in &directory.directories {
                let link = layout.push_directory(parent, name);
                match previous.replace(link) {
                    Some(previous) => layout.directories.set(previous, SIBLING, link),
                    None => layout.directories.set(parent, FIRST_DIRECTORY, link),
                }
                waiting.push_back((link, child));
            }
            let mut previous = None;
            for (name, contents) in &directory.files {
                let link = layout.push_file(parent, name, contents);
                match previous.replace(link) {
                    Some(previous) => layout.files.set(previous, SIBLING, link),
                    None => layout.directories.set(parent, FIRST_FILE, link),
                }
            }
        }
        layout
    }

    fn push_directory(&mut self, parent: Link, name: &str) -> Link {
        let no_children = [NONE, NONE].map(u32::to_le_bytes);
        self.directories
            .push(parent, no_children.as_flattened(), name)
    }

    fn push_file(&mut self, parent: Link, name: &str, contents: &'a Contents) -> Link {
        let offset = self.data_size.next_multiple_of(DATA_ALIGNMENT);
        self.data_size = offset + contents.size();
        self.contents.push(contents);
        let extent = [offset, contents.size()].map(u64::to_le_bytes);
        self.files.push(parent, extent.as_flattened(), name)
    }
}

/// The numbers of directories, this one included, and of files.
fn count(directory: &Directory) -> (usize, usize) {
    let (mut directories, mut files) = (1, directory.files.len());
    for (directories_below, files_below) in directory.directories.values().map(count) {
        directories += directories_below;
        files += files_below;
    }
    (directories, files)
}

/// A tree that has been laid out. Only its tables are in memory.
pub struct Image<'a> {
    /// The header and the tables, up to where the data starts.
    index: Vec<u8>,
    contents: Vec<&'a Contents>,
    size: u64,
}

impl<'a> Image<'a> {
    pub(crate) fn of(root: &'a Directory) -> Result<Self, Error> {
        let layout = Layout::of(root);
        let mut header = vec![HEADER_SIZE];
        let mut index = vec![0; HEADER_SIZE];
        for table in [layout.directories, layout.files] {
            let buckets = table.buckets.iter().flat_map(|link| link.to_le_bytes());
            for part in [buckets.collect(), table.records] {
                header.extend([index.len(), part.len()]);
                index.extend(part);
            }
        }
        pad(&mut index, DATA_ALIGNMENT as usize);
        header.push(index.len());

        let size = (index.len() as u64 + layout.data_size).next_multiple_of(4);
        if size > MAX_IMAGE_SIZE {
            return Err(Error::TooLarge(size));
        }
        for (word, value) in index.as_chunks_mut().0.iter_mut().zip(header) {
            *word = (value as u32).to_le_bytes();
        }
        Ok(Self {
            index,
            contents: layout.contents,
            size,
        })
    }

    /// In bytes. It is a multiple of 4.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Writes the image, and reads the host's files a piece at a time as it goes.
    pub fn write_to(&self, output: &mut dyn Write) -> Result<(), Error> {
        const PADDING: [u8; DATA_ALIGNMENT as usize] = [0; _];
        let mut write = |bytes: &[u8]| output.write_all(bytes).map_err(Error::Write);
        write(&self.index)?;
        let mut position = self.index.len() as u64;
        for contents in &self.contents {
            let start = position.next_multiple_of(DATA_ALIGNMENT);
            write(&PADDING[..(start - position) as usize])?;
            match contents {
                Contents::Memory(bytes) => write(bytes)?,
                Contents::Host { path, size } => copy(path, *size, &mut write)?,
            }
            position = start + contents.size();
        }
        write(&PADDING[..(self.size - position) as usize])
    }
}

/// Not `io::copy`, whose error would not say which side failed.
fn copy(
    path: &Path,
    size: u64,
    mut write: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    let unreadable = |cause| Error::Read(path.into(), cause);
    let file = File::open(path).map_err(unreadable)?;
    let mut file = BufReader::with_capacity(PIECE_SIZE, file);
    let mut left = size;
    loop {
        let piece = file.fill_buf().map_err(unreadable)?;
        let length = piece.len();
        match (length, left) {
            (0, 0) => return Ok(()),
            (1.., _) if length as u64 <= left => write(piece)?,
            _ => return Err(Error::Changed(path.into())),
        }
        file.consume(length);
        left -= length as u64;
    }
}

fn pad(bytes: &mut Vec<u8>, alignment: usize) {
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
}
