//! `hid:USER`.

use crate::application::*;
use crate::horizon::*;

const SAMPLE: u64 = 1_145_777;

#[test]
fn each_sample_takes_the_next_entry_and_marks_the_edges() {
    succeeds(|| {
        quiet();
        let event = start_pad();
        join(event);
        let mut index = peek_words::<1>(PAD + 0x10)[0];
        let steps = [
            (0b01, [1, 1, 0]),
            (0b11, [3, 2, 0]),
            (0b11, [3, 0, 0]),
            (0, [0, 0, 3]),
        ];
        let ticks = ticks_taken(|| {
            for (held, expected) in steps.repeat(4) {
                control(&[0x0301_0080, 0, held]);
                join(event);
                index = (index + 1) % 8;
                assert_eq!(peek_words(PAD + 0x10), [index]);
                assert_eq!(newest_pad_entry()[..3], expected);
            }
        });
        assert_eq!(ticks, 16 * SAMPLE - 340);
    });
}

#[test]
fn the_rings_are_valid_at_once_and_after_a_long_sleep() {
    succeeds(|| {
        control(&[0x0301_0080, 0, 8]);
        start_pad();
        assert_eq!(newest_pad_entry(), [8, 0, 0, 0]);
        assert_ne!(peek(PAD, 8), peek(PAD + 8, 8));

        control(&[0x0303_0100, 1_000_000, 1, 319, 239]);
        sleep(3600 * SECOND);
        assert_eq!(newest_touch_entry(), [239 << 16 | 319, 1]);
        for section in [PAD, PAD + 0xA8] {
            let [latest, _, previous] = peek_words(section);
            assert_eq!(u64::from(latest.wrapping_sub(previous)), 8 * SAMPLE);
            assert!(u64::from((tick() as u32).wrapping_sub(latest)) < 9 * SAMPLE);
        }
    });
}

#[test]
fn the_circle_pad_counts_as_buttons_beyond_its_dead_zone() {
    succeeds(|| {
        start_pad();
        let cases = [
            (40, 0, 0),
            (41, 0, 1),
            (-100, 20, 2),
            (0, 156, 4),
            (-90, -90, 0xA),
        ];
        for (x, y, directions) in cases {
            control(&[0x0302_00C0, 0, i32::cast_unsigned(x), i32::cast_unsigned(y)]);
            compute(5);
            let [held, .., circle] = newest_pad_entry();
            assert_eq!(held, directions << 28);
            assert_eq!((circle as i16, (circle >> 16) as i16), (x as i16, y as i16));
        }
    });
}

#[test]
fn impossible_input_stops_the_run() {
    stops_with("off the touch screen", || {
        _ = control(&[0x0303_0100, 0, 1, 320, 0])
    });
    stops_with("beyond the buttons", || {
        _ = control(&[0x0301_0080, 0, 1 << 12])
    });
}
