//! Writes the `.3dsx` file format.

use std::collections::BTreeSet;

use super::image::Image;

const HEADER_SIZE: u16 = 32;
/// With the three words that locate an SMDH and a RomFS.
const EXTENDED_HEADER_SIZE: u16 = 44;
const NO_ROMFS: usize = 0;
/// Two lists a segment. Luma3DS misreads a file that has more.
const RELOCATION_HEADER_SIZE: u16 = 8;
const VERSION: u32 = 0;
const FLAGS: u32 = 0;

/// Tells a loader to pass over some words, then patch some.
struct Record {
    skip: u16,
    patch: u16,
}

/// What follows the program.
pub struct Extension<'a> {
    pub smdh: &'a [u8],
    pub has_romfs: bool,
}

/// The file up to its RomFS, which is last.
pub fn file(image: &Image, extension: Option<Extension>) -> Vec<u8> {
    let Some(Extension { smdh, has_romfs }) = extension else {
        return program(image, HEADER_SIZE);
    };
    // The program and the SMDH are whole words, so the RomFS is aligned as it must be.
    let mut file = program(image, EXTENDED_HEADER_SIZE);
    let smdh_offset = file.len();
    file.extend(smdh);
    let romfs_offset = if has_romfs { file.len() } else { NO_ROMFS };

    let fields = [smdh_offset, smdh.len(), romfs_offset];
    let fields = fields.map(|field| (field as u32).to_le_bytes());
    file[HEADER_SIZE.into()..EXTENDED_HEADER_SIZE.into()].copy_from_slice(fields.as_flattened());
    file
}

/// The header, with any extension left blank, then the segments and their records.
fn program(image: &Image, header_size: u16) -> Vec<u8> {
    let [code, read_only, data] = &image.segments;
    let bss_size = data.memory_size - data.bytes.len() as u32;
    let lists: Vec<Vec<Record>> = image
        .segments
        .iter()
        .flat_map(|segment| [records(&segment.absolute), records(&segment.relative)])
        .collect();

    let mut file = b"3DSX".to_vec();
    file.extend(header_size.to_le_bytes());
    file.extend(RELOCATION_HEADER_SIZE.to_le_bytes());
    for field in [
        VERSION,
        FLAGS,
        code.memory_size,
        read_only.memory_size,
        data.memory_size,
        bss_size,
    ] {
        file.extend(field.to_le_bytes());
    }
    file.resize(header_size.into(), 0);
    for list in &lists {
        file.extend((list.len() as u32).to_le_bytes());
    }
    for segment in &image.segments {
        file.extend(&segment.bytes);
    }
    for record in lists.iter().flatten() {
        file.extend(record.skip.to_le_bytes());
        file.extend(record.patch.to_le_bytes());
    }
    file
}

fn records(word_indices: &BTreeSet<u32>) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    let mut next = 0;
    for &index in word_indices {
        let mut gap = index - next;
        next = index + 1;
        if let Some(run) = records.last_mut()
            && gap == 0
            && run.patch < u16::MAX
        {
            run.patch += 1;
            continue;
        }
        while gap > u32::from(u16::MAX) {
            records.push(Record {
                skip: u16::MAX,
                patch: 0,
            });
            gap -= u32::from(u16::MAX);
        }
        records.push(Record {
            skip: gap as u16,
            patch: 1,
        });
    }
    records
}
