//! `fs:USER`, the card's faults, and the RomFS.

use std::path::Path;
use std::{env, fs};

use tempfile::TempDir;

use crate::harness::{fixture_command, run_fixture};
use crate::horizon::*;

pub const NOT_FOUND: u32 = 0xC880_4478;
const EXISTS: u32 = 0xC820_44BE;
const NOT_ALLOWED: u32 = 0xC920_44E6;
const INVALID_PATH: u32 = 0xE0E0_46BE;
pub const NO_CARD: u32 = 0xC880_44AB;
pub const INVALIDATED: u32 = 0xC8A0_44DC;
pub const CREATE: u32 = 7;

#[derive(Clone, Copy)]
pub struct Card {
    pub session: Handle,
    archive: [u32; 2],
}

/// The type and size of a path, and its static buffer.
fn path(text: &str, slot: u32) -> ([u32; 2], [u32; 2]) {
    let units = text.encode_utf16().chain([0]).collect::<Vec<_>>().leak();
    ([4, size_of_val(units) as u32], static_buffer(slot, units))
}

impl Card {
    pub fn open() -> Self {
        let session = service("fs:USER");
        assert_eq!(request(session, &[0x0801_0002, 0x20, 0])[1], 0);
        let [descriptor, empty] = static_buffer(0, b"\0");
        let reply = request(session, &[0x080C_00C2, 9, 1, 1, descriptor, empty]);
        let archive = [reply[2], reply[3]];
        Self { session, archive }
    }

    fn on_path(self, start: &[u32], text: &str, rest: &[u32]) -> Vec<u32> {
        let (words, buffer) = path(text, 0);
        request(
            self.session,
            &[start, &self.archive, &words, rest, &buffer].concat(),
        )
    }

    pub fn file(self, text: &str, flags: u32) -> Result<Handle, u32> {
        handle_in(self.on_path(&[0x0802_01C2, 0], text, &[flags, 0]))
    }

    pub fn make_directory(self, text: &str) -> u32 {
        self.on_path(&[0x0809_0182, 0], text, &[0])[1]
    }

    pub fn delete(self, header: u32, text: &str) -> u32 {
        self.on_path(&[header, 0], text, &[])[1]
    }

    pub fn rename(self, from: &str, to: &str) -> u32 {
        self.rename_with(0x0805_0244, from, to)
    }

    pub fn rename_with(self, header: u32, from: &str, to: &str) -> u32 {
        let ((old, old_buffer), (new, new_buffer)) = (path(from, 1), path(to, 2));
        let archive = self.archive;
        let words = [
            [header, 0],
            archive,
            old,
            archive,
            new,
            old_buffer,
            new_buffer,
        ];
        request(self.session, words.as_flattened())[1]
    }

    pub fn free_bytes(self) -> u32 {
        let [low, high] = self.archive;
        request(self.session, &[0x0812_0080, low, high])[2]
    }

    pub fn save(self, text: &str, bytes: &[u8]) {
        let file = self.file(text, CREATE).unwrap();
        assert_eq!(write(file, 0, bytes), [0, bytes.len() as u32]);
        close_file(file);
    }

    /// Sorted names, each with its attributes and size.
    pub fn list(self, text: &str) -> Vec<(String, u32, u32)> {
        let directory = handle_in(self.on_path(&[0x080B_0102], text, &[])).unwrap();
        let mut entries = Vec::new();
        let mut record = [0_u16; 0x114];
        let buffer = address_mut(&mut record);
        while request(directory, &[0x0801_0042, 1, 0x228 << 4 | 0xC, buffer])[2] == 1 {
            let name = record.split(|&unit| unit == 0).next().unwrap();
            let name = String::from_utf16(name).unwrap();
            entries.push((name, record[0x10E].into(), record[0x110].into()));
        }
        request(directory, &[0x0802_0000]);
        entries.sort();
        entries
    }

    fn romfs(self) -> Result<Handle, u32> {
        let start = [0x0803_0204, 0, 3, 1, 1, 2, 12, 1, 0];
        let buffers = [static_buffer(2, b"\0"), static_buffer(0, &[0_u8; 12])];
        handle_in(request(
            self.session,
            &[&start, buffers.as_flattened()].concat(),
        ))
    }
}

fn handle_in(reply: Vec<u32>) -> Result<Handle, u32> {
    if reply[1] == 0 {
        Ok(reply[3])
    } else {
        Err(reply[1])
    }
}

/// The result and the count.
pub fn write(file: Handle, offset: u32, bytes: &[u8]) -> Vec<u32> {
    let size = bytes.len() as u32;
    let words = [
        0x0803_0102,
        offset,
        0,
        size,
        0,
        size << 4 | 0xA,
        address(bytes),
    ];
    let reply = request(file, &words);
    reply[1..reply.len() - 2].to_vec()
}

pub fn read(file: Handle, offset: u32, size: u32) -> Result<Vec<u8>, u32> {
    let mut bytes = vec![0; size as usize];
    let buffer = address_mut(&mut bytes[..]);
    match request(
        file,
        &[0x0802_00C2, offset, 0, size, size << 4 | 0xC, buffer],
    )[1..]
    {
        [0, count, ..] => Ok(bytes[..count as usize].to_vec()),
        ref reply => Err(reply[0]),
    }
}

pub fn close_file(file: Handle) {
    assert_eq!(request(file, &[0x0808_0000])[1], 0);
    close(file);
}

#[test]
fn what_is_written_is_listed_and_read_back_in_any_case() {
    succeeds(|| {
        let card = Card::open();
        assert_eq!(card.make_directory("/Été"), 0);
        assert_eq!(card.make_directory("/éTÉ"), EXISTS);
        card.save("/été/猫 🐈.txt", b"hello");
        assert_eq!(card.list("/"), [("Été".to_owned(), 1, 0)]);
        assert_eq!(card.list("/ÉTÉ"), [("猫 🐈.txt".to_owned(), 0, 5)]);

        let file = card.file("/ÉTÉ/猫 🐈.TXT", 1).unwrap();
        assert_eq!(read(file, 1, 100).unwrap(), b"ello");
        assert_eq!(read(file, 5, 1).unwrap(), b"");
        set_switch(10, false);
        assert_eq!(read(file, 6, 1), Err(0xE0E0_46C1));
        set_switch(10, true);
        assert_eq!(read(file, 6, 1).unwrap(), b"");
        assert_eq!(write(file, 0, b"x"), [NOT_ALLOWED]);
        assert_eq!(control(&[0x0105_0000]), [1, 0, 1, 0]);
        assert_eq!(control(&[0x0009_0080, 4, 0x0802]), [4]);
    });
}

#[test]
fn open_files_are_locked_and_nothing_is_replaced() {
    succeeds(|| {
        let card = Card::open();
        card.make_directory("/d");
        card.save("/d/a", b"1");
        let writer = card.file("/d/b", CREATE).unwrap();
        assert_eq!(card.file("/D/B", 1), Err(NOT_ALLOWED));
        assert_eq!(card.delete(0x0807_0142, "/d"), 0xC920_44E7);
        close_file(writer);
        assert_eq!(card.rename("/d/a", "/d/B"), EXISTS);
        assert_eq!(card.rename("/d", "/c"), NOT_FOUND);
        assert_eq!(card.rename("/d/a", "/c"), 0);
        assert_eq!(card.file("/d/a", 1), Err(NOT_FOUND));
        assert_eq!(card.file("/e/a", CREATE), Err(0xC880_4471));
        assert_eq!(card.delete(0x0804_0142, "/d"), 0xC920_44FA);
        assert_eq!(card.delete(0x0806_0142, "/d"), 0xC920_44F0);
        assert_eq!(card.delete(0x0807_0142, "/d"), 0);
        assert_eq!(card.list("/"), [("c".to_owned(), 0, 1)]);
    });
}

#[test]
fn paths_and_archives_must_be_exact() {
    succeeds(|| {
        let card = Card::open();
        for bad in [
            "a", "/..", "/../a", "/a/", "//a", "/a.", "/a?", "/a\\b", "sdmc:/a", "/a\0b",
        ] {
            assert_eq!(card.make_directory(bad), INVALID_PATH, "{bad}");
        }
        assert_eq!(card.make_directory(&format!("/{}", "a".repeat(254))), 0);
        assert_eq!(
            card.make_directory(&format!("/{}", "a".repeat(255))),
            0xE0E0_46BF
        );
        let borrowed = Card {
            archive: card.archive,
            ..Card::open()
        };
        assert_eq!(borrowed.make_directory("/b"), 0xC880_4465);
    });
    stops_with("came after Close", || {
        let file = Card::open().file("/a", CREATE).unwrap();
        request(file, &[0x0808_0000]);
        request(file, &[0x0809_0000]);
    });
}

#[test]
fn a_gap_holds_stale_data_if_switched() {
    succeeds(|| {
        let file = Card::open().file("/a", CREATE).unwrap();
        for (is_stale, offset) in [(false, 1), (true, 3)] {
            set_switch(11, is_stale);
            write(file, offset, b"x");
        }
        assert_eq!(read(file, 0, 9).unwrap(), b"\0x\xE5x");
    });
}

#[test]
fn a_read_takes_the_measured_time_and_fills_its_buffer_at_the_end() {
    succeeds(|| {
        quiet();
        let card = Card::open();
        card.save("/a", &[7; 0x1000]);
        let file = card.file("/a", 1).unwrap();
        let micros = ticks_taken(|| _ = read(file, 0, 0x1000)) * 1000 / TICKS_PER_MILLISECOND;
        assert_eq!(micros, 22 + 525 + 749);

        poke(allocate(HEAP, 0x1000), &[0]);
        let reader = spawn(0x20, 0, move || {
            request(file, &[0x0802_00C2, 0, 0, 1, 1 << 4 | 0xC, HEAP]);
        });
        sleep(MILLISECOND / 2);
        assert_eq!(peek(HEAP, 1), [0]);
        join(reader);
        assert_eq!(peek(HEAP, 1), [7]);

        control(&[0x0101_0040, 0]);
        assert_eq!(ticks_taken(|| _ = read(file, 0, 0x1000)), 5825 + 10_456);
        control(&[0x0101_0040, 2]);
        let [first, second] = [0; 2].map(|_| ticks_taken(|| _ = read(file, 0, 1)));
        assert_ne!(first, second);
    });
}

#[test]
fn a_slow_command_holds_up_its_own_session_or_the_whole_card() {
    succeeds(|| {
        let (slow, other) = (Card::open(), Card::open());
        control(&[0x000A_00C0, 3, 0x0809, 8_000_000]);
        let seconds_to_open = |card: Card| {
            let maker = spawn(0x20, 0, move || _ = slow.make_directory("/d"));
            let ticks = ticks_taken(|| _ = card.file("/a", 1));
            join(maker);
            (ticks / TICKS_PER_MILLISECOND + 500) / 1000
        };
        assert_eq!([seconds_to_open(other), seconds_to_open(slow)], [0, 8]);
        set_switch(12, true);
        assert_eq!(seconds_to_open(other), 8);
    });
}

#[test]
fn a_full_or_pulled_card_keeps_what_fitted() {
    succeeds(|| {
        let card = Card::open();
        let file = card.file("/a", CREATE).unwrap();
        control(&[0x0102_0080, 3, 0]);
        assert_eq!(write(file, 0, b"12345"), [0xC860_44D2, 3]);
        assert_eq!(write(file, 0, b"a"), [0, 1]);
        control(&[0x0102_0080, 100, 0]);
        control(&[0x0103_0080, 2, 0]);
        assert_eq!(write(file, 3, b"45678"), [NO_CARD, 2]);
        assert_eq!(card.file("/b", CREATE), Err(NO_CARD));
        control(&[0x0104_0000]);
        assert_eq!(read(file, 0, 1), Err(INVALIDATED));
        assert_eq!(card.file("/a", 1), Err(INVALIDATED));
        let again = Card::open().file("/a", 1).unwrap();
        assert_eq!(read(again, 0, 100).unwrap(), b"a2345");
    });
}

#[test]
fn a_test_can_replace_the_romfs() {
    succeeds(|| {
        let card = Card::open();
        assert_eq!(card.romfs(), Err(NOT_FOUND));
        control(&[0x0106_0042, 5, 5 << 4 | 0xA, address(b"image")]);
        assert_eq!(read(card.romfs().unwrap(), 0, 9).unwrap(), b"image");
    });
}

#[test]
#[ignore = "a fixture for other tests"]
fn fixture_uses_the_card() {
    run_as_program(|| {
        let card = Card::open();
        card.save("/new", b"from the program");
        if env::var_os("LEVERET_ROMFS").is_some() {
            let image = read(card.romfs().unwrap(), 0, 0x1000).unwrap();
            assert!(image.ends_with(b"packed!!"));
            assert_eq!(card.file("/link/secret", 1), Err(0xD900_4676));
            assert_eq!(card.delete(0x0807_0142, "/link"), 0xD900_4676);
            assert_eq!(card.list("/"), [("new".to_owned(), 0, 16)]);
        }
    });
}

#[test]
#[cfg(unix)]
fn a_folder_is_the_card_and_links_do_not_lead_out_of_it() {
    let (card, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::write(outside.path().join("secret"), "packed!!").unwrap();
    std::os::unix::fs::symlink(&outside, card.path().join("link")).unwrap();
    let variables = [
        ("LEVERET_SDMC", card.path().to_str().unwrap()),
        ("LEVERET_ROMFS", outside.path().to_str().unwrap()),
    ];
    let (passed, output) = run_fixture("files::fixture_uses_the_card", &variables);
    assert!(passed && !output.contains("the SD card"), "{output}");
    assert_eq!(
        fs::read(card.path().join("new")).unwrap(),
        b"from the program"
    );
}

/// Runs the fixture as a program that lies at `place` below `folder`, and starts in `folder/here`.
fn use_the_card_from(folder: &Path, place: &str) -> String {
    let program = folder.join(place);
    for needed in [program.parent().unwrap(), &folder.join("here")] {
        fs::create_dir_all(needed).unwrap();
    }
    fs::hard_link(env::current_exe().unwrap(), &program).unwrap();
    let mut command = fixture_command(&program, "files::fixture_uses_the_card");
    let output = command.current_dir(folder.join("here")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_card_is_kept_in_the_target_folder_and_the_run_names_it() {
    let project = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let target = project.path().join("out");
    for marked in [&target, &target.join("platform")] {
        fs::create_dir(marked).unwrap();
        fs::write(marked.join("CACHEDIR.TAG"), "created by cargo").unwrap();
    }
    for place in ["out/debug/game", "out/platform/debug/examples/game"] {
        let card = target.join("sdmc");
        let line = format!(
            "leveret-sim: the SD card is the folder {}\n",
            card.display()
        );
        assert_eq!(use_the_card_from(project.path(), place), line);
        assert_eq!(fs::read(card.join("new")).unwrap(), b"from the program");
        fs::remove_dir_all(card).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn a_test_with_its_own_main_has_a_temporary_card() {
    let scratch = TempDir::new().unwrap();
    let variables = [("TMPDIR", scratch.path().to_str().unwrap())];
    let (passed, output) = run_fixture("files::fixture_uses_the_card", &variables);
    assert!(passed && !output.contains("the SD card"), "{output}");
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
}
