//! The options of opening, and the card's locks.

use leveret::ErrorKind::*;
use leveret::Result;
use leveret::fs::{self, File, OpenOptions, SeekFrom};

use crate::fixtures::*;

leveret::tests!(
    async fn create_empties_and_write_alone_does_not() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), b"0123456789").await?;
        let mut file = File::options().write(true).open(at!("a")).await?;
        file.write_all(b"ab").await?;
        file.close().await?;
        assert_holds(at!("a"), b"ab23456789").await?;

        File::create(at!("a")).await?.close().await?;
        assert_holds(at!("a"), b"").await
    }

    async fn create_new_refuses_a_name_that_is_taken() -> Result<()> {
        start_afresh().await?;
        let mut file = File::create_new(at!("a")).await?;
        file.write_all(b"first").await?;
        file.close().await?;
        fs::create_dir(at!("folder")).await?;

        assert_fails(File::create_new(at!("a")).await, AlreadyExists, "exists");
        assert_fails(
            File::create_new(at!("folder")).await,
            AlreadyExists,
            "exists",
        );
        assert_holds(at!("a"), b"first").await
    }

    async fn appending_goes_to_the_end_wherever_the_cursor_is() -> Result<()> {
        start_afresh().await?;
        let options = OpenOptions::new().read(true).append(true).create(true);
        options.open(at!("log")).await?.write_all(b"one ").await?;

        let mut log = options.open(at!("log")).await?;
        let mut start = [0; 3];
        log.read_exact(&mut start).await?;
        assert_eq!(&start, b"one");
        log.write_all(b"two ").await?;
        log.seek(SeekFrom::Start(1)).await?;
        log.write_all(b"three").await?;
        assert_eq!(log.stream_position().await?, 13);
        log.write_all_at(b"O", 0).await?;
        log.close().await?;
        assert_holds(at!("log"), b"One two three").await
    }

    async fn options_that_do_not_go_together_are_refused() -> Result<()> {
        start_afresh().await?;
        let none = OpenOptions::new();
        for (options, words) in [
            (none, "must be opened with"),
            (none.read(true).create(true), "needs `write`"),
            (none.read(true).create_new(true), "needs `write`"),
            (none.read(true).truncate(true), "needs `write`"),
            (none.append(true).create(true).truncate(true), "together"),
        ] {
            assert_fails(options.open(at!("a")).await, InvalidInput, words);
        }
        assert!(!fs::exists(at!("a")).await?);
        Ok(())
    }

    async fn a_file_does_only_what_it_was_opened_for() -> Result<()> {
        start_afresh().await?;
        let mut writer = File::create(at!("a")).await?;
        assert_fails(writer.read(&mut [0]).await, PermissionDenied, "reading");
        writer.close().await?;

        let mut reader = File::open(at!("a")).await?;
        assert_fails(reader.write(b"x").await, PermissionDenied, "writing");
        assert_fails(reader.set_len(1).await, PermissionDenied, "writing");
        reader.flush().await?;
        reader.close().await
    }

    async fn opening_what_is_no_file_says_why() -> Result<()> {
        start_afresh().await?;
        assert_fails(File::open(at!("a")).await, NotFound, "no such file");
        assert_fails(File::create(at!("no/a")).await, NotFound, "folder");
        assert_fails(File::open(at!("")).await, IsADirectory, "is a folder");
        assert_fails(File::create(at!("")).await, IsADirectory, "is a folder");
        Ok(())
    }

    async fn a_file_that_is_being_written_is_in_use() -> Result<()> {
        start_on_model().await?;
        let mut writer = File::create(at!("Save")).await?;
        writer.write_all(b"12345").await?;
        assert_fails(File::open(at!("save")).await, InUse, "open elsewhere");
        assert_fails(File::create(at!("Save")).await, InUse, "open elsewhere");
        assert_fails(fs::remove_file(at!("Save")).await, InUse, "open elsewhere");
        assert_fails(fs::rename(at!("Save"), at!("b")).await, InUse, "open");
        assert_fails(fs::remove_dir_all(at!("")).await, InUse, "open elsewhere");
        assert_eq!(fs::metadata(at!("SAVE")).await?.len(), 5);
        writer.close().await?;

        let readers = [
            File::open(at!("save")).await?,
            File::open(at!("Save")).await?,
        ];
        drop(readers);
        assert_holds(at!("Save"), b"12345").await
    }

    async fn a_whole_file_is_read_if_it_fits() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), b"12345").await?;
        assert_eq!(fs::read(at!("a"), &mut [0; 5]).await?, b"12345");
        assert_eq!(fs::read(at!("a"), &mut [0; 50]).await?, b"12345");
        assert_fails(fs::read(at!("a"), &mut [0; 4]).await, Full, "larger than");
        Ok(())
    }
);
