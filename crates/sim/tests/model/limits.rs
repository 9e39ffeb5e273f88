//! What a process may have.

use crate::horizon::*;

fn figures(call: u8) -> [i64; 10] {
    let limit = ok(0x38, &[0, THIS_PROCESS]);
    let names: [u32; 10] = std::array::from_fn(|name| name as u32);
    let mut values = [-1; 10];
    ok(
        call,
        &[address_mut(&mut values), limit, address(&names), 10],
    );
    close(limit);
    values
}

#[test]
fn each_kind_of_object_runs_out_with_its_own_code_and_comes_back() {
    succeeds(|| {
        let kinds = [
            (0x17, 32, 0xC860_180F),
            (0x13, 32, 0xC860_180D),
            (0x15, 8, 0xC860_180E),
            (0x1A, 8, 0xC860_1810),
            (0x21, 2, 0xC860_1833),
        ];
        for (create, limit, code) in kinds {
            let handles: Vec<_> = (0..limit).map(|_| ok(create, &[])).collect();
            assert_eq!(svc(create, &[])[0], code);
            close(handles[0]);
            ok(create, &[]);
        }
        assert_eq!(figures(0x3A)[2..9], [1, 32, 32, 8, 8, 0, 2]);
        assert_eq!(figures(0x39), [0x18, 124 << 20, 32, 32, 32, 8, 8, 16, 2, 0]);
    });
}

#[test]
fn a_thread_counts_until_it_has_exited_and_its_handle_is_closed() {
    succeeds(|| {
        let threads: Vec<_> = (0..31).map(|_| spawn(0x20, 0, || ())).collect();
        assert_eq!(try_spawn(0x20, 0, || ()), Err(0xC860_180C));
        close(threads[0]);
        assert!(try_spawn(0x20, 0, || ()).is_ok());
    });
}

#[test]
fn the_handle_table_holds_512() {
    succeeds(|| {
        (0..512).for_each(|_| _ = ok(0x27, &[0, THIS_THREAD]));
        assert_eq!(svc(0x27, &[0, THIS_THREAD])[0], 0xD860_0413);
        assert_eq!(svc(0x17, &[])[0], 0xD860_0413);
        assert_eq!(control(&[0x0002_0000]), [512]);
    });
}

#[test]
fn priorities_and_cores_are_checked() {
    succeeds(|| {
        assert_eq!(try_spawn(0x17, 0, || ()), Err(0xD900_1BEA));
        assert_eq!(try_spawn(0x40, 0, || ()), Err(0xE0E0_1BFD));
        assert_eq!(svc(0x0C, &[THIS_THREAD, 0x17])[0], 0xD900_1BEA);
        assert_eq!(try_spawn(0x30, 1, || ()), Err(0xD900_1BEA));
        assert_eq!(try_spawn(0x30, 3, || ()), Err(0xD900_1BEA));
        join(spawn(0x30, -2, || assert_eq!(svc(0x11, &[])[0], 0)));
        join(spawn(0x30, 2, || assert_eq!(svc(0x11, &[])[0], 2)));
        set_switch(1, true);
        assert_eq!(try_spawn(0x30, 2, || ()), Err(0xE0E0_1BFD));
    });
}
