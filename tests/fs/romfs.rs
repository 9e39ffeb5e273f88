//! The RomFS. Desktop code finds it as archive 3, and a `.3dsx` in its own file.

use core::fmt::Write;

use fastrand::Rng;
use heapless::{String, Vec};
use leveret::ErrorKind::*;
use leveret::fs::{self, File, SeekFrom};
use leveret::test::{CardDelays, CardUse, Model, Service};
use leveret::{Result, block_on};

use crate::fixtures::*;

/// `romfs_format.rs` says what it holds, and checks that the packer makes these bytes of that.
pub const SAMPLE: &[u8] = include_bytes!("sample.romfs");
pub const LEVEL_BYTES: usize = 3000;
pub const TILES: usize = 20;

fn start_with(image: &[u8]) -> Result<Model> {
    let model = Model::connect()?;
    model.set_romfs(image);
    Ok(model)
}

/// Changes some of the header and the tables, mostly in ways that look like links and sizes.
pub fn damage(image: &mut [u8], rng: &mut Rng) -> usize {
    let tables = u32::from_le_bytes(image[0x24..0x28].try_into().unwrap()) as usize / 4;
    let words = &mut image.as_chunks_mut::<4>().0[..tables];
    for _ in 0..rng.usize(1..4) {
        // The header and the first records matter to every path.
        let reach = [10, 80, tables][rng.usize(..3)].min(tables);
        let index = rng.usize(..reach);
        let old = u32::from_le_bytes(words[index]);
        let new = match rng.u8(..6) {
            0 => [0, 1, 0x7FFF_FFFF, u32::MAX - 3, u32::MAX][rng.usize(..5)],
            1 => old ^ 1 << rng.u32(..32),
            2 => old.wrapping_add_signed(rng.i32(-8..8)),
            3 => 4 * rng.u32(..64),
            _ => u32::from_le_bytes(words[rng.usize(..tables)]),
        };
        words[index] = new.to_le_bytes();
    }
    match rng.u8(..8) {
        0 => rng.usize(1..image.len()),
        _ => image.len(),
    }
}

/// Lists every folder and reads the start of every file, and gives the number of entries.
async fn walk() -> Result<usize> {
    let mut waiting = Vec::<String<128>, 16>::new();
    waiting.push("romfs:".try_into().unwrap()).unwrap();
    let mut count = 0;
    while let Some(folder) = waiting.pop() {
        let mut listing = fs::read_dir(&folder).await?;
        while let Some(entry) = listing.next_entry().await? {
            count += 1;
            let mut path = String::new();
            if write!(path, "{folder}/{}", entry.file_name()).is_err() {
                continue;
            }
            if entry.metadata().is_dir() {
                waiting.push(path).unwrap();
            } else if count % 4 == 0 {
                File::open(&path).await?.read(&mut [0; 16]).await?;
            }
        }
    }
    Ok(count)
}

leveret::tests!(
    async fn its_files_are_read_like_any_other() -> Result<()> {
        start_with(SAMPLE)?;
        assert_holds("romfs:/levels/1.bin", &PATTERN[..LEVEL_BYTES]).await?;
        assert_holds("romfs:/empty", b"").await?;
        for path in [
            "romfs:/音楽/曲 🎵.ogg",
            "ROMFS:音楽//./曲 🎵.ogg",
            r"romfs:\levels\..\音楽\曲 🎵.ogg",
        ] {
            assert_holds(path, b"la la").await?;
        }
        Ok(())
    }

    async fn no_read_reaches_beyond_its_file() -> Result<()> {
        start_with(SAMPLE)?;
        let [buffer] = buffers([4000]);
        let mut file = File::open("romfs:/hello.txt").await?;
        assert_eq!(file.seek(SeekFrom::End(-2)).await?, 3);
        let (count, buffer) = file.read_owned(buffer, ..).await;
        assert_eq!(&buffer[..count?], b"lo");
        for offset in [5, 6, 100, u64::MAX] {
            assert_eq!(file.read_at(buffer, offset).await?, 0);
        }
        Ok(())
    }

    async fn it_is_listed_with_sizes_in_few_requests() -> Result<()> {
        let model = start_with(SAMPLE)?;
        let (mut listing, mut seen) = (fs::read_dir("romfs:/tiles/").await?, [0; TILES]);
        let before = model.requests(Service::Files);
        while let Some(entry) = listing.next_entry().await? {
            let number: usize = entry.file_name().parse().unwrap();
            assert_eq!(entry.metadata().len(), number as u64);
            seen[number] += 1;
        }
        assert_eq!(
            (seen, model.requests(Service::Files) - before),
            ([1; TILES], 3)
        );
        assert_eq!(walk().await?, TILES + 10);
        assert!(fs::metadata("romfs:").await?.is_dir());
        assert!(fs::metadata("romfs:/levels/none").await?.is_dir());
        assert_eq!(fs::metadata("romfs:/café.txt").await?.len(), 4);
        Ok(())
    }

    async fn what_is_missing_or_of_the_wrong_kind_says_so() -> Result<()> {
        start_with(SAMPLE)?;
        for path in [
            "romfs:/no",
            "romfs:/no/1.bin",
            "romfs:/1.bin",
            "romfs:/empty/x",
        ] {
            assert_fails(File::open(path).await, NotFound, "in the RomFS");
        }
        assert_fails(
            File::open("romfs:/Hello.txt").await,
            NotFound,
            "case matters",
        );
        assert_fails(File::open("romfs:/levels").await, IsADirectory, "folder");
        assert_fails(fs::read_dir("romfs:/empty").await, NotADirectory, "file");
        Ok(())
    }

    async fn it_cannot_be_changed() -> Result<()> {
        for outcome in [
            fs::write("romfs:/hello.txt", b"").await,
            fs::create_dir("romfs:/new").await,
            fs::create_dir_all("romfs:/new").await,
            fs::remove_file("romfs:/hello.txt").await,
            fs::remove_dir("romfs:/levels").await,
            fs::remove_dir_all("romfs:/levels").await,
            fs::rename("romfs:/hello.txt", at!("a")).await,
        ] {
            assert_fails(outcome, ReadOnlyFilesystem, "cannot be changed");
        }
        Ok(())
    }

    async fn a_program_without_one_is_told_how_to_get_one() -> Result<()> {
        start_with(&[])?;
        assert_fails(File::open("romfs:/a").await, NotFound, "`romfs` folder");
        Ok(())
    }

    async fn it_is_opened_once_and_found_again_after_the_card_was_out() -> Result<()> {
        let model = start_with(SAMPLE)?;
        assert_holds("romfs:/hello.txt", b"hello").await?;
        let before = model.requests(Service::FileSystem);
        assert_holds("romfs:/empty", b"").await?;
        assert_eq!(model.requests(Service::FileSystem), before);
        model.pull_card();
        model.insert_card();
        assert_holds("romfs:/hello.txt", b"hello").await
    }

    fn a_damaged_image_gives_an_error_and_never_a_panic_or_an_endless_loop() -> Result<()> {
        const ROUNDS: usize = if cfg!(target_os = "horizon") { 24 } else { 100 };
        let model = Model::connect()?;
        model.set_card_delays(CardDelays::None);
        let (mut rng, mut refusals) = (Rng::with_seed(model.seed()), 0);
        let [image] = buffers([SAMPLE.len()]);
        for _ in 0..ROUNDS {
            image.copy_from_slice(SAMPLE);
            let size = damage(image, &mut rng);
            model.set_romfs(&image[..size]);
            let before = model.requests(Service::Files);
            if let Err(error) = block_on(walk())? {
                // Damage to a name or a bucket can also hide an entry, or swap it for another.
                let kinds = [InvalidData, NotFound, IsADirectory, NotADirectory];
                assert!(kinds.contains(&error.kind()), "{error:?}");
                refusals += usize::from(error.kind() == InvalidData);
            }
            assert!(model.requests(Service::Files) - before < 1000);
            leveret::shutdown()?;
            assert_eq!(model.card_use(), CardUse::default());
        }
        assert!(refusals > 0);
        Ok(())
    }
);
