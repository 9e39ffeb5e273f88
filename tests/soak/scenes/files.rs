//! Files, folders and the RomFS. What was reported written is read back.

use core::pin::pin;

use heapless::{String, format};
use leveret::fs::{self, BufReader, BufWriter, File};
use leveret::future::join3;
use leveret::{ErrorKind, Result};
use static_cell::ConstStaticCell;

use super::Scene;
use crate::chance::{Chance, neglect};
use crate::faults::CARD;
use crate::goods::{PATTERN, assert_same};

const PIECE: usize = 256;

pub(super) fn path(scene: &Scene, rest: &str) -> String<32> {
    format!("/scene {}{rest}", scene.number).unwrap()
}

/// An owned buffer is lost with its scene, so each is used once. The first spans two chunks.
fn owned_buffer() -> Option<&'static mut [u8]> {
    static LARGE: ConstStaticCell<[u8; 65 * 1024]> = ConstStaticCell::new([0; _]);
    static SMALL: [ConstStaticCell<[u8; PIECE]>; 4] = [const { ConstStaticCell::new([0; _]) }; _];
    match LARGE.try_take() {
        Some(large) => Some(large),
        None => Some(SMALL.iter().find_map(ConstStaticCell::try_take)?),
    }
}

pub async fn transfers(scene: &Scene) -> Result<()> {
    let (path, chance) = (path(scene, ""), &scene.chance);
    let card = CARD.watch();
    let mut file = chance.persist(async || File::create(&path).await).await?;
    file.set_urgency(chance.urgency());
    // A dropped write moves the cursor past what it wrote, so the file is a start of the pattern.
    let mut size = 0;
    for _ in 0..2 {
        let bytes = &PATTERN[size..][..chance.below(PIECE)];
        chance.attempt(file.write_all(bytes)).await.transpose()?;
        size = file.stream_position().await? as usize;
    }
    let mut owned = owned_buffer();
    if let Some(buffer) = owned.take() {
        buffer.copy_from_slice(&PATTERN[size..][..buffer.len()]);
        owned = match chance.attempt(file.write_owned(buffer, ..)).await {
            Some((outcome, buffer)) => outcome.map(|()| Some(buffer))?,
            None => Some(file.reclaim().await.expect("the buffer is lost")),
        };
        size = file.stream_position().await? as usize;
    }
    let is_closed = chance.attempt(file.close()).await.transpose()?.is_some();

    let mut file = chance.persist(async || File::open(&path).await).await?;
    // Only `close` tells whether a power cut came before the flush.
    if !is_closed && card.saw_trouble() {
        return Ok(());
    }
    let mut piece = [0; PIECE];
    let piece = &mut piece[..chance.below(PIECE).min(size)];
    chance
        .persist(async || file.read_exact(piece).await)
        .await?;
    assert_same(piece, &PATTERN[..piece.len()]);
    if let Some(buffer) = owned
        && let rest = &PATTERN[piece.len()..size.min(piece.len() + buffer.len())]
        && let Some((count, buffer)) = chance.attempt(file.read_owned(buffer, ..rest.len())).await
    {
        assert_same(&buffer[..count?], rest);
    }
    Ok(())
}

pub async fn lines(scene: &Scene) -> Result<()> {
    const LINES: [&str; 3] = ["doe\n", "buck\n", "leveret\n"];
    let (path, chance, card) = (path(scene, ".txt"), &scene.chance, CARD.watch());
    let mut writer = BufWriter::new(File::create(&path).await?);
    for line in LINES {
        writer.write_all(line.as_bytes()).await?;
        if chance.one_in(2) {
            chance.attempt(writer.flush()).await.transpose()?;
        }
    }
    // Only `close` tells whether the rest was written and flushed.
    let is_closed = chance.attempt(writer.close()).await.transpose()?.is_some();

    let mut reader = BufReader::<16>::with_capacity(File::open(&path).await?);
    if !is_closed && card.saw_trouble() {
        return Ok(());
    }
    for expected in LINES
        .map(|line| Some(line.trim_end()))
        .into_iter()
        .chain([None])
    {
        let compare = async || reader.next_line().await.map(|line| line == expected);
        assert!(chance.persist(compare).await?, "{expected:?} is lost");
    }
    Ok(())
}

pub async fn folder(scene: &Scene) -> Result<()> {
    let [root, inner, old, new] = ["", "/in", "/in/old", "/in/new"].map(|rest| path(scene, rest));
    let (chance, bytes) = (&scene.chance, &PATTERN[scene.number..][..20]);
    chance
        .persist(async || fs::create_dir_all(&inner).await)
        .await?;
    chance
        .persist(async || fs::write(&old, bytes).await)
        .await?;
    fs::rename(&old, &new).await?;

    let mut listing = chance.persist(async || fs::read_dir(&inner).await).await?;
    for expected in [Some(("new", 20)), None] {
        let check = async || {
            let entry = listing.next_entry().await?;
            let found = entry.map(|entry| (entry.file_name(), entry.metadata().len()));
            assert_eq!(found, expected);
            Result::<()>::Ok(())
        };
        chance.persist(check).await?;
    }
    drop(listing);
    assert_same(fs::read(&new, &mut [0; 20]).await?, bytes);
    if let Some(removed) = chance.attempt(fs::remove_dir_all(&root)).await {
        removed?;
        assert!(!fs::exists(&root).await?);
    }
    Ok(())
}

/// Reads that hold buffers, and a request on a path, wait unpolled while the same task saves.
pub async fn unpolled(scene: &Scene) -> Result<()> {
    const LENGTH: usize = 4200;
    let [source, target] = ["", ".new"].map(|rest| path(scene, rest));
    let bytes = &PATTERN[scene.number..][..LENGTH];
    fs::write(&source, bytes).await?;
    let (mut one, mut two) = (File::open(&source).await?, File::open(&source).await?);
    two.set_urgency(scene.chance.urgency());
    let [first, second] = &mut [[0; LENGTH]; 2];
    let save = fs::write(&target, bytes);
    let ((one, two, exists), saved) = {
        let reads = pin!(join3(
            one.read(first),
            two.read(second),
            fs::exists(&source)
        ));
        neglect(reads, save).await
    };
    assert_same(&first[..one?], bytes);
    assert_same(&second[..two?], bytes);
    assert!(exists?);
    saved
}

pub async fn romfs(scene: &Scene) -> Result<()> {
    match read_level(&scene.chance).await {
        // The image lies in the program's own file, which a pulled card leaves dead.
        Err(error) if error.kind() == ErrorKind::NoCard && CARD.has_ever_struck() => Ok(()),
        outcome => outcome,
    }
}

async fn read_level(chance: &Chance) -> Result<()> {
    const LEVEL: &[u8] = include_bytes!("../../../romfs/level.txt");
    let open = async || File::open("romfs:/level.txt").await;
    let mut file = chance.persist(open).await?;
    for _ in 0..2 {
        let (mut piece, offset) = ([0; 64], chance.below(LEVEL.len() - 64));
        let read = async || file.read_exact_at(&mut piece, offset as u64).await;
        chance.persist(read).await?;
        assert_same(&piece, &LEVEL[offset..][..64]);
    }
    Ok(())
}
