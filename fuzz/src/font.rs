//! The reader of the system's font. It never panics, and a glyph stays within the ranges it is given.
#![no_main]

#[path = "../../src/devices/screen/system_font/format.rs"]
mod format;
#[path = "../../src/devices/screen/system_font/scaling.rs"]
mod scaling;

use format::Font;
use leveret_fuzz::bytes_of;
use scaling::Scale;

const ADDRESS: u32 = 0x1800_0080;
const CHARACTERS: [char; 9] = ['\0', 'A', 'B', 'C', 'Ж', 'З', 'あ', '\u{FFFF}', '🐇'];

libfuzzer_sys::fuzz_target!(init: leveret_fuzz::seed("font", [sample()]), |file: &[u8]| {
    let Some(font) = Font::read(file, ADDRESS) else { return };
    let chosen_height = file[file.len() - 1].max(1);
    for character in CHARACTERS {
        let Some(picture) = font.picture(font.glyph(character)) else { continue };
        for height in [15, chosen_height] {
            let (across, down) = (0..48, 1..40);
            let scale = Scale::new(font.line_height, height);
            scale.draw(&picture, across.clone(), down.clone(), |x, y, coverage| {
                assert!(across.contains(&x) && down.contains(&y) && coverage > 0);
            });
        }
    }
});

/// Four glyphs on one sheet of 16 × 16, and a map of each kind.
fn sample() -> Vec<u8> {
    let name = |name: &[u8; 4]| u32::from_le_bytes(*name);
    let link = |word: u32| ADDRESS + 4 * word;
    let header = [name(b"CFNU"), 0x0014_FEFF, 0x0300_0000, 0, 6];
    let info = [
        name(b"FINF"),
        0x20,
        0x0000_0801,
        0x0107_0700,
        link(13),
        link(19),
        link(24),
        0,
    ];
    let sheets = [
        0x0706_0707,
        128,
        0x000B_0001,
        0x0002_0002,
        0x0010_0010,
        link(36),
    ];
    let widths = [0x0003_0000, 0, 0x0107_0700, 0x06FF_0705, 0x0707_0006];
    let range = [0x0042_0041, 0, link(28), 0];
    let table = [0x0417_0416, 1, link(32), 0xFFFF_0002];
    let list = [0xFFFF_0000, 2, 0, 0x3042_0001];
    // The list's one index is the first half of the sheet.
    let sheet = [0xF1F0_0003; 32];
    let parts: [&[u32]; _] = [
        &header, &info, &sheets, &widths, &range, &table, &list, &sheet,
    ];
    let file = bytes_of(&parts.concat());
    let font = Font::read(&file, ADDRESS).expect("the sample is sound");
    let indices = ['B', 'Ж', 'З', 'あ'].map(|character| font.index_of(character));
    assert_eq!(indices, [Some(1), Some(2), None, Some(3)]);
    file
}
