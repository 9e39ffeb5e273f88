//! What errors say, and that one with no owner is printed.

use core::fmt::Debug;
use core::pin::pin;

use heapless::{String, format};
use leveret::Result;
use leveret::fs::{self, AtomicFile, BufReader, BufWriter, File};
use leveret::test::Model;

use crate::fixtures::*;
use crate::support::*;

/// Checks the message, up to Horizon's code.
#[track_caller]
fn assert_says<T: Debug>(outcome: Result<T>, expected: &str) {
    let text: String<256> = format!("{}", outcome.unwrap_err()).unwrap();
    assert_eq!(text.split(" (0x").next(), Some(expected));
}

/// Checks that all that was printed, once the workers are done, is one line that starts so.
async fn assert_reported(model: &Model, start: &str) {
    // It waits for all that was dropped.
    let _ = fs::free_space().await;
    leveret::shutdown().unwrap();
    let mut buffer = [0; 512];
    let printed = model.take_printed(&mut buffer);
    assert!(
        printed.starts_with(start) && printed.lines().count() == 1,
        "{printed}"
    );
}

leveret::tests!(
    async fn an_error_names_what_failed_its_path_and_its_cause() -> Result<()> {
        start_on_model().await?;
        fs::create_dir("d").await?;
        fs::write("d/a", b"\xFF\n").await?;
        assert_says(
            File::open("d/b").await,
            r#"cannot open "d/b": there is no such file or folder"#,
        );
        assert_says(
            fs::rename("d/a", "d").await,
            r#"cannot rename "d/a" to "d": a file or folder of that name exists"#,
        );
        assert_says(
            fs::read("d/a", &mut [0]).await,
            r#"cannot read "d/a": the file is larger than the buffer"#,
        );
        let mut file = File::open("d/a").await?;
        assert_says(
            file.write(b"x").await,
            r#"cannot write to "sdmc:/d/a": the file was not opened for writing"#,
        );
        assert_says(
            BufReader::new(file).next_line().await,
            r#"cannot read "sdmc:/d/a": the line is not UTF-8"#,
        );

        let text: String<256> = format!("{}", fs::remove_dir("d").await.unwrap_err()).unwrap();
        let expected = r#"cannot remove the folder "d": the folder is not empty (0xC92044F0)"#;
        assert_eq!(text, expected);
        Ok(())
    }

    async fn a_dropped_writer_whose_bytes_do_not_fit_is_reported() -> Result<()> {
        let model = start_on_model().await?;
        let mut writer = BufWriter::new(File::create("log").await?);
        writer.write_all(b"lost").await?;
        model.set_card_space(0);
        drop(writer);
        let report = r#"error: cannot write to "sdmc:/log": the SD card is full"#;
        assert_reported(&model, report).await;
        Ok(())
    }

    async fn a_writer_that_outlives_the_exit_and_fails_is_reported() -> Result<()> {
        let model = start_on_model().await?;
        let mut writer = BufWriter::new(File::create("log").await?);
        writer.write_all(b"lost").await?;
        model.set_card_space(0);
        assert_reported(&model, r#"error: cannot write to "sdmc:/log""#).await;
        Ok(())
    }

    async fn a_dropped_file_whose_flush_fails_is_reported() -> Result<()> {
        let model = start_on_model().await?;
        fs::write("old", b"x").await?;
        let (mut file, reader) = (File::create("log").await?, File::open("old").await?);
        file.write_all(b"lost").await?;
        model.pull_card();
        drop((file, reader));
        let report = r#"error: cannot close "sdmc:/log": the SD card is out"#;
        assert_reported(&model, report).await;
        Ok(())
    }

    async fn a_dropped_write_or_close_whose_failure_is_never_asked_for_is_reported() -> Result<()> {
        let model = start_on_model().await?;
        for is_settled in [false, true] {
            let mut file = File::create("log").await?;
            model.set_card_space(0);
            assert!(poll_once(pin!(file.write(b"lost"))).is_pending());
            if is_settled {
                file.stream_position().await?;
            }
            drop(file);
            assert_reported(&model, r#"error: cannot write to "sdmc:/log""#).await;
        }
        let file = File::create("log").await?;
        model.pull_card();
        assert!(poll_once(pin!(file.close())).is_pending());
        assert_reported(&model, r#"error: cannot close "sdmc:/log""#).await;
        Ok(())
    }

    async fn a_dropped_commit_that_fails_is_reported() -> Result<()> {
        let model = start_on_model().await?;
        let file = AtomicFile::create("save").await?;
        fs::create_dir("save").await?;
        assert!(poll_once(pin!(file.commit())).is_pending());
        let report = r#"error: cannot save "sdmc:/save": that is a folder"#;
        assert_reported(&model, report).await;
        Ok(())
    }
);
