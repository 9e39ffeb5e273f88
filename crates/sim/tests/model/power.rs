//! The card's power cut.

use std::collections::BTreeSet;

use crate::files::*;
use crate::harness::run_fixture;
use crate::horizon::*;

const CUT: u32 = 0x0107_0000;
const CUT_AFTER: u32 = 0x0108_0040;
const RESTORE: u32 = 0x0109_0000;
const IS_CUT: u32 = 0x010A_0000;
const FLUSH: u32 = 0x0809_0000;
const SET_SIZE: u32 = 0x0805_0080;

fn restart() -> Card {
    control(&[CUT]);
    control(&[RESTORE]);
    Card::open()
}

fn contents(card: Card, path: &str) -> Vec<u8> {
    let file = card.file(path, 1).unwrap();
    let bytes = read(file, 0, 0x10000).unwrap();
    close_file(file);
    bytes
}

fn flushed_file(card: Card, path: &str, bytes: &[u8]) -> Handle {
    let file = card.file(path, CREATE).unwrap();
    write(file, 0, bytes);
    assert_eq!(request(file, &[FLUSH])[1], 0);
    file
}

#[test]
fn a_cut_strikes_at_the_chosen_request_and_what_was_open_stays_dead() {
    succeeds(|| {
        let card = Card::open();
        let file = flushed_file(card, "/a", b"kept");
        control(&[CUT_AFTER, 2]);
        assert_eq!(card.make_directory("/d"), 0);
        assert_eq!(read(file, 0, 9).unwrap(), b"kept");
        assert_eq!(control(&[IS_CUT]), [0]);
        assert_eq!(card.file("/a2", CREATE), Err(NO_CARD));
        assert_eq!(control(&[IS_CUT]), [1]);
        control(&[0x0104_0000]);
        assert_eq!(write(file, 0, b"lost"), [NO_CARD]);
        assert_eq!(card.make_directory("/e"), NO_CARD);

        control(&[RESTORE]);
        assert_eq!(write(file, 0, b"lost"), [INVALIDATED]);
        assert_eq!(card.make_directory("/e"), INVALIDATED);
        close_file(file);
        assert_eq!(control(&[0x0105_0000])[0], 0);

        control(&[CUT_AFTER, 0]);
        control(&[RESTORE]);
        let card = Card::open();
        assert_eq!(contents(card, "/a"), b"kept");
        assert_eq!(card.list("/d"), []);
        assert_eq!(card.file("/e", 1), Err(NOT_FOUND));
    });
}

#[test]
fn what_was_flushed_and_left_alone_survives() {
    succeeds(|| {
        let card = Card::open();
        let log = flushed_file(card, "/log", &[1; 700]);
        write(log, 700, &[2; 700]);
        let marked = card.file("/marked", CREATE).unwrap();
        write(marked, 0, b"by ");
        let text = address(b"option");
        request(marked, &[0x0803_0102, 3, 0, 6, 1, 6 << 4 | 0xA, text]);
        card.save("/reused", b"gone");
        card.delete(0x0804_0142, "/reused");
        close_file(flushed_file(card, "/other", b"moved"));
        card.rename("/other", "/reused");

        let card = restart();
        assert_eq!(contents(card, "/log")[..700], [1; 700]);
        assert_eq!(contents(card, "/marked"), b"by option");
        assert_eq!(contents(card, "/reused"), b"moved");
    });
}

#[test]
#[ignore = "a fixture for other tests"]
fn fixture_goes_back_to_the_last_flush() {
    succeeds(|| {
        let card = Card::open();
        let old: Vec<u8> = (0..2000).map(|index| index as u8).collect();
        let file = flushed_file(card, "/old", &old);
        control(&[0x0102_0080, 5000, 0]);
        write(file, 500, &[7; 30]);
        request(file, &[SET_SIZE, 600, 0]);
        write(file, 1000, &[8; 2000]);
        close_file(file);
        card.make_directory("/d");
        card.save("/new", b"closed, not flushed");
        card.rename("/new", "/d/moved");
        card.rename_with(0x080A_0244, "/d", "/e");
        let reader = card.file("/e/moved", 1).unwrap();
        request(reader, &[FLUSH]);

        let card = restart();
        assert_eq!(contents(card, "/old"), old);
        assert_eq!(contents(card, "/e/moved"), b"");
        assert_eq!(card.free_bytes(), 5000);
    });
}

#[test]
fn under_seed_0_a_file_goes_back_to_its_last_flush() {
    let fixture = "power::fixture_goes_back_to_the_last_flush";
    let (passed, output) = run_fixture(fixture, &[("LEVERET_SEED", "0")]);
    assert!(passed, "{output}");
}

#[test]
#[ignore = "a fixture for other tests"]
fn fixture_tells_what_cuts_leave() {
    succeeds(|| {
        for round in 0..100 {
            let (card, path) = (Card::open(), format!("/{round}"));
            let file = flushed_file(card, &path, &[1; 1024]);
            write(file, 0, &[2; 2048]);
            control(&[CUT_AFTER, 0]);
            assert_eq!(card.make_directory(&format!("{path}d")), NO_CARD);
            control(&[RESTORE]);

            let again = Card::open();
            let bytes = contents(again, &path);
            let left = match bytes {
                _ if bytes == [1; 1024] => "old",
                _ if bytes == [2; 2048] => "new",
                _ if bytes.iter().all(|byte| [1, 2].contains(byte)) => "mixed",
                _ => "rubbish",
            };
            let was_made = again.make_directory(&format!("{path}d")) != 0;
            print(&format!("left {left}\nleft a folder: {was_made}"));
            for handle in [file, card.session, again.session] {
                close(handle);
            }
        }
    });
}

#[test]
fn under_other_seeds_any_part_arrives_and_a_seed_repeats_it() {
    let outcomes = |seed| {
        let fixture = "power::fixture_tells_what_cuts_leave";
        let (passed, output) = run_fixture(fixture, &[("LEVERET_SEED", seed)]);
        assert!(passed, "{output}");
        let lines = output.lines().filter_map(|line| line.strip_prefix("left "));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    let kinds = |seed| Vec::from_iter(BTreeSet::from_iter(outcomes(seed))).join(", ");
    assert_eq!(kinds("0"), "a folder: false, old");
    let all = "a folder: false, a folder: true, mixed, new, old, rubbish";
    assert_eq!(kinds("1"), all);
    assert_eq!(outcomes("2"), outcomes("2"));
    assert_ne!(outcomes("2"), outcomes("3"));
}
