//! Saves, which leave one whole version of a file whatever cuts them short.

use leveret::fs::{self, AtomicFile};
use leveret::{ErrorKind, Result};

use super::Scene;
use super::files::path;
use crate::chance::Chance;
use crate::goods::{PATTERN, assert_same};
use crate::support::Counter;

const LONGEST: usize = 200;
const SHARED: &str = "/shared save";

static SHARED_SAVES: Counter = Counter::new();

/// A version is known by its length, and no version is a part of another.
fn contents(version: usize) -> &'static [u8] {
    &PATTERN[version..][..version]
}

/// The version of the file, which must be whole.
async fn load(path: &str) -> Result<usize> {
    let mut buffer = [0; LONGEST];
    let bytes = fs::read(path, &mut buffer).await?;
    assert!(!bytes.is_empty(), "{path} was emptied");
    assert_same(bytes, contents(bytes.len()));
    Ok(bytes.len())
}

async fn save(path: &str, version: usize, chance: &Chance) -> Result<()> {
    if chance.one_in(2) {
        return fs::write(path, contents(version)).await;
    }
    let mut file = AtomicFile::create(path).await?;
    for piece in contents(version).chunks(1 + chance.below(LONGEST)) {
        file.write_all(piece).await?;
    }
    file.commit().await
}

pub async fn own(scene: &Scene) -> Result<()> {
    let (path, chance) = (path(scene, ".sav"), &scene.chance);
    let (old, new) = (1 + chance.below(99), 100 + chance.below(100));
    save(&path, old, chance).await?;
    let saved = chance.attempt(save(&path, new, chance)).await;
    // After a fault too, once the card is back.
    let found = loop {
        match load(&path).await {
            Err(error) if error.kind() == ErrorKind::NoCard => chance.pause().await,
            loaded => break loaded?,
        }
    };
    assert!(found == new || found == old && saved != Some(Ok(())));
    saved.unwrap_or(Ok(()))
}

/// Scenes on every executor save and load one file.
pub async fn shared(scene: &Scene) -> Result<()> {
    let chance = &scene.chance;
    match save(SHARED, 1 + chance.below(LONGEST - 1), chance).await {
        // Another scene is loading it.
        Err(error) if error.kind() == ErrorKind::InUse => return Ok(()),
        saved => saved?,
    }
    SHARED_SAVES.add();
    load(SHARED).await.map(drop)
}

/// The file that was saved once is never missing again.
pub async fn check_shared_save() -> Result<()> {
    if SHARED_SAVES.get() > 0 {
        load(SHARED).await?;
    }
    Ok(())
}
