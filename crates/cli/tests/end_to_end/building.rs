//! What `cargo leveret build` puts in a file, and what it says about it.

use std::fs;

use image::{Rgb, RgbImage};
use leveret_romfs::RomFs;

use crate::project::{Project, output};
use crate::running::PROBE;
use crate::symbols;

const OWN_START: &str = include_str!("programs/own_start.rs");
const POOL_BYTES: u64 = 4 << 20;

fn word(file: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(file[offset..][..4].try_into().unwrap()) as usize
}

/// What follows the program in a `.3dsx`.
pub struct Attached {
    /// The title, the description and the author.
    pub texts: [String; 3],
    pub first_pixel: [u8; 2],
    pub romfs: Option<Vec<u8>>,
}

impl Attached {
    pub fn to(name: &str) -> Self {
        let file = fs::read(output(name)).unwrap();
        let (smdh, romfs_at) = (&file[word(&file, 0x20)..], word(&file, 0x28));
        let text = |offset: usize| {
            let units = smdh[offset..]
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(u16::from_le_bytes);
            String::from_utf16(&units.take_while(|&unit| unit != 0).collect::<Vec<_>>()).unwrap()
        };
        Self {
            texts: [0x208, 0x288, 0x388].map(text),
            first_pixel: [smdh[0x24C0], smdh[0x24C1]],
            romfs: (romfs_at != 0).then(|| file[romfs_at..].to_vec()),
        }
    }
}

pub fn romfs_with(path: &str, text: &str) -> Option<Vec<u8>> {
    let mut romfs = RomFs::new();
    romfs.add_file(path, text).unwrap();
    Some(romfs.to_bytes().unwrap())
}

#[test]
fn a_big_pool_lies_in_bss_and_adds_nothing_to_the_file() {
    PROBE.leveret("build").succeeds();
    let mut big = symbols::of("fixture-probe");
    big.retain(|symbol| symbol.size >= POOL_BYTES);
    let [arena] = &big[..] else { panic!("{big:?}") };
    assert!(arena.name.contains("BIG"), "{arena:?}");
    assert_eq!(arena.section, ".bss");
    let file_size = fs::metadata(output("fixture-probe.3dsx")).unwrap().len();
    assert!(file_size < POOL_BYTES / 8, "{file_size}");
}

#[test]
fn the_ram_of_each_pool_and_stack_is_listed_and_adds_up() {
    let ran = PROBE.leveret("build").succeeds();
    let (_, report) = ran.stderr.split_once(" RAM ").unwrap();
    let (report, _) = report.split_once("      Stacks ").unwrap();
    let rows = report
        .lines()
        .map(|line| line.trim().split_once(' ').unwrap());
    let rows: Vec<(u64, &str)> = rows
        .map(|(bytes, name)| (bytes.parse().unwrap(), name))
        .collect();
    for (name, declared) in [
        ("fixture_probe::BIG (pool)", POOL_BYTES),
        ("fixture_probe::WORKER (stack)", 20_000),
        ("fixture_probe::MAIN_STACK (stack)", 32 * 1024),
        ("fixture_probe::DIGGERS (3 stacks)", 3 * 4096),
        ("leveret::worker::BLOCKING::STACK (2 stacks)", 2 * 16384),
        ("fixture_probe::UNDO_STACK", 4096),
    ] {
        let (bytes, _) = rows.iter().find(|row| row.1 == name).expect(report);
        assert!((declared..declared + 1024).contains(bytes), "{report}");
    }
    assert!(report.contains("fixture_probe::MAIN (pool)"), "{report}");

    let total = rows[0].0;
    assert_eq!(rows[1..].iter().map(|row| row.0).sum::<u64>(), total);
    let file = fs::read(output("fixture-probe.3dsx")).unwrap();
    let loaded: usize = [0x10, 0x14, 0x18]
        .map(|size| word(&file, size))
        .iter()
        .sum();
    let stacks = rows.iter().filter(|row| row.1.contains("stack"));
    let stacks: u64 = stacks.map(|row| row.0).sum();
    assert!(
        total.abs_diff(loaded as u64 + stacks) < 64,
        "{loaded}: {report}"
    );
}

#[test]
fn a_program_without_main_gets_none_of_its_symbols() {
    // The project would not link if Leveret defined `_start` or a panic handler too.
    Project::program("fixture-own-start", OWN_START)
        .leveret("build")
        .succeeds();
    PROBE.leveret("build").succeeds();
    for part in [
        "__leveret_start",
        "MAIN_STACK",
        "report_panic",
        "leveret::rt::",
    ] {
        let holds_it = |program| !symbols::named(program, |name| name.contains(part)).is_empty();
        assert!(holds_it("fixture-probe"), "{part}");
        assert!(!holds_it("fixture-own-start"), "{part}");
    }
    let has_launch_block = |name| &fs::read(output(name)).unwrap()[0x48..0x4C] == b"_prm";
    assert!(has_launch_block("fixture-probe.3dsx"));
    assert!(!has_launch_block("fixture-own-start.3dsx"));
}

#[test]
fn the_menu_entry_comes_from_the_metadata_or_else_from_the_package() {
    let project = Project::program("fixture-assets", OWN_START);
    let manifest = fs::read_to_string(project.path().join("Cargo.toml")).unwrap();
    let details = "[package]\ndescription = 'Hops'\nauthors = ['Zoë <z@example.org>', 'Al']";
    project.write("Cargo.toml", manifest.replace("[package]", details));
    let save_icon = |name: &str, colour| {
        let picture = RgbImage::from_pixel(48, 48, Rgb(colour));
        picture.save(project.write(name, "")).unwrap();
    };
    save_icon("icon.png", [255, 0, 0]);
    save_icon("my art/blue.png", [0, 0, 255]);

    project.leveret("build").succeeds();
    let attached = Attached::to("fixture-assets.3dsx");
    assert_eq!(attached.texts, ["fixture-assets", "Hops", "Zoë, Al"]);
    assert_eq!(attached.first_pixel, [0x00, 0xF8]);
    assert_eq!(attached.romfs, None);

    project.write("romfs/levels/1", "#..#");
    project.extend_manifest(
        "[package.metadata.leveret]\n\
         title = 'T'\ndescription = 'D'\nauthor = 'A'\nicon = 'my art\\blue.png'",
    );
    project.leveret("build").succeeds();
    let attached = Attached::to("fixture-assets.3dsx");
    assert_eq!(attached.texts, ["T", "D", "A"]);
    assert_eq!(attached.first_pixel, [0x1F, 0x00]);
    assert_eq!(attached.romfs, romfs_with("levels/1", "#..#"));

    project.extend_manifest("autor = 'B'");
    project
        .leveret("build")
        .exits_with(1)
        .prints("unknown field `autor`");
    assert_eq!(Attached::to("fixture-assets.3dsx").texts, ["T", "D", "A"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_romfs_folder_in_another_case_is_not_missed_in_silence() {
    let project = Project::program("fixture-case", OWN_START);
    project.write("RomFS/note", "");
    project
        .leveret("build")
        .succeeds()
        .prints("RomFS is not packed; rename it");
}

#[test]
fn a_program_that_needs_alloc_is_told_how_to_get_a_heap() {
    let source = format!("{OWN_START}\nextern crate alloc;");
    Project::program("fixture-alloc", &source)
        .leveret("build")
        .exits_with(1)
        .prints("help: `fixture-alloc` or a dependency needs `alloc`")
        .prints("`leveret::heap!(4 * 1024 * 1024);`");
}
