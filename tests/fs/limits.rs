//! Full tables.

use core::array;
use core::pin::pin;

use heapless::Vec;
use leveret::ErrorKind::Full;
use leveret::Result;
use leveret::fs::{self, File};
use leveret::future::join_array;
use leveret::test::Service;
use leveret::time::Instant;

use crate::fixtures::*;
use crate::support::*;

async fn open_as_many_as_fit() -> Result<Vec<File, 32>> {
    let mut files = Vec::new();
    while !files.is_full() {
        let file = File::create(&numbered(at!(""), files.len())).await?;
        files.push(file).unwrap();
    }
    Ok(files)
}

leveret::tests!(
    async fn one_file_too_many_is_refused_before_anything_is_changed() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("kept"), b"x").await?;
        let mut files = open_as_many_as_fit().await?;
        assert_fails(File::create(at!("kept")).await, Full, "LEVERET_OPEN_FILES");
        assert_fails(fs::read_dir(at!("")).await, Full, "LEVERET_OPEN_FILES");
        assert_eq!(fs::metadata(at!("kept")).await?.len(), 1);

        // A dropped file's slot is waited for.
        files.pop();
        assert_holds(at!("kept"), b"x").await
    }

    async fn one_listing_too_many_is_refused() -> Result<()> {
        start_afresh().await?;
        let mut listings = Vec::<_, 8>::new();
        while !listings.is_full() {
            listings.push(fs::read_dir(at!("")).await?).unwrap();
        }
        assert_fails(fs::read_dir(at!("")).await, Full, "LEVERET_OPEN_DIRS");

        // Even though a worker has its batch.
        assert!(poll_once(pin!(listings[7].next_entry())).is_pending());
        listings.pop();
        fs::read_dir(at!("")).await.map(drop)
    }

    async fn more_requests_than_slots_and_buffers_wait_their_turn() -> Result<()> {
        start_afresh().await?;
        let copy = async |number| {
            let path = numbered(at!(""), number);
            fs::write(&path, &PATTERN[number..][..16]).await?;
            assert_eq!(
                fs::read(&path, &mut [0; 16]).await?,
                &PATTERN[number..][..16]
            );
            Result::<()>::Ok(())
        };
        let outcomes = join_array(array::from_fn::<_, 20, _>(copy)).await;
        assert_eq!(outcomes, [Ok(()); 20]);
        Ok(())
    }

    async fn no_close_is_lost_or_waited_for_while_every_slot_and_worker_is_taken() -> Result<()> {
        start_afresh().await?;
        let files = open_as_many_as_fit().await?;
        if_on_model(|model| {
            model.slow_requests(Service::FileSystem, command::OPEN_FILE, millis(1000))
        });
        let look = async |number| fs::exists(&numbered(at!("no "), number)).await;
        let mut looks = pin!(join_array(array::from_fn::<_, 10, _>(look)));
        assert!(poll_once(looks.as_mut()).is_pending());

        let start = Instant::now();
        drop(files);
        assert!(start.elapsed() < millis(100));
        assert_eq!(looks.await, [Ok(false); 10]);
        if_on_model(|model| assert_eq!(model.card_use().files, 0));
        if_on_model(|model| assert_eq!(model.requests_of(Service::Files, command::FLUSH), 32));
        Ok(())
    }
);
