//! What Leveret borrows of the host, and what it must leave as it was.

use core::array;
use core::sync::atomic::Ordering::Relaxed;

use leveret::horizon::{Resource, Semaphore};
use leveret::host::{self, ThreadMemory};
use leveret::ipc::Client;
use leveret::sync::Notify;
use leveret::test::Model;
use leveret::thread::{self, Builder, Priority, Stack};
use leveret::time::{Duration, Instant, sleep};
use leveret::{ErrorKind, Executor, Result, fs};

use crate::libctru::{self, SERVICE_MANAGER, USUAL};
use crate::raw;
use crate::support::if_on_model;

static STACK: Stack<8192> = Stack::new();
static BELL: Notify = Notify::new();

fn start_sleeper() -> Result<thread::JoinHandle<()>> {
    let settings = Builder::new().priority(Priority::HIGH);
    let sleeper = settings.spawn(&STACK, || BELL.blocking_notified())?;
    thread::sleep(Duration::from_millis(100));
    assert!(!sleeper.is_finished());
    Ok(sleeper)
}

fn connections_for_a_session(model: &Model) -> Result<u32> {
    let before = model.kernel_calls_of(raw::CONNECT_TO_PORT);
    // SAFETY: no command is sent.
    unsafe { Client::connect("fs:USER") }?;
    Ok(model.kernel_calls_of(raw::CONNECT_TO_PORT) - before)
}

leveret::tests!(
    fn threads_sleep_on_the_hosts_arbiter_which_outlasts_a_shutdown() -> Result<()> {
        let calls_of = |number| if_on_model(|model| model.kernel_calls_of(number));
        libctru::attached()?;
        for _ in 0..2 {
            let arbitrations = calls_of(raw::ARBITRATE);
            let sleeper = start_sleeper()?;
            assert_eq!(
                calls_of(raw::ARBITRATE),
                arbitrations.map(|count| count + 1)
            );
            assert_eq!(Resource::Arbiters.usage()?.used, 1);
            BELL.notify_one();
            sleeper.join();
            leveret::shutdown()?;
        }
        assert!(calls_of(raw::CREATE_ARBITER).is_none_or(|count| count == 1));
        Ok(())
    }

    fn a_timeout_of_more_than_32_bits_reaches_the_hosts_arbiter() -> Result<()> {
        libctru::attached()?;
        let (start, timeout) = (Instant::now(), Duration::from_secs(7));
        let outcome = BELL.blocking_notified_timeout(timeout);
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::TimedOut);
        assert!((timeout..timeout + Duration::from_secs(1)).contains(&start.elapsed()));
        if_on_model(|model| assert_eq!(model.kernel_calls_of(raw::ARBITRATE), 1));
        Ok(())
    }

    fn a_thread_that_fell_asleep_before_attaching_is_woken() -> Result<()> {
        static MEMORY: ThreadMemory<8192> = ThreadMemory::new();
        libctru::start_up()?;
        let sleeper = start_sleeper()?;
        host::attach(&USUAL, &MEMORY)?;
        BELL.notify_one();
        sleeper.join();
        Ok(())
    }

    fn services_come_through_the_hosts_session_while_it_has_one() -> Result<()> {
        let model = Model::connect()?;
        libctru::attached()?;
        let handles = model.open_handles();
        assert_eq!(connections_for_a_session(&model)?, 0);
        assert_eq!(connections_for_a_session(&model)?, 0);
        assert_eq!(model.open_handles(), handles);

        SERVICE_MANAGER.store(0, Relaxed);
        assert_eq!(connections_for_a_session(&model)?, 1);
        Ok(())
    }

    fn the_hosts_words_and_receive_slots_survive_an_executor_and_its_calls() -> Result<()> {
        fn hosts_words() -> ([u32; 32], [u32; 32]) {
            let words_from = |offset| array::from_fn(|index| raw::word(offset + 4 * index));
            (words_from(0), words_from(0x180))
        }
        libctru::attached()?;
        for offset in (0x10..0x80).chain(0x180..0x200).step_by(4) {
            raw::set_word(offset, 0x7700_0002 + ((offset as u32) << 14));
        }
        let before = hosts_words();
        Executor::new()?.block_on(async {
            sleep(Duration::from_millis(1)).await;
            // SAFETY: no command is sent.
            unsafe { Client::connect("fs:USER") }?;
            fs::write("/save", b"level 2").await
        })?;
        leveret::shutdown()?;
        assert_eq!(hosts_words(), before);
        Ok(())
    }

    fn a_host_that_has_taken_the_semaphores_is_told_so() -> Result<()> {
        // An emulator does not enforce the limit.
        Model::connect()?;
        libctru::attached()?;
        let _hosts: [_; 8] = array::from_fn(|_| Semaphore::new(0, 1).unwrap());
        assert_eq!(Executor::new().unwrap_err().kind(), ErrorKind::LimitReached);
        Ok(())
    }
);
