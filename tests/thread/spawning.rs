//! Threads, their stacks, and kernel handles.

use core::hint::black_box;

use leveret::horizon::{Event, Reset, Resource};
use leveret::test::{Model, Switch};
use leveret::thread::{self, Builder, Core, Priority};
use leveret::{ErrorKind, Result};

use crate::support::*;

#[inline(never)]
fn use_stack<const BYTES: usize>() {
    black_box(&mut [1_u8; BYTES]);
}

leveret::tests!(
    fn a_better_thread_runs_at_once_and_a_worse_one_when_we_block() {
        static ORDER: Log<&str> = Log::new();
        let worse = at_priority(Priority::LOW, &STACKS[0], || ORDER.push("worse"));
        let better = at_priority(Priority::HIGH, &STACKS[1], || ORDER.push("better"));
        ORDER.push("main");
        worse.join();
        better.join();
        assert_eq!(ORDER.take(), ["better", "main", "worse"]);
    }

    fn a_stack_serves_one_thread_at_a_time() -> Result<()> {
        let threads = Resource::Threads.usage()?.used;
        let first = thread::spawn(&STACKS[0], || 1)?;
        let refused = thread::spawn(&STACKS[0], || 2).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::InUse);
        assert_eq!(first.join(), 1);
        assert_eq!(thread::spawn(&STACKS[0], refused.into_inner())?.join(), 2);
        assert!(Resource::Threads.usage()?.used <= threads + 1);
        Ok(())
    }

    fn a_detached_thread_drops_its_result_and_frees_its_stack() -> Result<()> {
        static DROPS: Counter = Counter::new();
        for _ in 0..40 {
            drop(thread::spawn(&STACKS[0], || DROPS.token())?);
            thread::sleep(millis(1));
        }
        assert_eq!(DROPS.get(), 40);
        assert_eq!(thread::spawn(&STACKS[0], || 7)?.join(), 7);
        Ok(())
    }

    fn a_priority_out_of_range_is_refused() {
        for level in [0x17, 0x40] {
            let settings = Builder::new().priority(Priority::new(level));
            let refused = settings.spawn(&STACKS[0], || ()).unwrap_err();
            assert_eq!(refused.kind(), ErrorKind::InvalidInput);
        }
    }

    fn a_core_that_cannot_be_had_says_why() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::Old3ds, true);
        let refusal = |core| {
            Builder::new()
                .core(core)
                .spawn(&STACKS[0], || ())
                .unwrap_err()
        };

        let refused = refusal(Core::Extra);
        let text: heapless::String<256> = heapless::format!("{refused}").unwrap();
        assert_eq!(refused.kind(), ErrorKind::InvalidInput);
        assert!(text.contains("New 3DS"), "{text}");
        // The call would crash Azahar.
        assert_eq!(model.kernel_calls_of(svc::CREATE_THREAD), 0);

        let refused = refusal(Core::System);
        let text: heapless::String<256> = heapless::format!("{refused}").unwrap();
        let code = refused.error().code().unwrap();
        let decoded: heapless::String<128> = heapless::format!("{code}").unwrap();
        assert!(
            text.contains("set_system_core_share") && text.ends_with(&*decoded),
            "{text}"
        );
        Ok(())
    }

    fn core_1_runs_a_thread_once_it_has_a_share() -> Result<()> {
        let refused = thread::set_system_core_share(90).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::InvalidInput);
        thread::set_system_core_share(30)?;
        let settings = Builder::new().name("system").core(Core::System);
        assert_eq!(
            settings.spawn(&STACKS[0], thread::name)?.join(),
            Some("system")
        );
        Ok(())
    }

    fn peak_stack_use_can_be_read() -> Result<()> {
        let measure = || {
            use_stack::<6000>();
            thread::stack_usage()
        };
        let usage = thread::spawn(&STACKS[0], measure)?.join();
        assert_eq!(usage.is_some(), cfg!(target_os = "horizon"));
        if let Some(usage) = usage {
            assert!((6000..7000).contains(&usage.peak), "{usage:?}");
            assert_eq!(usage.size, 16384);
        }
        Ok(())
    }

    #[cfg(target_os = "horizon")]
    #[should_panic(expected = "thread 'greedy' overflowed its stack of 16384 bytes")]
    fn an_overflow_names_the_thread() -> Result<()> {
        // Azahar goes on after a bad access.
        Model::connect()?;
        let settings = Builder::new().name("greedy");
        settings.spawn(&STACKS[1], use_stack::<17000>)?.join();
        Ok(())
    }

    #[cfg(target_os = "horizon")]
    #[should_panic(expected = "task 'GREEDY' on thread 'same core' overflowed its stack")]
    fn an_overflow_in_a_task_names_the_task() -> Result<()> {
        // Azahar goes on after a bad access.
        Model::connect()?;
        leveret::task_pool!(static GREEDY: [8 bytes; 1]);
        let executor = executor_at(Priority::HIGH, &STACKS[1])?;
        GREEDY.spawn_on(executor.spawner(), || async { use_stack::<17000>() })?;
        core::mem::forget(executor);
        Ok(())
    }

    fn each_thread_rounds_to_nearest() {
        let rounded = || (black_box(2.0_f32) / black_box(3.0)).to_bits();
        assert_eq!(rounded(), 0x3F2A_AAAB);
        assert_eq!(on_other_core(&STACKS[0], rounded).join(), 0x3F2A_AAAB);
    }

    fn a_handle_closes_its_object_with_its_last_copy() -> Result<()> {
        let events = || Resource::Events.usage().map(|usage| usage.used);
        let before = events()?;
        let event = Event::new(Reset::OneShot)?;
        let copy = event.try_clone()?;
        event.signal()?;
        drop(event);
        assert_eq!(events()?, before + 1);
        copy.blocking_wait_timeout(millis(1))?;
        let again = copy.blocking_wait_timeout(millis(1));
        assert_eq!(again.unwrap_err().kind(), ErrorKind::TimedOut);
        drop(copy);
        assert_eq!(events()?, before);
        Ok(())
    }

    async fn handles_are_joined_and_selected_as_they_are() -> Result<()> {
        use leveret::future::{Either, join, select};
        let spawn = |index: usize| thread::spawn(&STACKS[index], move || index);
        let (first, second) = join(spawn(0)?, spawn(1)?).await;
        assert_eq!((first?, second?), (0, 1));
        let winner = select(core::future::pending::<()>(), spawn(2)?).await;
        assert!(matches!(winner, Either::Second(Ok(2))));
        Ok(())
    }
);
