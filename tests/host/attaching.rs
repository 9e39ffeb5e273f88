//! What `attach` refuses, and what it leaves to the host.

use leveret::app::LifeCycle;
use leveret::horizon::Resource;
use leveret::host::{self, ThreadMemory};
use leveret::test::Model;
use leveret::thread::{self, Priority, Stack};
use leveret::worker::spawn_blocking;
use leveret::{ErrorKind, Result, env};

use crate::libctru::{self, Arguments, Imitation, USUAL};
use crate::raw::{self, Global};
use crate::support::{if_on_model, model_if_any};

static MEMORY: ThreadMemory<16384> = ThreadMemory::new();

#[track_caller]
fn assert_refused(host: &'static Imitation, kind: ErrorKind, reason: &str) {
    let error = host::attach(host, &MEMORY).unwrap_err();
    let mut message = heapless::String::<200>::new();
    core::fmt::write(&mut message, format_args!("{error}")).unwrap();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(message.contains(reason), "{message}");
}

leveret::tests!(
    fn each_word_that_is_not_as_expected_is_named() -> Result<()> {
        libctru::start_up()?;
        for (offset, reason) in [
            (0x00, "marks its threads"),
            (0x04, "newlib's state"),
            (0x08, "newlib's state"),
            (0x0C, "thread-locals"),
        ] {
            let right = raw::word(offset);
            raw::set_word(offset, right + 8);
            assert_refused(&USUAL, ErrorKind::Unsupported, reason);
            raw::set_word(offset, right);
        }
        let odd = &Imitation {
            alignment: 0,
            ..USUAL
        };
        assert_refused(odd, ErrorKind::Unsupported, "thread-locals");
        host::attach(&USUAL, &MEMORY).map(drop)
    }

    fn another_of_libctrus_threads_cannot_attach() -> Result<()> {
        libctru::start_up()?;
        raw::set_word(0x04, 0x0800_1000);
        raw::set_word(0x08, 0x0800_1018);
        assert_refused(&USUAL, ErrorKind::Unsupported, "not the main thread");
        Ok(())
    }

    fn a_refusal_leaves_the_way_open_and_a_success_does_not() -> Result<()> {
        static TOO_SMALL: ThreadMemory<{ libctru::LOCAL_BYTES }> = ThreadMemory::new();
        libctru::start_up()?;
        let error = host::attach(&USUAL, &TOO_SMALL).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        let crowded = &Imitation {
            has_room_at_exit: false,
            ..USUAL
        };
        assert_refused(crowded, ErrorKind::Full, "atexit");

        let capacity = host::attach(&USUAL, &MEMORY)?;
        assert_eq!((capacity.threads, capacity.bytes_each), (4, 3520));
        assert_refused(&USUAL, ErrorKind::InUse, "already");
        Ok(())
    }

    fn a_libctru_thread_starts_none_of_leverets_before_attaching() -> Result<()> {
        static STACK: Stack<8192> = Stack::new();
        fn forgetful_program() {
            raw::set_word(0x00, libctru::MARK);
            let refusal = thread::spawn(&STACK, || ()).unwrap_err();
            assert_eq!(refusal.kind(), ErrorKind::Unsupported);
            let job = leveret::block_on(spawn_blocking(|| ())).unwrap();
            assert_eq!(job.unwrap_err().kind(), ErrorKind::Unsupported);
        }
        static HOSTS_STACK: Global<[u8; 16384]> = Global::new([0; _]);
        libctru::start_up()?;
        // SAFETY: the stack is used once.
        unsafe { raw::start_thread(&HOSTS_STACK, Priority::MAIN, &(forgetful_program as fn())) }
            .blocking_wait()?;

        host::attach(&USUAL, &MEMORY)?;
        thread::spawn(&STACK, || libctru::take_possession(4, 1))?.join();
        Ok(())
    }

    fn a_mark_that_a_launcher_left_does_not_stop_a_whole_program() -> Result<()> {
        static STACK: Stack<8192> = Stack::new();
        libctru::start_up()?;
        assert_eq!(thread::spawn(&STACK, || 7)?.join(), 7);
        Ok(())
    }

    fn attaching_starts_nothing_and_takes_nothing() -> Result<()> {
        libctru::start_up()?;
        let model = model_if_any();
        let count_calls = || model.as_ref().map(Model::kernel_calls);
        let calls = count_calls();
        host::attach(&USUAL, &MEMORY)?;
        assert_eq!(count_calls(), calls);
        assert_eq!(LifeCycle::get().unwrap_err().kind(), ErrorKind::Unsupported);
        assert_eq!(env::args().count(), 0);
        Ok(())
    }

    fn the_hosts_arguments_are_leverets() -> Result<()> {
        static LAUNCHED: Imitation = Imitation {
            arguments: Some(&Arguments(
                3,
                *b"sdmc:/3ds/game.3dsx\0two words\x000201a8c0_3DSLINK_\0",
            )),
            ..USUAL
        };
        libctru::start_up()?;
        host::attach(&LAUNCHED, &MEMORY)?;
        assert!(env::args().eq(["sdmc:/3ds/game.3dsx", "two words"]));
        Ok(())
    }

    fn the_hosts_exit_ends_leverets_threads_and_closes_only_its_handles() -> Result<()> {
        libctru::attached()?;
        let handles = if_on_model(Model::open_handles);
        leveret::block_on(spawn_blocking(|| ()))??;
        assert_eq!(Resource::Threads.usage()?.used, 3);

        libctru::run_exit_handlers();
        assert_eq!(Resource::Threads.usage()?.used, 1);
        assert_eq!(if_on_model(Model::open_handles), handles);
        Ok(())
    }
);
