//! What the card costs the host.

use std::cell::Cell;
use std::fs::File;
use std::time::SystemTime;

use fastrand::Rng;

use super::FileSystem;
use super::card::Kind;
use super::path::CardPath;
use crate::config::Config;
use crate::switches::Switches;

thread_local! {
    /// Entries of the host's folders.
    pub(super) static ENTRIES_READ: Cell<usize> = const { Cell::new(0) };
}

fn empty_card() -> FileSystem {
    FileSystem::new(Config::default(), Rng::with_seed(0))
}

fn path(text: &str) -> CardPath {
    CardPath::parse(text).unwrap()
}

#[test]
fn only_a_listing_reads_the_names_in_a_folder() {
    const FILES: usize = 1000;
    let (mut fs, switches) = (empty_card(), Switches::usual());
    let each = |name: &'static str| (0..FILES).map(move |n| path(&format!("/{name}{n}")));
    for file in each("new") {
        assert!(fs.create_file(&file, 1, switches).is_ok());
        assert!(fs.open_directory(path("/")).is_ok());
    }
    for (from, to) in each("NEW").zip(each("old")) {
        assert!(fs.rename(&from, &to, Kind::File).is_ok());
    }
    let mut listing = fs.open_directory(path("/")).ok().unwrap();
    for _ in 0..FILES {
        let batch = listing.read(1, &mut fs.card, &fs.program);
        assert!(batch.is_ok_and(|batch| batch.len() == 1));
    }
    for file in each("Old") {
        assert!(fs.delete_file(&file).is_ok());
    }
    assert_eq!(ENTRIES_READ.get(), FILES);
}

#[test]
#[cfg(unix)]
fn what_the_host_adds_meanwhile_is_found_in_any_case() {
    let mut fs = empty_card();
    let missing = fs.card.find(&path("/save")).ok().unwrap();
    assert_eq!(missing.kind, Kind::Missing);
    File::create(&missing.host).unwrap();
    // The host's clock may be too coarse to tell two moments of a test apart.
    let folder = File::open(missing.host.parent().unwrap()).unwrap();
    folder.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(fs.card.find(&path("/SAVE")).ok().unwrap().kind, Kind::File);
}
