//! `gsp::Gpu`.

use crate::application::*;
use crate::horizon::*;

#[test]
fn vblanks_come_every_frame_and_the_queue_wraps() {
    succeeds(|| {
        quiet();
        let screens = Screens::start();
        screens.vblank();
        let ticks = ticks_taken(|| {
            for _ in 0..60 {
                join(screens.event);
                assert_eq!(screens.drain(), [2, 3]);
            }
        });
        assert_eq!(ticks, 60 * FRAME - 340);
    });
}

#[test]
fn a_busy_thread_sees_vblanks_and_a_full_queue_gets_no_signal() {
    succeeds(|| {
        let screens = Screens::start();
        screens.vblank();
        compute(40);
        assert_eq!(screens.drain(), [2, 3, 2, 3]);

        let before = screen_status()[3];
        sleep(3600 * SECOND);
        assert!((215_392..=215_394).contains(&(screen_status()[3] - before)));
        join(screens.event);
        assert_eq!(wait(screens.event, SECOND), TIMEOUT);
        assert_eq!(screens.drain(), [2, 3].repeat(16));
        assert_eq!(wait(screens.event, 17 * MILLISECOND), 0);
    });
}

#[test]
fn a_frame_is_shown_at_the_next_vblank_and_only_as_far_as_it_was_flushed() {
    succeeds(|| {
        let screens = Screens::start();
        let back = allocate_linear(0x3_0000);
        poke(back, &0xF800_u16.to_le_bytes().repeat(400 * 240));
        ok(0x54, &[THIS_PROCESS, back, 480 * 100]);
        screens.vblank();
        screens.present(0, [1, back, back, 480, 0x142, 1, 0]);
        sleep(10 * MILLISECOND);
        assert_eq!(pixel(0, 0, 0), 0xFF_FFFF);
        assert_eq!(peek(screens.header(0), 2), [0, 1]);
        screens.vblank();
        assert_eq!(peek(screens.header(0), 2), [0, 0]);
        assert_eq!([pixel(0, 99, 0), pixel(0, 100, 0)], [0xFF_0000, 0xA5_B629]);
        assert_eq!(control(&[0x030E_0080, 0, 0xFF_0000])[0], 100 * 240);
        assert_eq!(screen_status()[4..], [2, 1]);
    });
}

#[test]
fn every_format_is_stored_by_column_from_the_bottom() {
    succeeds(|| {
        let screens = Screens::start();
        let formats: [(&[u8], u32); 5] = [
            (&[9, 3, 2, 1], 0x01_0203),
            (&[3, 2, 1], 0x01_0203),
            (&[0x01, 0xFC], 0xFF_8208),
            (&[0x03, 0xFC], 0xFF_8408),
            (&[0x39, 0x12], 0x11_2233),
        ];
        let base = screens.pixels;
        for (format, (bytes, colour)) in (0..).zip(formats) {
            let size = bytes.len() as u32;
            poke(base + (240 * 7 + 239 - 5) * size, bytes);
            ok(0x53, &[THIS_PROCESS, base, 0x6_0000]);
            screens.send(&[
                0x0005_0200,
                1,
                0,
                base,
                base,
                240 * size,
                0x100 + format,
                0,
                0,
            ]);
            assert_eq!(pixel(1, 7, 5), colour);
        }
    });
}

#[test]
fn the_menu_is_told_where_the_screens_are() {
    succeeds(|| {
        let (app, screens) = (Application::start(), Screens::start());
        let (left, right) = (screens.pixels, screens.pixels + 0x100);
        screens.send(&[0x0005_0200, 0, 0, left, right, 720, 0x121, 0, 0]);
        apt(&[0x002B_0000]);
        screens.send(&[0x0019_0000]);
        let info = screens.send(&[0x0018_0000]);
        assert_eq!(info, [left, right, 0x121, 720, left, left, 0x102, 480]);
        let top_right = 0x2_8000 + 3 * 0x1_9000;
        app.send_capture_record([top_right + 3 * 0x2_0000, 1, 0x2_8000, top_right, 1, 0, 0, 2]);
        svc(0x03, &[0x4C56_004D]);
    });
}

#[test]
fn vblanks_need_the_right_unless_switched() {
    succeeds(|| {
        set_switch(25, false);
        let screens = Screens::start();
        screens.send(&[0x0017_0000]);
        screens.drain();
        sleep(SECOND);
        assert_eq!(screens.drain(), []);
        set_switch(25, true);
        screens.vblank();
        assert_eq!(screen_status()[..3], [0, 1, 0]);
    });
}

#[test]
fn the_first_client_must_start_the_hardware() {
    succeeds(|| {
        set_switch(23, true);
        let screens = Screens::register();
        assert_eq!(screens.result, 0x2A07);
        let ([a, b], [c, d]) = (static_buffer(0, &0x1_0501_u32), static_buffer(1, &1_u32));
        screens.send(&[0x0001_0082, 0x40_0474, 4, a, b]);
        assert_eq!(wait(screens.event, SECOND), TIMEOUT);
        screens.send(&[0x0002_0084, 0x40_0574, 4, a, b, c, d]);
        assert_eq!(wait(screens.event, SECOND), 0);
    });
}

#[test]
fn vblanks_hide_no_deadlock_but_frames_are_progress() {
    stops_with("no thread can ever run again", || {
        Screens::start();
        start_pad();
        sleep(FOR_EVER);
    });
    stops_with("for 120s only vblanks", || {
        let screens = Screens::start();
        spawn(0x1A, 0, move || {
            loop {
                screens.vblank();
            }
        });
        sleep(FOR_EVER);
    });
    succeeds(|| {
        let screens = Screens::start();
        for _ in 0..125 * 60 {
            screens.present(1, [0, screens.pixels, screens.pixels, 480, 0x102, 0, 0]);
            screens.vblank();
        }
    });
}

fn present(change: fn(&mut [u32; 7])) {
    let screens = Screens::register();
    let mut record = [0, screens.pixels, screens.pixels, 480, 0x142, 0, 0];
    change(&mut record);
    screens.present(0, record);
    screens.vblank();
}

#[test]
fn misuse_of_the_screens_stops_the_run() {
    stops_with("not in linear memory", || {
        present(|record| record[1] = allocate(HEAP, 0x3_0000));
    });
    stops_with("the stride is 240", || present(|record| record[3] = 240));
    stops_with("the format 0x102", || present(|record| record[4] = 0x102));
    stops_with("end with the same", || present(|record| record[5] = 1));
    stops_with("before lighting them", || {
        Screens::register().send(&[0x000B_0040, 0]);
    });
    stops_with("without the GPU right", || {
        request(service("gsp::Gpu"), &[0x0013_0042, 1, 0, event(ONE_SHOT)]);
    });
    stops_with("already holds", || Screens::register().acquire());
}
