//! Exit statuses and reports.

use leveret_sim::native::address_of;

use crate::horizon::*;

fn name_thread(name: &'static str) {
    write_block(0x70, &[0x4C56_4E4D, address(name), name.len() as u32]);
}

#[test]
fn exit_process_has_a_status_only_if_it_is_tagged() {
    succeeds(|| _ = svc(0x03, &[5]));
    stops_with("bye\n", || {
        print("bye");
        svc(0x03, &[0x4C56_0005]);
    });
}

#[test]
fn the_process_lasts_until_its_last_thread_exits() {
    stops_with("outlived main", || {
        spawn(0x31, 0, || panic!("outlived main"));
        svc(0x09, &[]);
    });
    succeeds(|| _ = svc(0x09, &[]));
}

#[test]
fn a_panic_names_its_thread() {
    stops_with("thread 2 'worker' panicked at", || {
        join(spawn(0x20, 0, || {
            name_thread("worker");
            panic!();
        }));
    });
}

#[test]
fn a_panic_does_not_unwind() {
    struct SucceedsIfDropped;
    impl Drop for SucceedsIfDropped {
        fn drop(&mut self) {
            svc(0x03, &[]);
        }
    }
    stops_with("on purpose", || {
        let _guard = SucceedsIfDropped;
        panic!("on purpose");
    });
}

#[test]
fn a_deadlock_report_says_who_waits_on_what() {
    let report = "deadlock: no thread can ever run again
  thread 1 'main' (priority 0x20, core 0) waits for the exit of thread 2
  thread 2 (priority 0x20, core 0) waits for mutex 0x8000, held by thread 1 'main'";
    stops_with(report, || {
        name_thread("main");
        let mutex = ok(0x13, &[0, 1]);
        join(spawn(0x20, 0, move || join(mutex)));
    });
}

#[test]
fn forbidden_and_unmodelled_calls_are_reported() {
    stops_with("called Break (assertion)", || _ = svc(0x3C, &[1]));
    stops_with("SVC 0x7b is not modelled", || _ = svc(0x7B, &[]));
    stops_with("ControlMemory: operation 0x0 is not modelled", || {
        svc(0x01, &[]);
    });
    stops_with("came after ExitThread", || {
        svc(0x09, &[]);
        tick();
    });
    stops_with("returned without ExitThread", || {
        extern "C" fn entry(_: u32) {}
        ok(0x08, &[0x20, address_of(entry as *const u8)]);
    });
    stops_with("is not the address of a function", || {
        ok(0x08, &[0x20, 0]);
    });
}
