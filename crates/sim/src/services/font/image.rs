//! Makes a BCFNT file of `glyphs.bin`, with each pixel doubled so that it has a console's size.

use std::ops::Range;

/// `README.md` has its layout and its licence.
const GLYPHS: &[[u8; 29]] = include_bytes!("glyphs.bin").as_chunks().0;

const CELL_WIDTH: usize = 24;
const CELL_HEIGHT: usize = 30;
const TOP_MARGIN: usize = 2;
const BASELINE: u8 = 24;

const SHEET_WIDTH: usize = 256;
const SHEET_HEIGHT: usize = 64;
const SHEET_BYTES: usize = SHEET_WIDTH * SHEET_HEIGHT / 2;
const CELLS_ACROSS: usize = SHEET_WIDTH / (CELL_WIDTH + 1);
const CELLS_DOWN: usize = SHEET_HEIGHT / (CELL_HEIGHT + 1);
const CELLS: usize = CELLS_ACROSS * CELLS_DOWN;
const FOUR_BIT_ALPHA: usize = 11;

const NO_GLYPH: usize = 0xFFFF;
const FILE_SIZE: usize = 0x0C;
/// The addresses of the sheets' description, of the first widths and of the first map.
pub(super) const LINKS: Range<usize> = 0x24..0x30;

/// A character of the model's font: its width, and 13 rows whose highest bit is the leftmost pixel.
pub fn glyph(character: char) -> Option<(usize, impl Iterator<Item = u16>)> {
    let place = GLYPHS.binary_search_by_key(&(character as usize), |bytes| Glyph(bytes).code());
    let glyph = Glyph(&GLYPHS[place.ok()?]);
    Some((glyph.0[2].into(), glyph.rows()))
}

#[derive(Clone, Copy)]
struct Glyph(&'static [u8; 29]);

impl Glyph {
    fn all() -> impl Iterator<Item = Self> {
        GLYPHS.iter().map(Self)
    }

    fn code(self) -> usize {
        u16::from_be_bytes([self.0[0], self.0[1]]).into()
    }

    fn rows(self) -> impl Iterator<Item = u16> {
        let rows = self.0[3..].as_chunks().0;
        rows.iter().copied().map(u16::from_be_bytes)
    }

    /// The columns that are stored. The blank ones before them become the glyph's offset.
    fn inked_columns(self) -> Range<usize> {
        match self.rows().fold(0, |all, row| all | row) {
            0 => 0..0,
            bits => bits.leading_zeros() as usize..16 - bits.trailing_zeros() as usize,
        }
    }

    fn widths(self) -> [u8; 3] {
        let inked = self.inked_columns();
        [inked.start as u8, inked.len() as u8, self.0[2]].map(|width| 2 * width)
    }

    fn draw(self, sheet: &mut [u8], cell: usize) {
        let left = cell % CELLS_ACROSS * (CELL_WIDTH + 1) + 1;
        let top = cell / CELLS_ACROSS * (CELL_HEIGHT + 1) + 1 + TOP_MARGIN;
        let inked = self.inked_columns();
        for (y, row) in self.rows().enumerate() {
            for column in inked.clone().filter(|column| row << column >> 15 != 0) {
                let (x, y) = (left + 2 * (column - inked.start), top + 2 * y);
                for (x, y) in [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)] {
                    let texel = texel_at(x, y);
                    sheet[texel / 2] |= 0xF << (texel % 2 * 4);
                }
            }
        }
    }
}

fn texel_at(x: usize, y: usize) -> usize {
    const SPREAD: [usize; 8] = [0, 1, 4, 5, 16, 17, 20, 21];
    let tile = y / 8 * (SHEET_WIDTH / 8) + x / 8;
    64 * tile + SPREAD[x % 8] + 2 * SPREAD[y % 8]
}

fn index_of(code: usize) -> usize {
    let found = GLYPHS.binary_search_by_key(&code, |glyph| Glyph(glyph).code());
    found.unwrap_or(NO_GLYPH)
}

struct Image {
    bytes: Vec<u8>,
    address: u32,
}

impl Image {
    fn halves(&mut self, halves: impl IntoIterator<Item = usize>) {
        let halves = halves.into_iter().map(|half| half as u16);
        self.bytes.extend(halves.flat_map(u16::to_le_bytes));
    }

    /// Adds a word of 0, and gives its place.
    fn blank_word(&mut self) -> usize {
        self.bytes.extend([0; 4]);
        self.bytes.len() - 4
    }

    fn set_word(&mut self, place: usize, word: u32) {
        self.bytes[place..][..4].copy_from_slice(&word.to_le_bytes());
    }

    fn point_here(&mut self, link: usize) {
        self.set_word(link, self.address + self.bytes.len() as u32);
    }

    /// Adds a section, and has `link` point at its contents.
    fn section<T>(&mut self, name: &[u8; 4], link: usize, fill: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.bytes.len();
        self.bytes.extend(name);
        let size = self.blank_word();
        self.point_here(link);
        let output = fill(self);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.set_word(size, (self.bytes.len() - start) as u32);
        output
    }

    fn header(&mut self) {
        const SECTIONS: usize = 7;
        let (width, height) = (CELL_WIDTH as u8, CELL_HEIGHT as u8);
        self.bytes.extend(b"CFNU");
        self.halves([0xFEFF, 0x14, 0, 0x300, 0, 0, SECTIONS, 0]);
        self.bytes.extend(b"FINF\x20\0\0\0");
        self.bytes.extend([1, height]);
        self.halves([index_of(char::REPLACEMENT_CHARACTER as usize)]);
        self.bytes.extend([0, width, width, 1]);
        self.bytes.resize(LINKS.end, 0);
        self.bytes.extend([height, width, BASELINE, 0]);
    }

    fn sheets(&mut self) {
        let (width, height) = (CELL_WIDTH as u8, CELL_HEIGHT as u8);
        let count = GLYPHS.len().div_ceil(CELLS);
        self.bytes.extend([width, height, BASELINE, width]);
        self.halves([SHEET_BYTES, 0, count, FOUR_BIT_ALPHA]);
        self.halves([CELLS_ACROSS, CELLS_DOWN, SHEET_WIDTH, SHEET_HEIGHT]);
        let link = self.blank_word();
        self.bytes
            .resize(self.bytes.len().next_multiple_of(0x80), 0);
        self.point_here(link);
        for glyphs in GLYPHS.chunks(CELLS) {
            let mut sheet = [0; SHEET_BYTES];
            for (cell, glyph) in glyphs.iter().enumerate() {
                Glyph(glyph).draw(&mut sheet, cell);
            }
            self.bytes.extend(sheet);
        }
    }

    /// Gives the link to the next, as `map` does.
    fn widths(&mut self, link: usize, glyphs: Range<usize>) -> usize {
        self.section(b"CWDH", link, |image| {
            image.halves([glyphs.start, glyphs.end - 1]);
            let next = image.blank_word();
            let widths = GLYPHS[glyphs].iter().flat_map(|it| Glyph(it).widths());
            image.bytes.extend(widths);
            next
        })
    }

    fn map(&mut self, link: usize, codes: [usize; 2], kind: usize, body: Vec<usize>) -> usize {
        self.section(b"CMAP", link, |image| {
            image.halves([codes[0], codes[1], kind, 0]);
            let next = image.blank_word();
            image.halves(body);
            next
        })
    }
}

/// It has a chain of widths and every kind of map, so that a reader needs them all.
pub(super) fn build(address: u32) -> Vec<u8> {
    let bytes = Vec::new();
    let mut image = Image { bytes, address };
    image.header();
    image.section(b"TGLP", LINKS.start, Image::sheets);

    let first_listed = index_of(0x2010);
    let link = image.widths(LINKS.start + 4, 0..first_listed);
    image.widths(link, first_listed..GLYPHS.len());

    let link = image.map(LINKS.start + 8, [0x20, 0x7E], 0, vec![index_of(0x20)]);
    let table = (0xA0..=0x491).map(index_of).collect();
    let link = image.map(link, [0xA0, 0x491], 1, table);
    let listed = Glyph::all().enumerate().skip(first_listed);
    let mut list = vec![GLYPHS.len() - first_listed];
    list.extend(listed.flat_map(|(index, glyph)| [glyph.code(), index]));
    image.map(link, [0, 0xFFFF], 2, list);

    image.set_word(FILE_SIZE, image.bytes.len() as u32);
    image.bytes
}
