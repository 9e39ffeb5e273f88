//! Reads an SMDH as a menu would. It shares no code with the packer.

/// Five bits of red, six of green and five of blue.
pub type Colour = [u16; 3];

pub struct MenuEntry {
    /// The title, the description and the author.
    pub texts: [String; 3],
    /// The icons of 24 and 48 pixels a side, as rows from the top.
    pub icons: [Vec<Vec<Colour>>; 2],
}

impl MenuEntry {
    pub fn read(smdh: &[u8]) -> Self {
        assert_eq!((&smdh[..4], smdh.len()), (&b"SMDH"[..], 0x36C0));
        let english = &smdh[0x208..0x408];
        assert!(smdh[8..0x2008].chunks(0x200).all(|other| other == english));
        assert_eq!(smdh[0x2018..0x201C], [0xFF; 4], "free of regions");
        Self {
            texts: [0..0x80, 0x80..0x180, 0x180..0x200].map(|field| text(&english[field])),
            icons: [icon(&smdh[0x2040..], 24), icon(&smdh[0x24C0..], 48)],
        }
    }
}

fn half(bytes: &[u8], index: usize) -> u16 {
    u16::from_le_bytes([bytes[2 * index], bytes[2 * index + 1]])
}

fn text(field: &[u8]) -> String {
    let units = (0..).map(|index| half(field, index));
    let units: Vec<u16> = units.take_while(|&unit| unit != 0).collect();
    String::from_utf16(&units).expect("no half of a surrogate pair")
}

fn icon(tiles: &[u8], side: usize) -> Vec<Vec<Colour>> {
    const COLUMN_STEPS: [usize; 8] = [0, 1, 4, 5, 16, 17, 20, 21];
    const ROW_STEPS: [usize; 8] = [0, 2, 8, 10, 32, 34, 40, 42];
    let pixel = |x: usize, y: usize| {
        let tile = y / 8 * (side / 8) + x / 8;
        let value = half(tiles, 64 * tile + COLUMN_STEPS[x % 8] + ROW_STEPS[y % 8]);
        [value / 2048, value / 32 % 64, value % 32]
    };
    let row = |y| (0..side).map(|x| pixel(x, y)).collect();
    (0..side).map(row).collect()
}
