//! Reads a 3DSX file and relocates it.

use leveret_sim::driver::Address;

use crate::memory::PAGE_SIZE;

const MAGIC: &[u8] = b"3DSX";
const SHORTEST_HEADER: usize = 32;
const RELOCATION_HEADER_SIZE: u16 = 8;
/// All the memory that an application has on a New 3DS.
const LARGEST_IMAGE: u64 = 124 << 20;
const END_OF_USER_MEMORY: u64 = 0x4000_0000;
const SUBTYPE_SHIFT: u32 = 28;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    #[error("it is not a 3DSX file: it does not start with `3DSX`")]
    Foreign,
    #[error("it is an ELF file, and must first be packed into a 3DSX (`cargo leveret pack`)")]
    Elf,
    #[error("the file is truncated: it ends inside its {0}")]
    Truncated(&'static str),
    #[error("its header claims to be {0} bytes long, and the shortest is {SHORTEST_HEADER}")]
    HeaderTooShort(usize),
    #[error("its relocation headers are {0} bytes long, and Luma3DS reads only those of 8")]
    RelocationHeaderSize(u16),
    #[error("it has no code")]
    NoCode,
    #[error("its BSS of {bss} bytes is larger than the data segment of {data} that includes it")]
    BssTooLarge { bss: u32, data: u32 },
    #[error("it needs {0} bytes of memory, which is more than an application has")]
    TooLarge(u64),
    #[error("the base {0} must be a multiple of 0x1000, above 0, with the image below 0x40000000")]
    BadBase(Address),
    #[error("a relocation lies beyond the end of the {0}")]
    RelocationOutside(&'static str),
    #[error("the relocation at {address} has the unknown subtype {subtype}")]
    RelocationSubtype { address: Address, subtype: u32 },
}

#[derive(Debug)]
pub struct Segment {
    pub address: Address,
    /// What the file holds. BSS follows it.
    pub bytes: Vec<u8>,
    /// In memory, with BSS, rounded up to whole pages.
    pub size: u32,
}

/// A program whose addresses are final.
#[derive(Debug)]
pub struct Image {
    pub code: Segment,
    pub read_only: Segment,
    pub data: Segment,
}

#[derive(Clone, Copy)]
enum Relocation {
    Absolute,
    Relative,
}

struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: usize, part: &'static str) -> Result<&'a [u8], LoadError> {
        let bytes = self.rest.split_off(..count);
        bytes.ok_or(LoadError::Truncated(part))
    }

    fn u16(&mut self, part: &'static str) -> Result<u16, LoadError> {
        let bytes = self.bytes(2, part)?;
        Ok(u16::from_le_bytes([bytes[0], bytes[1]]))
    }

    fn u32(&mut self, part: &'static str) -> Result<u32, LoadError> {
        Ok(u32::from(self.u16(part)?) | u32::from(self.u16(part)?) << 16)
    }
}

struct Header {
    /// Of the code, the read-only data, and the data with its BSS.
    sizes: [u32; 3],
    bss_size: u32,
    /// For each segment, how many absolute and how many relative records it has.
    record_counts: [[u32; 2]; 3],
}

impl Header {
    fn read(reader: &mut Reader) -> Result<Self, LoadError> {
        const PART: &str = "header";
        if reader.rest.starts_with(b"\x7FELF") {
            return Err(LoadError::Elf);
        }
        if !reader.rest.starts_with(MAGIC) && !MAGIC.starts_with(reader.rest) {
            return Err(LoadError::Foreign);
        }
        reader.bytes(MAGIC.len(), PART)?;
        let header_size = usize::from(reader.u16(PART)?);
        let relocation_header_size = reader.u16(PART)?;
        let _version_and_flags = reader.bytes(8, PART)?;
        let sizes = [reader.u32(PART)?, reader.u32(PART)?, reader.u32(PART)?];
        let bss_size = reader.u32(PART)?;

        let extension_size = header_size.checked_sub(SHORTEST_HEADER);
        let extension_size = extension_size.ok_or(LoadError::HeaderTooShort(header_size))?;
        reader.bytes(extension_size, PART)?;
        if relocation_header_size != RELOCATION_HEADER_SIZE {
            return Err(LoadError::RelocationHeaderSize(relocation_header_size));
        }
        let mut record_counts = [[0; 2]; 3];
        for count in record_counts.as_flattened_mut() {
            *count = reader.u32("relocation headers")?;
        }
        Ok(Self {
            sizes,
            bss_size,
            record_counts,
        })
    }

    /// Rules out every overflow in laying the image out at `base`.
    fn check(&self, base: Address) -> Result<(), LoadError> {
        let [code, _, data] = self.sizes;
        if code < 4 {
            return Err(LoadError::NoCode);
        }
        if self.bss_size > data {
            let bss = self.bss_size;
            return Err(LoadError::BssTooLarge { bss, data });
        }
        let in_pages = |size: u32| u64::from(size).next_multiple_of(PAGE_SIZE.into());
        let total: u64 = self.sizes.into_iter().map(in_pages).sum();
        if total > LARGEST_IMAGE {
            return Err(LoadError::TooLarge(total));
        }
        let fits = u64::from(base.0) + total < END_OF_USER_MEMORY;
        if base.0 == 0 || !base.0.is_multiple_of(PAGE_SIZE) || !fits {
            return Err(LoadError::BadBase(base));
        }
        Ok(())
    }
}

impl Image {
    pub fn load(file: &[u8], base: Address) -> Result<Self, LoadError> {
        const NAMES: [&str; 3] = ["code", "read-only data", "data"];
        let mut reader = Reader { rest: file };
        let header = Header::read(&mut reader)?;
        header.check(base)?;

        let mut next_address = base;
        let mut read_segment = |index: usize, bss_size: u32| {
            let stored = (header.sizes[index] - bss_size) as usize;
            let segment = Segment {
                address: next_address,
                bytes: reader.bytes(stored, NAMES[index])?.to_vec(),
                size: header.sizes[index].next_multiple_of(PAGE_SIZE),
            };
            next_address = next_address.offset(segment.size);
            Ok(segment)
        };
        let mut segments = [
            read_segment(0, 0)?,
            read_segment(1, 0)?,
            read_segment(2, header.bss_size)?,
        ];

        for (index, segment) in segments.iter_mut().enumerate() {
            let [absolute, relative] = header.record_counts[index];
            let lists = [
                (Relocation::Absolute, absolute),
                (Relocation::Relative, relative),
            ];
            for (kind, records) in lists {
                segment.relocate(NAMES[index], kind, records, &mut reader, base)?;
            }
        }
        let [code, read_only, data] = segments;
        Ok(Self {
            code,
            read_only,
            data,
        })
    }
}

impl Segment {
    fn relocate(
        &mut self,
        name: &'static str,
        kind: Relocation,
        records: u32,
        reader: &mut Reader,
        base: Address,
    ) -> Result<(), LoadError> {
        let (words, _) = self.bytes.as_chunks_mut::<4>();
        let mut position = 0_usize;
        for _ in 0..records {
            position = position.saturating_add(reader.u16("relocations")?.into());
            for _ in 0..reader.u16("relocations")? {
                let word = words.get_mut(position);
                let word = word.ok_or(LoadError::RelocationOutside(name))?;
                let address = self.address.offset(4 * position as u32);
                *word = patch(kind, u32::from_le_bytes(*word), address, base)?.to_le_bytes();
                position += 1;
            }
        }
        Ok(())
    }
}

fn patch(kind: Relocation, word: u32, address: Address, base: Address) -> Result<u32, LoadError> {
    let subtype = word >> SUBTYPE_SHIFT;
    let target = base.offset(word & ((1 << SUBTYPE_SHIFT) - 1)).0;
    match (kind, subtype) {
        (Relocation::Absolute, 0) => Ok(target),
        (Relocation::Relative, 0) => Ok(target.wrapping_sub(address.0)),
        (Relocation::Relative, 1) => Ok(target.wrapping_sub(address.0) & !(1 << 31)),
        _ => Err(LoadError::RelocationSubtype { address, subtype }),
    }
}

#[cfg(test)]
mod tests;
