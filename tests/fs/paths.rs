//! Paths as people type them.

use heapless::String;
use leveret::ErrorKind::*;
use leveret::Result;
use leveret::fs::{self, File};

use crate::fixtures::*;

/// A path of `units` UTF-16 units in the tests' folder, with `ending` at its end.
fn long_path(units: usize, ending: &str) -> String<512> {
    let mut path = String::try_from("/leveret-tests/").unwrap();
    while path.len() + ending.encode_utf16().count() < units {
        path.push('x').unwrap();
    }
    path.push_str(ending).unwrap();
    path
}

leveret::tests!(
    async fn every_spelling_names_the_same_file() -> Result<()> {
        start_afresh().await?;
        fs::create_dir(at!("My Saves/")).await?;
        fs::write(at!("My Saves/slot 1.sav"), b"found").await?;
        for path in [
            "sdmc:/leveret-tests/My Saves/slot 1.sav",
            "sdmc:leveret-tests/My Saves/slot 1.sav",
            "SDMC:/leveret-tests/My Saves/slot 1.sav",
            "sdmc://leveret-tests/My Saves/slot 1.sav",
            "/leveret-tests/My Saves/slot 1.sav",
            "leveret-tests/My Saves/slot 1.sav",
            "./leveret-tests/./My Saves//slot 1.sav",
            "leveret-tests/My Saves/slot 1.sav/",
            "leveret-tests/missing/../My Saves/a/b/../../slot 1.sav",
            r"sdmc:\leveret-tests\My Saves\slot 1.sav",
            r".\leveret-tests/My Saves\slot 1.sav",
            " sdmc:/leveret-tests/My Saves/slot 1.sav",
            "\u{FEFF}/leveret-tests/My Saves/slot 1.sav",
            "\u{FEFF}sdmc:/leveret-tests/My Saves/slot 1.sav",
        ] {
            assert_eq!(fs::read(path, &mut [0; 8]).await?, b"found", "{path}");
        }
        Ok(())
    }

    async fn names_in_any_script_come_back_as_they_went() -> Result<()> {
        for name in [
            "Pokémon – été.sav",
            "ゼルダの伝説",
            "🎮 save 🐇",
            " .hidden",
            "100% [a]#&'~",
        ] {
            start_afresh().await?;
            let mut path = String::<128>::try_from(at!("")).unwrap();
            path.push_str(name).unwrap();
            fs::write(&path, b"x").await?;
            let mut listing = fs::read_dir(at!("")).await?;
            assert_eq!(listing.next_entry().await?.unwrap().file_name(), name);
            assert_holds(&path, b"x").await?;
        }
        Ok(())
    }

    async fn case_does_not_matter_on_the_card() -> Result<()> {
        start_on_model().await?;
        let file = File::create(at!("Été.TXT")).await?;
        assert!(fs::exists(at!("éTÉ.txt")).await?);
        drop(file);
        fs::remove_file("/LEVERET-TESTS/éTÉ.txt").await
    }

    async fn the_limit_is_255_units_once_the_path_is_tidied() -> Result<()> {
        start_afresh().await?;
        fs::write(&long_path(255, "🐇"), b"x").await?;
        let too_long = fs::write(&long_path(256, "🐇"), b"x").await;
        assert_fails(too_long, InvalidFilename, "too long");
        fs::write(&long_path(400, "/../short"), b"y").await?;
        assert_holds(at!("short"), b"y").await
    }

    async fn tidying_never_makes_a_change_hit_something_else() -> Result<()> {
        start_afresh().await?;
        fs::create_dir_all(at!("backups/old")).await?;
        fs::write(at!("backups/keep"), b"kept").await?;
        for folder in [
            at!("backups/ "),
            at!("backups/\n"),
            at!("backups "),
            at!("backups/."),
            at!("backups/old/.."),
            at!("backups/old/../"),
        ] {
            assert_fails(fs::remove_dir_all(folder).await, InvalidFilename, "");
            assert_fails(fs::rename(folder, at!("b")).await, InvalidFilename, "");
        }
        for (file, kind) in [
            (at!("backups/keep "), InvalidFilename),
            (at!("backups/keep\t"), InvalidFilename),
            (at!("backups/keep\r\n"), InvalidFilename),
            (at!("backups/keep/x/.."), InvalidFilename),
            (at!("backups/keep/"), IsADirectory),
        ] {
            assert_fails(fs::write(file, b"lost").await, kind, "");
            assert_fails(File::create(file).await, kind, "");
            assert_fails(fs::remove_file(file).await, kind, "");
        }
        assert_eq!(names_in(at!("backups")).await?, "keep old ");
        assert_holds(at!("backups/keep"), b"kept").await
    }

    async fn a_rename_can_change_only_the_case() -> Result<()> {
        start_afresh().await?;
        fs::create_dir(at!("saves")).await?;
        fs::write(at!("saves/été.sav"), b"x").await?;
        fs::rename(at!("saves/été.sav"), at!("saves/Été.SAV")).await?;
        fs::rename(at!("saves"), at!("Saves")).await?;
        assert_eq!(names_in(at!("")).await?, "Saves ");
        assert_eq!(names_in(at!("Saves")).await?, "Été.SAV ");
        assert_holds(at!("Saves/Été.SAV"), b"x").await
    }

    async fn a_name_that_only_looks_like_another_case_is_not_replaced() -> Result<()> {
        start_afresh().await?;
        fs::write(at!("é"), b"acute").await?;
        fs::write(at!("è"), b"grave").await?;
        assert_fails(
            fs::rename(at!("é"), at!("è")).await,
            AlreadyExists,
            "exists",
        );
        assert_holds(at!("é"), b"acute").await?;
        assert_holds(at!("è"), b"grave").await
    }

    async fn a_path_that_cannot_be_says_why() -> Result<()> {
        for (path, words) in [
            ("..", "above the root"),
            ("sdmc:/a/../../b", "above the root"),
            (r"a\..\..\a", "above the root"),
            ("romfs:/../a", "above the root"),
            (r"C:\saves\a", "device other than"),
            ("nand:/a", "device other than"),
            ("12:30.png", "cannot hold"),
            ("shots/12:30.png", "cannot hold"),
            ("\"sdmc:/a\"", "cannot hold"),
            ("*.sav", "cannot hold"),
            ("a\0b", "control character"),
            ("a\nb", "control character"),
            ("notes.", "end in a dot"),
            ("folder /a", "or a space"),
            ("a.sav \r\n", "line break"),
            ("romfs:/a.txt\n", "line break"),
            ("\u{FEFF}a.sav", "byte order mark"),
            ("/.Leveret-0000002A.new", "keeps that name"),
        ] {
            assert_fails(File::open(path).await, InvalidFilename, words);
            assert_fails(fs::rename("a", path).await, InvalidFilename, words);
        }
        Ok(())
    }
);
