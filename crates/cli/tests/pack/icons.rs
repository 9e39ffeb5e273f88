//! Icons, from PNGs as people save them.

use std::collections::HashSet;
use std::fs;

use png::BitDepth::{self, Eight, One, Sixteen};
use png::ColorType::{self, Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};

use crate::assert_refused;
use crate::assets::pack_with;
use crate::files::dir_with_game;
use crate::menu::Colour;

const BLACK: Colour = [0, 0, 0];
const WHITE: Colour = [31, 63, 31];
const GREY: Colour = [15, 31, 15];
const RED: Colour = [31, 0, 0];
const BLUE: Colour = [0, 0, 31];

/// An indexed one has two colours: red, and a transparent green.
fn png(size: (u32, u32), kind: ColorType, depth: BitDepth, samples: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.0, size.1);
    encoder.set_color(kind);
    encoder.set_depth(depth);
    if kind == Indexed {
        encoder.set_palette(&[255, 0, 0, 0, 255, 0]);
        encoder.set_trns(&[255, 0]);
    }
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(samples).unwrap();
    writer.finish().unwrap();
    file
}

fn icons_of(file: &[u8]) -> Result<[Vec<Vec<Colour>>; 2], String> {
    let dir = dir_with_game();
    fs::write(dir.path().join("My Icon.PNG"), file).unwrap();
    Ok(pack_with(dir.path(), &["--icon", "My Icon.PNG"])?
        .entry
        .icons)
}

#[test]
fn every_pixel_of_a_picture_of_the_right_size_keeps_its_place() {
    let colour = |x: u16, y: u16| [x % 32, y, x / 32];
    let row = |y| (0..48).map(|x| colour(x, y)).collect();
    let rows: Vec<Vec<Colour>> = (0..48).map(row).collect();
    let widen = |[red, green, blue]: Colour| [red * 8, green * 4, blue * 8].map(|wide| wide as u8);
    let samples: Vec<u8> = rows.concat().into_iter().flat_map(widen).collect();
    let [_, large] = icons_of(&png((48, 48), Rgb, Eight, &samples)).unwrap();
    assert_eq!(large, rows);
}

#[test]
fn every_kind_of_png_gives_its_colours_with_white_behind() {
    // The top half and the bottom half. A row of single bits takes a whole byte.
    let cases: [(_, _, [&[u8]; 2], _); 8] = [
        (Grayscale, One, [&[0x00], &[0xC0]], [BLACK, WHITE]),
        (Grayscale, Eight, [&[124; 2], &[0; 2]], [GREY, BLACK]),
        (
            Grayscale,
            Sixteen,
            [&[124, 255, 124, 255], &[0; 4]],
            [GREY, BLACK],
        ),
        (
            GrayscaleAlpha,
            Eight,
            [&[0, 130, 0, 130], &[0; 4]],
            [GREY, WHITE],
        ),
        (Indexed, One, [&[0x00], &[0xC0]], [RED, WHITE]),
        (Indexed, Eight, [&[1; 2], &[0; 2]], [WHITE, RED]),
        (
            Rgba,
            Eight,
            [&[0, 0, 255, 255].repeat(2), &[0; 8]],
            [BLUE, WHITE],
        ),
        (
            Rgb,
            Sixteen,
            [&[255, 0, 0, 0, 0, 0].repeat(2), &[0; 12]],
            [RED, BLACK],
        ),
    ];
    for (kind, depth, rows, [top, bottom]) in cases {
        for icon in icons_of(&png((2, 2), kind, depth, &rows.concat())).unwrap() {
            let half = icon.len() * icon.len() / 2;
            let expected = [vec![top; half], vec![bottom; half]].concat();
            assert!(icon.concat() == expected, "{kind:?}, {depth:?}: {icon:?}");
        }
    }
}

#[test]
fn a_large_wide_picture_is_scaled_down_and_centred() {
    let row = [[255, 0, 0].repeat(100), [0, 0, 255].repeat(100)].concat();
    for icon in icons_of(&png((200, 100), Rgb, Eight, &row.repeat(100))).unwrap() {
        let quarter = icon.len() / 4;
        for (y, row) in icon.iter().enumerate() {
            let is_picture = (quarter..3 * quarter).contains(&y);
            let expected = if is_picture { [RED, BLUE] } else { [WHITE; 2] };
            assert_eq!([row[0], row[row.len() - 1]], expected, "row {y}");
        }
    }
}

#[test]
fn a_picture_too_thin_to_scale_keeps_one_column() {
    let [small, _] = icons_of(&png((1, 500), Grayscale, Eight, &[0; 500])).unwrap();
    assert_eq!(small[0][10..13], [WHITE, BLACK, WHITE]);
}

#[test]
fn a_huge_picture_is_refused_by_its_header() {
    icons_of(&png((4096, 1), Grayscale, Eight, &[0; 4096])).unwrap();
    for (width, height) in [(4097, 1), (1, 4097), (20_000, 20_000), (1 << 30, 1 << 30)] {
        let mut file = Vec::new();
        let mut writer = png::Encoder::new(&mut file, width, height)
            .write_header()
            .unwrap();
        // With no pixels, a decoder that got this far would call the file damaged.
        writer.write_chunk(png::chunk::IDAT, &[]).unwrap();
        drop(writer);
        assert_refused(icons_of(&file), &["My Icon.PNG", "may have 4096 pixels"]);
    }
}

#[test]
fn a_program_without_an_icon_gets_a_drawing() {
    let packed = pack_with(dir_with_game().path(), &["--title", "Hop"]).unwrap();
    for icon in packed.entry.icons {
        let colours: HashSet<Colour> = icon.concat().into_iter().collect();
        assert!(colours.len() > 4, "{colours:?}");
    }
}

#[test]
fn what_is_not_a_whole_png_is_refused() {
    let whole = png((48, 48), Grayscale, Eight, &[7; 48 * 48]);
    let truncated = &whole[..whole.len() / 2];
    assert_refused(icons_of(truncated), &["My Icon.PNG", "cannot be decoded"]);
    assert_refused(icons_of(b""), &["My Icon.PNG", "not a PNG"]);
    assert_refused(icons_of(b"\xFF\xD8\xFF\xE0"), &["jpeg", "save it as a PNG"]);
    let missing = pack_with(dir_with_game().path(), &["--icon", "absent.png"]);
    assert_refused(missing, &["cannot use absent.png as the icon"]);
}
