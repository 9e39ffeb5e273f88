//! Writes the kernel's timeline in Chrome's trace format, which Perfetto opens.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use leveret_sim::driver::{Event, Happening, ThreadId, Ticks, Track};
use serde_json::{Value, json};

/// About 150 MB, which a browser still opens.
const MOST_EVENTS: usize = 2_000_000;

const PROGRAM: u32 = 1;
const HARDWARE: u32 = 2;
/// Tracks are told apart by their numbers alone, so these lie above any thread's id.
const FIRST_CORE: u32 = 1_000_000;
const SCREENS: u32 = FIRST_CORE + 4;

pub struct TraceFile {
    path: PathBuf,
    /// Or the first error, after which nothing more is written.
    file: io::Result<BufWriter<File>>,
    events: usize,
    latest: Ticks,
    tracks: BTreeSet<Track>,
}

fn with_ids(mut entry: Value, track: Track) -> Value {
    (entry["pid"], entry["tid"]) = match track {
        Track::Thread(thread) => (PROGRAM.into(), thread.0.into()),
        Track::Core(number) => (HARDWARE.into(), (FIRST_CORE + u32::from(number)).into()),
        Track::Screens => (HARDWARE.into(), SCREENS.into()),
    };
    entry
}

fn naming(what: &str, name: &str) -> Value {
    json!({"ph": "M", "name": what, "args": {"name": name}})
}

impl TraceFile {
    pub fn create(path: &Path) -> Result<Self, String> {
        let create = || {
            let mut file = BufWriter::new(File::create(path)?);
            let name = |name, track| with_ids(naming("process_name", name), track);
            let program = name("Program", Track::Thread(ThreadId(1)));
            write!(file, "[{program},\n{}", name("Console", Track::Screens))?;
            io::Result::Ok(file)
        };
        let file = create().map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
            file: Ok(file),
            events: 0,
            latest: Ticks(0),
            tracks: BTreeSet::new(),
        })
    }

    /// Says whether there is room for more.
    pub fn add(&mut self, events: Vec<Event>) -> bool {
        for event in events {
            if self.tracks.insert(event.track) {
                self.name_track(event.track);
            }
            let mut entry = match event.happening {
                Happening::Named(name) => naming("thread_name", &name),
                Happening::Begins(name) => json!({"ph": "B", "name": name}),
                Happening::Ends => json!({"ph": "E"}),
                Happening::Instant(name) => json!({"ph": "i", "name": name, "s": "t"}),
                Happening::Wakes(id) => json!({"ph": "s", "name": "wake", "cat": "wake", "id": id}),
                Happening::IsWoken(id) => {
                    json!({"ph": "f", "bp": "e", "name": "wake", "cat": "wake", "id": id})
                }
            };
            entry["ts"] = (event.at.as_nanos() as f64 / 1000.0).into();
            self.latest = self.latest.max(event.at);
            self.write(entry, event.track);
        }
        self.file.is_ok() && self.events < MOST_EVENTS
    }

    fn name_track(&mut self, track: Track) {
        let name = match track {
            Track::Core(number) => format!("core {number}"),
            Track::Screens => "screens".to_owned(),
            Track::Thread(_) => return,
        };
        self.write(naming("thread_name", &name), track);
    }

    fn write(&mut self, entry: Value, track: Track) {
        self.events += 1;
        if let Ok(file) = &mut self.file
            && let Err(error) = write!(file, ",\n{}", with_ids(entry, track))
        {
            self.file = Err(error);
        }
    }

    pub fn finish(self) {
        let (path, until) = (self.path.display(), self.latest.duration());
        let close = |mut file: BufWriter<File>| file.write_all(b"]\n").and_then(|()| file.flush());
        match self.file.and_then(close) {
            Err(error) => eprintln!("leveret-sim: cannot write {path}: {error}"),
            Ok(()) if self.events >= MOST_EVENTS => eprintln!(
                "leveret-sim: {path} ends at {until:.3?}, where it reached its limit of \
                 {MOST_EVENTS} events"
            ),
            Ok(()) => {}
        }
    }
}
