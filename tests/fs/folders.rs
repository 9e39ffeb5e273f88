//! Making, listing, renaming and removing.

use leveret::ErrorKind::*;
use leveret::Result;
use leveret::fs;
use leveret::test::{Model, Service};

use crate::fixtures::*;
use crate::support::model_if_any;

leveret::tests!(
    async fn a_folder_that_was_emptied_through_its_listing_can_be_removed() -> Result<()> {
        start_afresh().await?;
        fs::create_dir(at!("d")).await?;
        for number in 0..10 {
            fs::write(&numbered(at!("d/"), number), b"").await?;
        }
        let mut listing = fs::read_dir(at!("d")).await?;
        while let Some(entry) = listing.next_entry().await? {
            let number = entry.file_name().parse().unwrap();
            fs::remove_file(&numbered(at!("d/"), number)).await?;
        }
        fs::remove_dir(at!("d")).await?;
        assert!(listing.next_entry().await?.is_none());
        Ok(())
    }

    async fn metadata_tells_files_from_folders() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("a"), b"123").await?;
        let (file, folder) = (fs::metadata(at!("a")).await?, fs::metadata(at!("")).await?);
        assert_eq!(
            (file.is_file(), file.is_dir(), file.len()),
            (true, false, 3)
        );
        assert_eq!(
            (folder.is_file(), folder.is_dir(), folder.len()),
            (false, true, 0)
        );
        assert!(fs::metadata("/").await?.is_dir());
        assert_fails(fs::metadata(at!("b")).await, NotFound, "no such");
        assert!(!fs::exists(at!("a/b")).await?);
        Ok(())
    }

    async fn folders_are_made_one_or_many_at_a_time() -> Result<()> {
        start_afresh().await?;
        assert_fails(fs::create_dir(at!("a/b")).await, NotFound, "folder");
        for _ in 0..2 {
            fs::create_dir_all(at!("a/b/c")).await?;
        }
        assert!(fs::metadata(at!("a/b/c")).await?.is_dir());
        assert_fails(fs::create_dir(at!("a/b")).await, AlreadyExists, "exists");
        assert_fails(fs::create_dir("/").await, AlreadyExists, "exists");
        fs::create_dir_all("/").await?;

        fs::write(at!("a/file"), b"").await?;
        for path in [at!("a/file"), at!("a/file/d/e")] {
            assert_fails(fs::create_dir_all(path).await, NotADirectory, "is a file");
        }
        Ok(())
    }

    async fn removing_takes_only_the_kind_that_was_named() -> Result<()> {
        start_afresh().await?;
        fs::create_dir_all(at!("a/b")).await?;
        fs::write(at!("a/b/file"), b"x").await?;
        let file = at!("a/b/file");
        assert_fails(fs::remove_file(at!("a")).await, IsADirectory, "is a folder");
        assert_fails(fs::remove_dir(file).await, NotADirectory, "is a file");
        assert_fails(fs::remove_dir_all(file).await, NotADirectory, "is a file");
        assert_fails(
            fs::remove_dir(at!("a")).await,
            DirectoryNotEmpty,
            "not empty",
        );
        assert_fails(fs::remove_file(at!("no")).await, NotFound, "no such");
        assert_fails(fs::remove_dir(at!("no")).await, NotFound, "no such");

        fs::remove_file(file).await?;
        fs::remove_dir(at!("a/b")).await?;
        assert!(!fs::exists(at!("a/b")).await?);
        fs::write(at!("a/file"), b"x").await?;
        fs::remove_dir_all(at!("a")).await?;
        assert!(!fs::exists(at!("a")).await?);
        Ok(())
    }

    // Only on the model, since a mistake here would wipe a real card.
    async fn the_root_is_never_removed() -> Result<()> {
        start_afresh().await?;
        for root in ["", "/", "sdmc:", ".", at!("..")] {
            assert_fails(fs::remove_dir_all(root).await, InvalidInput, "root");
            assert_fails(fs::rename(root, "other").await, InvalidInput, "root");
        }
        assert!(fs::exists(at!("")).await?);
        Ok(())
    }

    async fn renaming_moves_files_and_folders() -> Result<()> {
        start_afresh().await?;
        fs::create_dir(at!("a")).await?;
        fs::write(at!("one"), b"1").await?;
        fs::rename(at!("one"), at!("a/two")).await?;
        fs::rename(at!("a"), at!("b")).await?;
        fs::rename(at!("b/two"), at!("b/./two")).await?;
        assert!(!fs::exists(at!("one")).await? && !fs::exists(at!("a")).await?);
        assert_holds(at!("b/two"), b"1").await
    }

    async fn renaming_replaces_nothing_and_says_why_it_failed() -> Result<()> {
        start_afresh().await?;
        fs::create_dir(at!("d")).await?;
        fs::write(at!("a"), b"1").await?;
        fs::write(at!("b"), b"2").await?;
        for (from, to, kind, words) in [
            (at!("a"), at!("b"), AlreadyExists, "exists"),
            (at!("a"), at!("d"), AlreadyExists, "exists"),
            (at!("d"), at!("a"), AlreadyExists, "exists"),
            (at!("no"), at!("c"), NotFound, "no such"),
            (at!("no"), at!("b"), NotFound, "no such"),
            (at!("a"), at!("no/c"), NotFound, "no such"),
            (at!("d"), at!("D/inner"), InvalidInput, "into itself"),
            (at!("a"), "romfs:/a", ReadOnlyFilesystem, "RomFS"),
        ] {
            assert_fails(fs::rename(from, to).await, kind, words);
        }
        assert_holds(at!("a"), b"1").await?;
        assert_holds(at!("b"), b"2").await
    }

    async fn a_listing_gives_each_entry_once_with_its_size_in_batches() -> Result<()> {
        const COUNT: usize = 30;
        start_afresh().await?;
        fs::create_dir(at!("0")).await?;
        for size in 1..COUNT {
            fs::write(&numbered(at!(""), size), &PATTERN[..size]).await?;
        }
        let model = model_if_any();
        let requests = || Some(model.as_ref()?.requests(Service::Files));
        let fetches =
            |model: &Model| model.requests_of(Service::Directories, command::READ_DIRECTORY);
        let (before, fetches_before) = (requests(), model.as_ref().map_or(0, fetches));

        let (mut listing, mut seen) = (fs::read_dir(at!("")).await?, [0; COUNT]);
        while let Some(entry) = listing.next_entry().await? {
            let number: usize = entry.file_name().parse().unwrap();
            assert_eq!(entry.metadata().len(), number as u64);
            assert_eq!(entry.metadata().is_dir(), number == 0);
            seen[number] += 1;
        }
        assert!(listing.next_entry().await?.is_none());
        assert_eq!((seen, requests()), ([1; COUNT], before));
        if let Some(model) = model {
            let fetches = fetches(&model) - fetches_before;
            assert_eq!(fetches as usize, COUNT.div_ceil(8) + 1);
        }
        Ok(())
    }

    async fn only_a_folder_can_be_listed() -> Result<()> {
        start_afresh().await?;
        assert!(fs::read_dir(at!("")).await?.next_entry().await?.is_none());
        fs::write(at!("a"), b"").await?;
        assert_fails(fs::read_dir(at!("a")).await, NotADirectory, "is a file");
        assert_fails(fs::read_dir(at!("b")).await, NotFound, "no such");
        Ok(())
    }

    async fn free_space_follows_what_is_written() -> Result<()> {
        start_on_model().await?.set_card_space(5 << 30);
        fs::write(at!("a"), &PATTERN[..1000]).await?;
        assert_eq!(fs::free_space().await?, (5 << 30) - 1000);
        Ok(())
    }
);
