//! Replacing a file so that a transfer that breaks off leaves the old one whole.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use heapless::{String, format};
use leveret::app::LifeCycle;
use leveret::fs::{self, File};
use leveret::sync::Mutex;
use leveret::{Error, ErrorKind, Result};

/// Has `fill` write a new file, and only then puts that at `path`. Gives whether it replaced one.
pub async fn write_file<E: From<Error>>(
    path: &str,
    fill: impl AsyncFnOnce(&mut File) -> Result<(), E>,
) -> Result<bool, E> {
    check_place(path).await?;
    let (new, old) = spare_names().await?;
    let mut file = File::create_new(&new).await?;
    let (filled, closed) = (fill(&mut file).await, file.close().await);
    let outcome = async {
        filled?;
        closed?;
        Ok(swap(&new, path, &old).await?)
    };
    let outcome = outcome.await;
    if outcome.is_err() {
        // The first failure is the one to report.
        let _ = fs::remove_file(&new).await;
    }
    outcome
}

/// Finds out before the transfer what would make it fail at the end.
async fn check_place(path: &str) -> Result<()> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    if name.is_empty() || fs::exists(path).await? && fs::metadata(path).await?.is_dir() {
        return Err(Error::new(ErrorKind::IsADirectory, "that is a folder"));
    }
    if !folder.is_empty() && !fs::metadata(folder).await?.is_dir() {
        let message = "a file is where its folder should be";
        return Err(Error::new(ErrorKind::NotADirectory, message));
    }
    Ok(())
}

/// Names that are free. What an earlier run left may be the only copy of a file, so it stays.
async fn spare_names() -> Result<(String<32>, String<32>)> {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    loop {
        let number = NEXT.fetch_add(1, Relaxed);
        let [new, old] = ["new", "old"].map(|end| format!("/transfer-{number}.{end}"));
        let (new, old) = (new.unwrap_or_default(), old.unwrap_or_default());
        if !fs::exists(&new).await? && !fs::exists(&old).await? {
            return Ok((new, old));
        }
    }
}

/// The card cannot rename onto a file, so the old one steps aside first.
async fn swap(new: &str, path: &str, old: &str) -> Result<bool> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().await;
    let _no_exit_half_way = LifeCycle::get()?.delay_exit();
    match fs::rename(path, old).await {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return fs::rename(new, path).await.map(|()| false);
        }
        outcome => outcome?,
    }
    if let Err(error) = fs::rename(new, path).await {
        fs::rename(old, path).await?;
        return Err(error);
    }
    fs::remove_file(old).await.map(|()| true)
}
