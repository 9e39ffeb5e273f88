//! What happens to files at exit.

use core::mem;
use core::pin::pin;

use leveret::ErrorKind::*;
use leveret::fs::{self, BufWriter, File};
use leveret::future::join3;
use leveret::horizon::Resource;
use leveret::test::{Action, CardUse, Model, Service, with_life_cycle};
use leveret::time::{Instant, sleep};
use leveret::{Result, block_on};

use crate::fixtures::*;
use crate::support::*;

leveret::tests!(
    fn shutdown_flushes_and_closes_everything_and_all_starts_again() -> Result<()> {
        let model = Model::connect()?;
        let (handles, threads) = (model.open_handles(), Resource::Threads.usage()?);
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
        assert_eq!(model.card_use(), CardUse::default());
        assert_eq!(model.requests_of(Service::Files, command::FLUSH), 2);
        assert_eq!(model.open_handles(), handles);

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
        let mut file = File::create(at!("a")).await?;
        model.slow_requests(Service::FileSystem, command::CREATE_DIRECTORY, millis(100));
        let write = file.write_owned(buffer, ..);
        let mut all = pin!(join3(
            write,
            fs::create_dir(at!("b")),
            fs::create_dir(at!("c"))
        ));
        assert!(poll_once(all.as_mut()).is_pending());

        leveret::shutdown()?;
        let ((written, buffer), begun, queued) = all.await;
        assert_fails(written, Aborted, "shutdown");
        assert_fails(queued, Aborted, "shutdown");
        assert_eq!((buffer.len(), begun), (4 * CHUNK, Ok(())));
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
