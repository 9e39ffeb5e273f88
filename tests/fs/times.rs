//! When a file was last written.

use leveret::ErrorKind::*;
use leveret::Result;
use leveret::fs::{self, File};
use leveret::system::DateTime;
use leveret::test::Fault;
use leveret::time::{Duration, sleep};

use crate::fixtures::*;

const SET: i64 = 1_709_251_198;

leveret::tests!(
    async fn a_file_has_the_even_second_of_its_last_write() -> Result<()> {
        let model = start_on_model().await?;
        model.set_date_time(DateTime::from_timestamp_millis(1000 * (SET + 1)));
        fs::write(at!("野"), b"1").await?;
        sleep(Duration::from_secs(60)).await;
        fs::read(at!("野"), &mut [0]).await?;
        fs::rename(at!("野"), at!("b")).await?;
        assert_eq!(fs::modified(at!("B")).await?.timestamp(), SET);

        let mut file = File::options().append(true).open(at!("b")).await?;
        file.write_all(b"2").await?;
        drop(file);
        assert_eq!(fs::modified(at!("b")).await?.timestamp(), SET + 60);
        Ok(())
    }

    async fn what_has_no_time_says_why() -> Result<()> {
        let model = start_on_model().await?;
        fs::write(at!("a"), b"").await?;
        assert_fails(
            fs::modified(at!("b")).await,
            NotFound,
            "cannot read the time of",
        );
        assert_fails(fs::modified("sdmc:/").await, IsADirectory, "a folder");
        assert_fails(
            fs::modified("romfs:/level.txt").await,
            Unsupported,
            "keeps no times",
        );
        model.set_fault(Fault::FilesHaveNoTimes, true);
        assert_fails(
            fs::modified(at!("a")).await,
            Unsupported,
            "no time for the file",
        );
        Ok(())
    }
);
