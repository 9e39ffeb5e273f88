//! Reads an image as a program on the console would. It shares no code with the builder.

use std::collections::BTreeMap;

const END: usize = 0xFFFF_FFFF;

/// Each path with its contents. A directory's path ends in `/`, and it has none.
pub type Listing = BTreeMap<String, Vec<u8>>;

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

struct Table<'a> {
    buckets: &'a [u8],
    records: &'a [u8],
    /// Where a record's name starts. Its length and the next in the bucket come just before.
    name_at: usize,
}

impl Table<'_> {
    fn name(&self, record: usize) -> Vec<u16> {
        let start = record + self.name_at;
        let bytes = &self.records[start..start + word(self.records, start - 4)];
        let units = bytes.chunks(2);
        units
            .map(|unit| u16::from_le_bytes([unit[0], unit[1]]))
            .collect()
    }

    fn look_up(&self, parent: usize, name: &[u16]) -> usize {
        let mut hash = parent as u32 ^ 0x075B_CD15;
        for &unit in name {
            hash = hash.rotate_left(27) ^ unit as u32;
        }
        let mut record = word(self.buckets, hash as usize % (self.buckets.len() / 4) * 4);
        while word(self.records, record) != parent || self.name(record) != name {
            record = word(self.records, record + self.name_at - 8);
            assert_ne!(record, END, "a listed name is not in its bucket");
        }
        record
    }

    /// The names and records from `first` on, each of which a look-up must find too.
    fn siblings(&self, parent: usize, first: usize) -> Vec<(String, usize)> {
        let mut found = Vec::new();
        let mut record = first;
        while record != END {
            assert_eq!(record % 4, 0);
            let name = self.name(record);
            assert_eq!(self.look_up(parent, &name), record);
            found.push((String::from_utf16(&name).unwrap(), record));
            record = word(self.records, record + 4);
        }
        found
    }
}

pub fn list(image: &[u8]) -> Listing {
    assert_eq!(word(image, 0), 0x28, "the header's size");
    let part = |at| &image[word(image, at)..][..word(image, at + 4)];
    let table = |at, name_at| Table {
        buckets: part(at),
        records: part(at + 8),
        name_at,
    };
    let (directories, files) = (table(0x04, 0x18), table(0x14, 0x20));
    let data = &image[word(image, 0x24)..];
    assert_eq!(directories.look_up(0, &[]), 0, "the root");

    let mut listing = Listing::new();
    let mut unvisited = vec![(String::new(), 0)];
    while let Some((path, directory)) = unvisited.pop() {
        let first_file = word(directories.records, directory + 12);
        for (name, file) in files.siblings(directory, first_file) {
            let [offset, offset_high, size, size_high] =
                [8, 12, 16, 20].map(|at| word(files.records, file + at));
            assert_eq!([offset % 16, offset_high, size_high], [0, 0, 0]);
            listing.insert(format!("{path}{name}"), data[offset..][..size].to_vec());
        }
        let first_directory = word(directories.records, directory + 8);
        for (name, child) in directories.siblings(directory, first_directory) {
            listing.insert(format!("{path}{name}/"), Vec::new());
            unvisited.push((format!("{path}{name}/"), child));
        }
    }
    listing
}

pub fn listing(entries: &[(&str, &str)]) -> Listing {
    let entries = entries.iter();
    entries
        .map(|&(path, text)| (path.into(), text.into()))
        .collect()
}
