//! `srv:`, APT's lock and time limit, and the console's model.

use crate::application::{apt, apt_command, lock_apt, open_apt};
use crate::horizon::*;
use crate::sockets::{Soc, TCP};

fn set_time_limit(percent: u32) -> u32 {
    apt(&[0x004F_0080, 1, percent])[1]
}

#[test]
fn a_request_costs_the_call_and_39_microseconds_and_queues_behind_others() {
    succeeds(|| {
        quiet();
        let manager = manager();
        let ask = move |name| {
            let [low, high, length] = name_words(name);
            request(manager, &[0x000E_00C0, low, high, length])[2] as u8
        };
        assert_eq!(ticks_taken(|| assert_eq!(ask("APT:S"), 1)), 5825 + 10_456);
        let both = ticks_taken(|| {
            spawn(0x20, 0, move || _ = ask("APT:A"));
            assert_eq!(ask("none"), 0);
        });
        assert_eq!(both, 5214 + 5825 + 2 * 10_456);
    });
}

#[test]
fn a_full_service_refuses_or_makes_the_caller_wait() {
    succeeds(|| {
        let first = open_apt();
        assert_eq!(try_open("APT:S", 1), Err(0xD040_1834));
        let second = spawn(0x20, 0, || close(open_apt()));
        assert_eq!(wait(second, 100 * MILLISECOND), TIMEOUT);
        close(first);
        join(second);
    });
}

#[test]
fn bad_names_are_refused_and_unknown_ones_block() {
    succeeds(|| {
        assert_eq!(try_open("", 0), Err(0xD900_6405));
        assert_eq!(try_open("a\0b", 0), Err(0xD900_6407));
    });
    stops_with("no service named 'nope:U'", || _ = try_open("nope:U", 1));
}

#[test]
fn notifications_reach_subscribers_in_order() {
    succeeds(|| {
        let manager = manager();
        assert_eq!(request(manager, &[0x0009_0040, 0x204])[1], 0xD880_6404);
        let semaphore = request(manager, &[0x0002_0000])[3];
        assert_eq!(request(manager, &[0x0009_0040, 0x204])[1], 0);
        for id in [0x204, 0x202, 0x100] {
            control(&[0x0008_0040, id]);
        }
        assert_eq!(request(manager, &[0x000A_0040, 0x204])[1], 0);
        control(&[0x0008_0040, 0x204]);
        for id in [0x204, 0x100] {
            assert_eq!(wait(semaphore, 0), 0);
            assert_eq!(request(manager, &[0x000B_0000]), [0x000B_0080, 0, id]);
        }
        assert_eq!(wait(semaphore, 0), TIMEOUT);
        assert_eq!(request(manager, &[0x000B_0000])[1], 0xD880_6404);
    });
}

#[test]
fn core_1_gets_only_its_share() {
    succeeds(|| {
        quiet();
        assert_eq!(set_time_limit(90), 0xD8E0_5BF4);
        assert_eq!(set_time_limit(25), 0);
        assert_eq!(apt(&[0x0050_0040, 1])[2], 25);
        let work = || (0..2681).for_each(|_| assert_eq!(svc(0x11, &[])[0], 1));
        let milliseconds = ticks_taken(|| join(spawn(0x30, 1, work))) / TICKS_PER_MILLISECOND;
        assert!((38..=42).contains(&milliseconds), "{milliseconds}");
    });
}

#[test]
fn core_1_admits_one_thread_if_switched() {
    succeeds(|| {
        set_time_limit(30);
        spawn(0x30, 1, || sleep(FOR_EVER));
        set_switch(3, true);
        assert_eq!(try_spawn(0x30, 1, || ()), Err(0xC860_180C));
        set_switch(3, false);
        join(spawn(0x30, 1, || ()));
    });
}

#[test]
fn every_source_agrees_on_the_consoles_model() {
    succeeds(|| {
        for (is_old, model, memory_type, mebibytes) in [(false, 2, 6, 124), (true, 0, 0, 64)] {
            set_switch(1, is_old);
            let (power, settings) = (service("ptm:sysm"), service("cfg:u"));
            assert_eq!(apt(&[0x0102_0000])[2] as u8, u8::from(!is_old));
            assert_eq!(request(power, &[0x040A_0000])[2] as u8, u8::from(!is_old));
            assert_eq!(request(settings, &[0x0005_0000])[2] as u8, model);
            assert_eq!(peek(0x1FF8_0030, 1), [memory_type]);
            assert_eq!(peek(0x1FF8_0040, 4), u32::to_le_bytes(mebibytes << 20));
        }
    });
}

#[test]
fn breaking_a_services_protocol_stops_the_run() {
    stops_with("must be RegisterClient", || {
        request(ok(0x2D, &[0, address(b"srv:\0")]), &[0x0002_0000]);
    });
    stops_with("header 0x00020040 is malformed or not modelled", || {
        request(manager(), &[0x0002_0040, 0]);
    });
    stops_with("while holding the APT lock", || {
        apt_command(&[0x004F_0080, 1, 30]);
    });
    stops_with("must be closed after each command", || {
        let session = open_apt();
        request(session, &[0x0001_0040, 0]);
        request(session, &[0x0001_0040, 0]);
    });
    stops_with("while the APT session was still open", || {
        let lock = lock_apt();
        request(open_apt(), &[0x004F_0080, 1, 30]);
        ok(0x14, &[lock]);
    });
    stops_with("below 5", || _ = set_time_limit(0));
}

#[test]
fn static_buffers_must_come_in_libctrus_order() {
    stops_with("must have the static buffers [2, 0], in order", || {
        let session = service("fs:USER");
        request(session, &[0x0801_0002, 0x20, 0]);
        let plain = [0x0803_0204, 0, 9, 1, 1, 3, 3, 1, 0];
        let buffers = [static_buffer(0, b"/a\0"), static_buffer(2, b"\0")];
        request(session, &[&plain, buffers.as_flattened()].concat());
    });
    stops_with("must have the static buffers [2, 1], in order", || {
        let soc = Soc::start();
        let plain = [0x000A_0106, soc.socket(TCP), 1, 0, 0, 0x20, 0];
        let buffers = [static_buffer(1, b""), static_buffer(2, b"x")];
        request(soc.0, &[&plain, buffers.as_flattened()].concat());
    });
}
