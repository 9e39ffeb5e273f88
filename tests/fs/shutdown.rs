//! What happens to files at exit.

use core::mem;
use core::pin::pin;

use leveret::ErrorKind::*;
use leveret::fs::{self, BufWriter, File};
use leveret::future::join3;
use leveret::horizon::Resource;
use leveret::sync::Mutex;
use leveret::test::{Action, CardUse, Model, Service, require_own_process, with_life_cycle};
use leveret::thread::Priority;
use leveret::time::{Instant, sleep};
use leveret::{Result, block_on};

use crate::fixtures::*;
use crate::support::*;

leveret::tests!(
    fn shutdown_flushes_and_closes_everything_and_all_starts_again() -> Result<()> {
        require_own_process()?;
        let (handles, threads) = (if_on_model(Model::open_handles), Resource::Threads.usage()?);
        let (mut kept, _listing) = block_on(async {
            start_afresh().await?;
            let mut leaked = File::create(at!("leaked")).await?;
            leaked.write_all(b"1").await?;
            mem::forget(leaked);
            let mut kept = File::create(at!("kept")).await?;
            assert!(poll_once(leak(kept.write(b"2"))).is_pending());
            Result::<_>::Ok((kept, fs::read_dir(at!("")).await?))
        })??;

        leveret::shutdown()?;
        if_on_model(|model| assert_eq!(model.card_use(), CardUse::default()));
        if_on_model(|model| assert_eq!(model.requests_of(Service::Files, command::FLUSH), 2));
        assert_eq!(if_on_model(Model::open_handles), handles);

        block_on(async {
            assert_fails(kept.write(b"3").await, Closed, "shutdown");
            drop(kept);
            assert_eq!(Resource::Threads.usage()?, threads);
            assert_holds(at!("leaked"), b"1").await?;
            assert_holds(at!("kept"), b"2").await
        })?
    }

    async fn a_request_that_shutdown_ends_does_not_pass_for_done() -> Result<()> {
        let model = start_on_model().await?;
        let [buffer] = buffers([4 * CHUNK]);
        let mut file = File::create_new(at!("a")).await?;
        file.set_len(buffer.len() as u64).await?;
        model.slow_requests(Service::FileSystem, command::CREATE_DIRECTORY, millis(100));
        let read = file.read_owned(buffer, ..);
        let mut all = pin!(join3(
            read,
            fs::create_dir(at!("b")),
            fs::create_dir(at!("c"))
        ));
        assert!(poll_once(all.as_mut()).is_pending());

        leveret::shutdown()?;
        let ((count, buffer), begun, queued) = all.await;
        assert_fails(count, Aborted, "shutdown");
        assert_fails(queued, Aborted, "shutdown");
        assert_eq!((buffer.len(), begun), (4 * CHUNK, Ok(())));
        let report = r#"cannot make the folder "sdmc:/leveret-tests/c": the program"#;
        assert_eq!(model.times_printed(report), 1);
        Ok(())
    }

    async fn shutdown_lets_a_slow_write_finish() -> Result<()> {
        require_own_process()?;
        start_afresh().await?;
        let [buffer] = buffers([PATTERN.len()]);
        buffer.copy_from_slice(&PATTERN);
        let mut file = File::create(at!("a")).await?;
        if_on_model(|model| model.slow_requests(Service::Files, command::WRITE, millis(2000)));
        let mut write = pin!(file.write_owned(buffer, ..));
        assert!(poll_once(write.as_mut()).is_pending());

        leveret::shutdown()?;
        write.await.0?;
        assert_holds(at!("a"), &PATTERN).await
    }

    fn writers_in_a_static_and_on_a_running_thread_are_written_at_exit() -> Result<()> {
        static LOG: Mutex<Option<BufWriter>> = Mutex::new(None);
        static WRITTEN: Counter = Counter::new();
        static EXITED: Counter = Counter::new();
        async fn writer_with_bytes(path: &str) -> Result<BufWriter> {
            let mut writer = BufWriter::new(File::create(path).await?);
            for piece in PATTERN[..2000].chunks(20) {
                writer.write_all(piece).await?;
            }
            Ok(writer)
        }
        block_on(start_afresh())??;
        let thread = at_priority(Priority::LOW, &STACKS[0], || {
            let mut writer = block_on(writer_with_bytes(at!("thread")))??;
            WRITTEN.add();
            EXITED.block_until(1);
            block_on(writer.write(b"too late"))?
        });
        WRITTEN.block_until(1);
        *LOG.try_lock().unwrap() = Some(block_on(writer_with_bytes(at!("static")))??);

        leveret::shutdown()?;
        block_on(assert_holds(at!("static"), &PATTERN[..2000]))??;
        block_on(assert_holds(at!("thread"), &PATTERN[..2000]))??;
        EXITED.add();
        assert_fails(thread.join(), Closed, "exit");
        LOG.try_lock().unwrap().take();
        Ok(())
    }

    #[should_panic(expected = "writes: 1, unflushed files: 0")]
    async fn a_panic_writes_what_a_buffered_writer_holds() -> Result<()> {
        let model = start_on_model().await?;
        let mut log = BufWriter::new(File::create(at!("log")).await?);
        log.write_all(&PATTERN[..2000]).await?;
        // Long enough for the witness to look, before the panic ends the run.
        model.slow_requests(Service::Files, command::CLOSE, millis(100));
        let _witness = at_priority(Priority::HIGHEST, &STACKS[0], move || {
            leveret::thread::sleep(millis(50));
            let writes = model.requests_of(Service::Files, command::WRITE);
            let unflushed = model.card_use().unflushed_files;
            leveret::println!("writes: {writes}, unflushed files: {unflushed}");
        });
        panic!("out of carrots");
    }

    #[should_panic(expected = "out of carrots")]
    async fn a_main_that_ends_while_another_threads_panic_closes_files_hides_nothing() -> Result<()>
    {
        let model = start_on_model().await?;
        mem::forget(File::create(at!("log")).await?);
        model.slow_requests(Service::Files, command::CLOSE, millis(100));
        let _thread = at_priority(Priority::HIGH, &STACKS[0], || panic!("out of carrots"));
        Ok(())
    }

    fn closing_from_home_saves_what_a_buffered_writer_holds() -> Result<()> {
        let model = Model::connect()?;
        model.act_after(millis(500), Action::Close);
        with_life_cycle(async || -> Result<()> {
            start_afresh().await?;
            let mut log = BufWriter::new(File::create(at!("log")).await?);
            log.write_all(b"unsaved").await?;
            sleep(millis(3_600_000)).await;
            unreachable!()
        })?;
        assert_eq!(model.card_use(), CardUse::default());
        block_on(assert_holds(at!("log"), b"unsaved"))?
    }

    async fn a_worker_that_is_stuck_at_exit_is_named_and_files_are_still_closed() -> Result<()> {
        let model = start_on_model().await?;
        let _open = File::create(at!("a")).await?;
        model.slow_requests(Service::FileSystem, command::CREATE_DIRECTORY, millis(8000));
        assert!(poll_once(pin!(fs::create_dir(at!("b")))).is_pending());

        let start = Instant::now();
        let stuck = leveret::shutdown().unwrap_err();
        assert!(stuck.name.starts_with("leveret files"));
        assert_eq!((start.elapsed().as_secs(), model.card_use().files), (3, 0));
        sleep(millis(8000)).await;
        assert_eq!(model.card_use(), CardUse::default());
        Ok(())
    }
);
