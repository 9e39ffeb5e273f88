//! Writes an SMDH: the texts and icons of a menu entry.

use image::{Rgb, RgbImage};

use super::icon::Icon;
use crate::output;

const LANGUAGES: usize = 16;
const REGIONS_AT: usize = 0x2018;
const FLAGS_AT: usize = 0x2028;
const ICONS_AT: usize = 0x2040;

const ALL_REGIONS: u32 = u32::MAX;
const VISIBLE: u32 = 1;
const TILE_SIDE: u32 = 8;

/// One text, as UTF-16 that is padded with at least one NUL to the size of its field.
pub struct Field(Vec<u16>);

impl Field {
    pub fn title(text: &str) -> Self {
        Self::fit("title", text, 0x40)
    }

    pub fn description(text: &str) -> Self {
        Self::fit("description", text, 0x80)
    }

    pub fn author(text: &str) -> Self {
        Self::fit("author", text, 0x40)
    }

    fn fit(name: &str, text: &str, field_units: usize) -> Self {
        // A manifest breaks its lines to suit the editor, not the menu.
        let line = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let room = field_units - 1;
        let mut units = Vec::new();
        for (offset, character) in line.char_indices() {
            if units.len() + character.len_utf16() > room {
                let kept = &line[..offset];
                output::warning(format_args!(
                    "the {name} is longer than the menu's {room} UTF-16 units, and is cut to `{kept}`"
                ));
                break;
            }
            units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
        }
        units.resize(field_units, 0);
        Self(units)
    }
}

/// `texts` are the title, the description and the author.
pub fn encode(texts: [&Field; 3], icon: &Icon) -> Vec<u8> {
    let mut smdh = b"SMDH\0\0\0\0".to_vec();
    // The Homebrew Menu reads the console's language, and falls back on no other.
    for _ in 0..LANGUAGES {
        let units = texts.iter().flat_map(|text| &text.0);
        smdh.extend(units.flat_map(|unit| unit.to_le_bytes()));
    }
    for (offset, setting) in [(REGIONS_AT, ALL_REGIONS), (FLAGS_AT, VISIBLE)] {
        smdh.resize(offset, 0);
        smdh.extend(setting.to_le_bytes());
    }
    smdh.resize(ICONS_AT, 0);
    append_tiles(&mut smdh, &icon.small);
    append_tiles(&mut smdh, &icon.large);
    smdh
}

fn append_tiles(smdh: &mut Vec<u8>, picture: &RgbImage) {
    for top in (0..picture.height()).step_by(TILE_SIDE as usize) {
        for left in (0..picture.width()).step_by(TILE_SIDE as usize) {
            // Morton order: the bits of an index belong to x and y in turn.
            for index in 0..TILE_SIDE * TILE_SIDE {
                let pixel = picture[(left + even_bits(index), top + even_bits(index >> 1))];
                smdh.extend(rgb565(pixel).to_le_bytes());
            }
        }
    }
}

fn even_bits(index: u32) -> u32 {
    (index & 1) | ((index >> 1) & 2) | ((index >> 2) & 4)
}

fn rgb565(Rgb(channels): Rgb<u8>) -> u16 {
    let [red, green, blue] = channels.map(u16::from);
    ((red >> 3) << 11) | ((green >> 2) << 5) | (blue >> 3)
}
