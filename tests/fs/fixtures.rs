//! Folders, buffers and bytes to test with.

use core::cell::UnsafeCell;
use core::fmt::{Debug, Write};
use core::mem::MaybeUninit;
use core::pin::Pin;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use heapless::String;
use leveret::fs::{self, File};
use leveret::test::Model;
use leveret::{ErrorKind, Result};

pub const KIB: usize = 1024;
/// The most that one request moves.
pub const CHUNK: usize = 64 * KIB;

/// The ids of the commands that tests count or slow down.
pub mod command {
    pub const OPEN_FILE: u16 = 0x0802;
    pub const CREATE_DIRECTORY: u16 = 0x0809;
    pub const READ: u16 = 0x0802;
    pub const WRITE: u16 = 0x0803;
    pub const CLOSE: u16 = 0x0808;
    pub const FLUSH: u16 = 0x0809;
    pub const READ_DIRECTORY: u16 = 0x0801;
}

/// Leaves the tests' folder there, and empty.
pub async fn start_afresh() -> Result<()> {
    if fs::exists(at!("")).await? {
        fs::remove_dir_all(at!("")).await?;
    }
    fs::create_dir(at!("")).await
}

/// As [`start_afresh`], for a test that is skipped where there is no model.
pub async fn start_on_model() -> Result<Model> {
    let model = Model::connect()?;
    start_afresh().await?;
    Ok(model)
}

pub fn numbered(prefix: &str, number: usize) -> String<64> {
    let mut path = String::new();
    write!(path, "{prefix}{number}").unwrap();
    path
}

#[track_caller]
pub fn assert_fails<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.expect_err("it should have failed");
    let mut text = String::<256>::new();
    write!(text, "{error}").unwrap();
    assert!(error.kind() == kind && text.contains(words), "{error:?}");
}

/// Bytes in which no shift by a word or a chunk goes unnoticed.
pub static PATTERN: [u8; 160 * KIB] = {
    let (mut bytes, mut index) = ([0; _], 0);
    while index < bytes.len() {
        bytes[index] = ((index as u32 + 1).wrapping_mul(0x9E37_79B1) >> 23) as u8;
        index += 1;
    }
    bytes
};

/// Checks the size and every byte of the file at `path`.
pub async fn assert_holds(path: &str, expected: &[u8]) -> Result<()> {
    let mut file = File::open(path).await?;
    assert_eq!(file.metadata().await?.len(), expected.len() as u64);
    let mut buffer = [0; 8 * KIB];
    for (index, piece) in expected.chunks(buffer.len()).enumerate() {
        file.read_exact(&mut buffer[..piece.len()]).await?;
        assert!(buffer[..piece.len()] == *piece, "{path}: piece {index}");
    }
    file.close().await
}

/// The names in a folder, in order and with a space after each.
pub async fn names_in(folder: &str) -> Result<String<256>> {
    let mut listing = fs::read_dir(folder).await?;
    let mut names = heapless::Vec::<String<32>, 8>::new();
    while let Some(entry) = listing.next_entry().await? {
        names.push(entry.file_name().try_into().unwrap()).unwrap();
    }
    names.sort_unstable();
    Ok(names
        .iter()
        .flat_map(|name| name.chars().chain([' ']))
        .collect())
}

/// A 20 MiB load, but less on ARM, where every test would have to clear it first.
pub const LOAD: usize = if cfg!(target_os = "horizon") {
    1 << 20
} else {
    20 << 20
};

#[repr(align(16))]
struct Arena<const BYTES: usize>(UnsafeCell<MaybeUninit<[u8; BYTES]>>);

// SAFETY: no part of it is handed out twice at once.
unsafe impl<const BYTES: usize> Sync for Arena<BYTES> {}

/// Static memory, cut into buffers of these sizes. A test calls it once at most.
pub fn buffers<const COUNT: usize>(sizes: [usize; COUNT]) -> [&'static mut [u8]; COUNT] {
    const BYTES: usize = LOAD + 256 * KIB;
    static ARENA: Arena<BYTES> = Arena(UnsafeCell::new(MaybeUninit::zeroed()));
    // SAFETY: it is initialised, and the last test that had it has ended, with its workers.
    let mut rest = &mut unsafe { (*ARENA.0.get()).assume_init_mut() }[..];
    sizes.map(|size| rest.split_off_mut(..size).unwrap())
}

/// Pins `future` where it is never dropped, as `Box::pin` and `mem::forget` would.
pub fn leak<'a, F: Future + 'a>(future: F) -> Pin<&'a mut F> {
    const BYTES: usize = 128 * KIB;
    static ARENA: Arena<BYTES> = Arena(UnsafeCell::new(MaybeUninit::uninit()));
    static USED: AtomicUsize = AtomicUsize::new(0);
    let size = size_of::<F>().next_multiple_of(16);
    let start = USED.fetch_add(size, Relaxed);
    assert!(start + size <= BYTES && align_of::<F>() <= 16);
    // SAFETY: the place is in the arena and aligned, and is never handed out again.
    unsafe {
        let place = ARENA.0.get().byte_add(start).cast::<F>();
        place.write(future);
        Pin::new_unchecked(&mut *place)
    }
}
