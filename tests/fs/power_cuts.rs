//! A power cut at every request of a save, and at every request of the recovery from it.

use leveret::Result;
use leveret::fs::{self, AtomicFile};
use leveret::future::join;
use leveret::test::{CardDelays, Model};
use leveret::time::{Duration, sleep};

use crate::fixtures::*;

const SAVE: &str = at!("save");
const OLD: &[u8] = b"the old contents";

/// Runs `work` with a cut after `requests`, and starts afresh as the next run would. Gives whether
/// the cut struck, and whether the work succeeded.
async fn with_cut(
    model: &Model,
    requests: u32,
    work: impl Future<Output = Result<()>>,
) -> Result<(bool, bool)> {
    model.cut_power_after(requests);
    let outcome = work.await;
    leveret::shutdown()?;
    let was_cut = model.is_power_cut();
    model.restore_power();
    assert!(was_cut || outcome.is_ok(), "{outcome:?}");
    Ok((was_cut, outcome.is_ok()))
}

async fn start_quick() -> Result<Model> {
    let model = start_on_model().await?;
    model.set_card_delays(CardDelays::None);
    Ok(model)
}

/// Checks that only the tests' own `bytes` take room, and that nothing else is listed.
async fn assert_no_leftovers(model: &Model, room: u64, bytes: u64) -> Result<()> {
    assert_eq!(fs::free_space().await?, room - bytes);
    assert!(!names_in("/").await?.contains(".leveret"));
    assert_eq!(model.times_printed("error"), 0);
    Ok(())
}

/// Cuts `save` at each request in turn. `old` is `None` for a file that is new.
async fn sweep(old: Option<&[u8]>, new: &[u8], save: impl AsyncFn() -> Result<()>) -> Result<()> {
    let model = start_quick().await?;
    let room = fs::free_space().await?;
    let mut outcomes = [0; 2];
    for requests in 0.. {
        start_afresh().await?;
        if let Some(old) = old {
            fs::write(SAVE, old).await?;
        }
        let (was_cut, is_saved) = with_cut(&model, requests, save()).await?;

        let exists = fs::exists(SAVE).await?;
        let is_new = exists && fs::metadata(SAVE).await?.len() == new.len() as u64;
        let expected = if is_new { Some(new) } else { old };
        assert!(is_new || !is_saved, "it was lost after {requests} requests");
        assert_eq!(exists, expected.is_some(), "after {requests} requests");
        if let Some(expected) = expected {
            assert_holds(SAVE, expected).await?;
        }
        let bytes = expected.unwrap_or_default().len();
        assert_no_leftovers(&model, room, bytes as u64).await?;
        outcomes[usize::from(is_new)] += 1;
        if !was_cut {
            break;
        }
    }
    assert!(outcomes[0] > 5 && outcomes[1] > 0, "{outcomes:?}");
    Ok(())
}

leveret::tests!(
    async fn a_whole_file_is_the_old_or_the_new() -> Result<()> {
        let new = &PATTERN[..1000];
        sweep(Some(OLD), new, async || fs::write(SAVE, new).await).await
    }

    async fn a_file_that_is_new_is_whole_or_missing() -> Result<()> {
        let new = &PATTERN[..1000];
        sweep(None, new, async || fs::write(SAVE, new).await).await
    }

    async fn a_streamed_file_is_the_old_or_the_new() -> Result<()> {
        let new = &PATTERN[..20_000];
        let save = async || {
            let mut file = AtomicFile::create(SAVE).await?;
            for piece in new.chunks(500) {
                file.write_all(piece).await?;
            }
            file.commit().await
        };
        sweep(Some(OLD), new, save).await
    }

    async fn recovery_survives_cuts_of_its_own() -> Result<()> {
        const NEW: &[u8] = b"new";
        let model = start_quick().await?;
        let room = fs::free_space().await?;
        for requests in 0.. {
            fs::write(SAVE, OLD).await?;
            let (was_cut, _) = with_cut(&model, requests, fs::write(SAVE, NEW)).await?;
            // Each run gets one request further, until one gets to look.
            for requests in 0.. {
                let look = async { fs::exists(SAVE).await.map(|exists| assert!(exists)) };
                if with_cut(&model, requests, look).await?.1 {
                    break;
                }
            }
            let mut buffer = [0; 32];
            let contents = &*fs::read(SAVE, &mut buffer).await?;
            assert!(contents == OLD || contents == NEW);
            assert_no_leftovers(&model, room, contents.len() as u64).await?;
            if !was_cut {
                break;
            }
        }
        Ok(())
    }

    async fn a_recovery_that_fails_never_shows_the_save_as_missing() -> Result<()> {
        let model = start_quick().await?;
        let mut failures = 0;
        for cut in 0.. {
            let mut was_cut = false;
            for served in 0..16 {
                fs::write(SAVE, OLD).await?;
                (was_cut, _) = with_cut(&model, cut, fs::write(SAVE, b"new")).await?;
                model.fail_card_after(served);
                let found = fs::exists(SAVE).await;
                model.fail_card_after(u32::MAX);
                assert_ne!(found, Ok(false), "cut after {cut}, failed after {served}");
                failures += u32::from(found.is_err());
                assert!(fs::exists(SAVE).await?);
            }
            if !was_cut {
                break;
            }
        }
        assert!(failures > 16);
        Ok(())
    }

    async fn a_new_folder_cannot_take_a_name_that_is_changing_its_case() -> Result<()> {
        start_afresh().await?;
        for delay in 0..40 {
            start_afresh().await?;
            fs::create_dir(at!("Saves")).await?;
            fs::write(at!("Saves/a"), OLD).await?;
            let create = async {
                sleep(Duration::from_millis(5 * delay)).await;
                fs::create_dir_all(at!("saves/slot")).await
            };
            let (renamed, created) = join(fs::rename(at!("Saves"), at!("saves")), create).await;
            renamed.and(created)?;
            assert_holds(at!("saves/a"), OLD).await?;
        }
        Ok(())
    }

    async fn a_change_of_case_leaves_the_old_name_or_the_new() -> Result<()> {
        let model = start_quick().await?;
        let room = fs::free_space().await?;
        for requests in 0.. {
            start_afresh().await?;
            fs::create_dir(at!("saves")).await?;
            fs::write(at!("saves/a"), OLD).await?;
            let rename = async {
                fs::rename(at!("saves/a"), at!("saves/A")).await?;
                fs::rename(at!("saves"), at!("Saves")).await
            };
            let (was_cut, is_renamed) = with_cut(&model, requests, rename).await?;
            let names = names_in(at!("")).await?;
            assert!(
                names == "Saves " || names == "saves " && !is_renamed,
                "{names}"
            );
            assert_holds(at!("saves/a"), OLD).await?;
            assert_no_leftovers(&model, room, OLD.len() as u64).await?;
            if !was_cut {
                break;
            }
        }
        Ok(())
    }

    async fn saves_that_are_cut_together_leave_nothing_behind() -> Result<()> {
        let model = start_quick().await?;
        let room = fs::free_space().await?;
        let mut files = heapless::Vec::<_, 20>::new();
        while !files.is_full() {
            let mut file = AtomicFile::create(&numbered(at!(""), files.len())).await?;
            file.write_all(OLD).await?;
            file.flush().await?;
            files.push(file).unwrap();
        }
        assert!(!names_in("/").await?.contains(".leveret"));
        model.cut_power();
        drop(files);
        leveret::shutdown()?;
        model.restore_power();
        assert_no_leftovers(&model, room, 0).await
    }
);
