//! Writes the `.3dsx` file format.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::image::Image;
use crate::assets::Attachments;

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

pub fn file(image: &Image, attachments: Option<&Attachments>) -> Result<Vec<u8>> {
    let Some(Attachments { smdh, romfs }) = attachments else {
        return Ok(program(image, HEADER_SIZE));
    };
    // The program and the SMDH are whole words, so the RomFS is aligned as it must be.
    let mut file = program(image, EXTENDED_HEADER_SIZE);
    let smdh_offset = file.len();
    file.extend(smdh);
    let romfs_offset = romfs.map_or(NO_ROMFS, |_| file.len());
    let romfs = romfs.unwrap_or_default();
    ensure!(
        u32::try_from(file.len() + romfs.len()).is_ok(),
        "with its RomFS it reaches 4 GiB, which no file on an SD card can"
    );
    file.extend(romfs);

    let extension = [smdh_offset, smdh.len(), romfs_offset];
    let extension = extension.map(|field| (field as u32).to_le_bytes());
    file[HEADER_SIZE.into()..EXTENDED_HEADER_SIZE.into()].copy_from_slice(extension.as_flattened());
    Ok(file)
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
