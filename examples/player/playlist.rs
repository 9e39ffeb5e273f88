//! The files to play, in the order of their names.

use core::ops::Range;

use heapless::{String, Vec};
use leveret::{Error, ErrorKind, Result, fs, println};
use static_cell::ConstStaticCell;

const FOLDER: &str = "sdmc:/music";
const MOST_TRACKS: usize = 2048;
const PATH_BYTES: usize = 192 * 1024;

const TOO_MANY: Error = Error::new(ErrorKind::Full, "the playlist has no room for more files");
const NO_MUSIC: Error = Error::new(
    ErrorKind::NotFound,
    "there is no MP3 or WAV file in sdmc:/music",
);

static PLAYLIST: ConstStaticCell<Playlist> = ConstStaticCell::new(Playlist {
    paths: String::new(),
    tracks: Vec::new(),
    left_out: 0,
});

pub struct Playlist {
    /// One after another.
    paths: String<PATH_BYTES>,
    tracks: Vec<Range<usize>, MOST_TRACKS>,
    /// The files for which there was no room.
    pub left_out: usize,
}

impl Playlist {
    pub fn of_one(path: &str) -> Result<&'static Self> {
        let playlist = PLAYLIST.take();
        playlist.add(&[path])?;
        Ok(playlist)
    }

    pub async fn of_music_folder() -> Result<&'static Self> {
        let playlist = PLAYLIST.take();
        let mut listing = fs::read_dir(FOLDER).await?;
        while let Some(entry) = listing.next_entry().await? {
            let name = entry.file_name();
            // macOS leaves such a file of attributes beside each of the user's.
            if name.starts_with("._") {
                continue;
            }
            if entry.metadata().is_dir() || !is_music(name) {
                println!("not an MP3 or WAV file: {name}");
            } else if let Err(error) = playlist.add(&[FOLDER, "/", name]) {
                println!("left out {name}: {error}");
                playlist.left_out += 1;
            }
        }
        let Self { paths, tracks, .. } = playlist;
        let letters =
            |track: &Range<usize>| paths[track.clone()].chars().flat_map(char::to_lowercase);
        tracks.sort_unstable_by(|one, other| letters(one).cmp(letters(other)));
        if tracks.is_empty() {
            return Err(NO_MUSIC);
        }
        Ok(playlist)
    }

    fn add(&mut self, parts: &[&str]) -> Result<()> {
        let start = self.paths.len();
        for part in parts {
            self.paths.push_str(part).map_err(|_| TOO_MANY)?;
        }
        self.tracks
            .push(start..self.paths.len())
            .map_err(|_| TOO_MANY)
    }

    pub fn len(&self) -> usize {
        self.tracks.len()
    }

    pub fn path(&self, index: usize) -> &str {
        &self.paths[self.tracks[index].clone()]
    }

    pub fn name(&self, index: usize) -> &str {
        self.path(index)
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
    }
}

fn is_music(name: &str) -> bool {
    let (_, extension) = name.rsplit_once('.').unwrap_or_default();
    ["mp3", "wav", "wave"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
