//! Reading a BCFNT font as the system shares it, with addresses for its links.
//!
//! Nothing in it is trusted: whatever leads outside the file counts as missing.

use core::iter::successors;

/// Far above the 30 or so of the system's fonts.
pub(super) const TALLEST_CELL: usize = 64;
/// Ends a chain that runs in a circle.
const LONGEST_CHAIN: usize = 256;
const NO_GLYPH: u16 = 0xFFFF;

/// The file, and the address that its links take it to have.
#[derive(Clone, Copy)]
struct File<'a> {
    bytes: &'a [u8],
    address: u32,
}

impl<'a> File<'a> {
    /// All from where the link at `offset` of `record` leads. A link of 0 leads nowhere.
    fn follow(self, record: &[u8], offset: usize) -> Option<&'a [u8]> {
        let link = word(record, offset)?;
        self.bytes.get(link.checked_sub(self.address)? as usize..)
    }

    fn chain(self, first: &'a [u8], link_offset: usize) -> impl Iterator<Item = &'a [u8]> {
        successors(Some(first), move |record| self.follow(record, link_offset)).take(LONGEST_CHAIN)
    }
}

fn field<const BYTES: usize>(record: &[u8], offset: usize) -> Option<[u8; BYTES]> {
    record.get(offset..)?.first_chunk().copied()
}

fn half(record: &[u8], offset: usize) -> Option<u16> {
    field(record, offset).map(u16::from_le_bytes)
}

fn word(record: &[u8], offset: usize) -> Option<u32> {
    field(record, offset).map(u32::from_le_bytes)
}

/// The place of `key` in the range with which `record` begins.
fn place_in_range(record: &[u8], key: u16) -> Option<u16> {
    let (first, last) = (half(record, 0)?, half(record, 2)?);
    (first..=last).contains(&key).then(|| key - first)
}

#[derive(Clone, Copy)]
pub(super) struct Font<'a> {
    file: File<'a>,
    /// Never 0.
    pub(super) line_height: u8,
    substitute: u16,
    usual_widths: [u8; 3],
    widths: &'a [u8],
    maps: &'a [u8],
    sheets: Sheets<'a>,
}

/// Textures of 8 × 8 tiles, with a glyph in each cell of a grid. Every cell lies within its sheet.
#[derive(Clone, Copy)]
struct Sheets<'a> {
    bytes: &'a [u8],
    sheet_bytes: usize,
    has_nibbles: bool,
    width: usize,
    cell_width: u8,
    cell_height: u8,
    across: usize,
    down: usize,
}

/// In the font's own pixels.
#[derive(Clone, Copy)]
pub(super) struct Glyph {
    index: u16,
    /// From the pen to the picture.
    pub(super) left: i8,
    width: u8,
    pub(super) advance: u8,
}

impl<'a> Font<'a> {
    /// `None` if it is damaged, or its pictures are neither 4-bit nor 8-bit alpha.
    pub(super) fn read(bytes: &'a [u8], address: u32) -> Option<Self> {
        let file = File { bytes, address };
        let info = bytes.get(usize::from(half(bytes, 6)?)..)?;
        let is_font = bytes.starts_with(b"CFNU") || bytes.starts_with(b"CFNT");
        if !is_font || !info.starts_with(b"FINF") {
            return None;
        }
        Some(Self {
            file,
            line_height: *info.get(9).filter(|&&height| height > 0)?,
            substitute: half(info, 10)?,
            usual_widths: field(info, 12)?,
            sheets: Sheets::read(file, file.follow(info, 16)?)?,
            widths: file.follow(info, 20)?,
            maps: file.follow(info, 24)?,
        })
    }

    pub(super) fn index_of(&self, character: char) -> Option<u16> {
        let code = u16::try_from(character).ok()?;
        let mut maps = self.file.chain(self.maps, 8);
        let index = maps.find_map(|map| look_up(map, code))?;
        (index != NO_GLYPH).then_some(index)
    }

    /// Its own glyph, or else the font's substitute.
    pub(super) fn glyph(&self, character: char) -> Glyph {
        let index = self.index_of(character).unwrap_or(self.substitute);
        let listed = self.file.chain(self.widths, 4).find_map(|table| {
            let place = usize::from(place_in_range(table, index)?);
            field(table, 8 + 3 * place)
        });
        let [left, width, advance] = listed.unwrap_or(self.usual_widths);
        Glyph {
            index,
            left: left.cast_signed(),
            width,
            advance,
        }
    }

    pub(super) fn picture(&self, glyph: Glyph) -> Option<Picture<'a>> {
        let sheets = &self.sheets;
        let (index, cells) = (usize::from(glyph.index), sheets.across * sheets.down);
        let start = (index / cells).checked_mul(sheets.sheet_bytes)?;
        let (column, row) = (index % cells % sheets.across, index % cells / sheets.across);
        Some(Picture {
            sheet: sheets.bytes.get(start..)?.get(..sheets.sheet_bytes)?,
            has_nibbles: sheets.has_nibbles,
            sheet_width: sheets.width,
            left: column * (usize::from(sheets.cell_width) + 1) + 1,
            top: row * (usize::from(sheets.cell_height) + 1) + 1,
            width: glyph.width.min(sheets.cell_width).into(),
            height: sheets.cell_height.into(),
        })
    }
}

fn look_up(map: &[u8], code: u16) -> Option<u16> {
    const RANGE: u16 = 0;
    const TABLE: u16 = 1;
    const LIST: u16 = 2;
    let (place, body) = (place_in_range(map, code)?, map.get(12..)?);
    match half(map, 4)? {
        RANGE => half(body, 0)?.checked_add(place),
        TABLE => half(body, 2 * usize::from(place)),
        LIST => {
            let count = usize::from(half(body, 0)?);
            let pairs = body[2..].as_chunks::<4>().0.get(..count)?;
            let code_of = |pair: &[u8; 4]| u16::from_le_bytes([pair[0], pair[1]]);
            // No source promises that the list is sorted.
            let quickly = pairs.binary_search_by_key(&code, code_of).ok();
            let found = quickly.or_else(|| pairs.iter().position(|pair| code_of(pair) == code));
            half(&pairs[found?], 2)
        }
        _ => None,
    }
}

impl<'a> Sheets<'a> {
    fn read(file: File<'a>, record: &[u8]) -> Option<Self> {
        const ALPHA_8: u16 = 8;
        const ALPHA_4: u16 = 11;
        /// The GPU's limit.
        const LONGEST_SIDE: usize = 1024;
        let number = |offset| half(record, offset).map(usize::from);
        let [cell_width, cell_height] = field(record, 0)?;
        let (sheet_bytes, count) = (word(record, 4)? as usize, number(8)?);
        let has_nibbles = match half(record, 10)? {
            ALPHA_4 => true,
            ALPHA_8 => false,
            _ => return None,
        };
        let (across, down, width, height) = (number(12)?, number(14)?, number(16)?, number(18)?);
        let holds = |side: usize, cells: usize, cell: u8| {
            let is_tiled = side <= LONGEST_SIDE && side.is_multiple_of(8);
            is_tiled && (1..=side).contains(&(cells * (usize::from(cell) + 1)))
        };
        let is_sound = holds(width, across, cell_width)
            && holds(height, down, cell_height)
            && usize::from(cell_height) <= TALLEST_CELL
            && (width * height) >> usize::from(has_nibbles) <= sheet_bytes;
        let bytes = file
            .follow(record, 20)?
            .get(..sheet_bytes.checked_mul(count)?)?;
        is_sound.then_some(Self {
            bytes,
            sheet_bytes,
            has_nibbles,
            width,
            cell_width,
            cell_height,
            across,
            down,
        })
    }
}

/// One glyph's part of a sheet. A pixel's number there is the sum of its column's and its row's.
pub(super) struct Picture<'a> {
    sheet: &'a [u8],
    has_nibbles: bool,
    sheet_width: usize,
    left: usize,
    top: usize,
    pub(super) width: usize,
    pub(super) height: usize,
}

/// Within a tile, the bits of x and y take turns.
fn spread(coordinate: usize) -> usize {
    coordinate & 1 | (coordinate & 2) << 1 | (coordinate & 4) << 2
}

impl Picture<'_> {
    pub(super) fn column_number(&self, x: usize) -> usize {
        let x = self.left + x;
        x / 8 * 64 + spread(x)
    }

    pub(super) fn row_number(&self, y: usize) -> usize {
        let y = self.top + y;
        y / 8 * 8 * self.sheet_width + 2 * spread(y)
    }

    /// From 0 to 255.
    #[inline]
    pub(super) fn alpha(&self, number: usize) -> u8 {
        match self.has_nibbles {
            true => (self.sheet[number / 2] >> (number % 2 * 4) & 0xF) * 0x11,
            false => self.sheet[number],
        }
    }
}
