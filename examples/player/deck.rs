//! What a track's decoder and the controls share: how far it is, and whether it is paused.

use core::cell::Cell;

use leveret::Result;
use leveret::audio::{Audio, Format, Stream, Voice};
use leveret::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Playing,
    Paused,
    Finished,
}

pub struct Deck {
    audio: Audio,
    voice: Cell<Option<Voice>>,
    /// What the streams before this voice's have played.
    played: Cell<Duration>,
    pub length: Cell<Duration>,
    pub state: Cell<State>,
}

impl Deck {
    pub fn new(audio: Audio) -> Self {
        Self {
            audio,
            voice: Cell::default(),
            played: Cell::default(),
            length: Cell::default(),
            state: Cell::new(State::Playing),
        }
    }

    pub fn position(&self) -> Duration {
        let current = self.voice.get().and_then(Voice::position);
        self.played.get() + current.unwrap_or_default()
    }

    pub fn toggle_pause(&self) {
        self.state.update(|state| match state {
            State::Playing => State::Paused,
            State::Paused => State::Playing,
            State::Finished => State::Finished,
        });
        self.update_voice();
    }

    pub fn finish(&self) {
        self.state.set(State::Finished);
    }

    fn update_voice(&self) {
        match (self.voice.get(), self.state.get()) {
            (Some(voice), State::Paused) => voice.pause(),
            (Some(voice), _) => voice.resume(),
            (None, _) => {}
        }
    }
}

/// Where a decoder puts its samples. Dropping it ends the sound.
pub struct Speaker<'a> {
    pub deck: &'a Deck,
    stream: Option<Stream>,
    written_bytes: u64,
}

impl<'a> Speaker<'a> {
    pub fn new(deck: &'a Deck) -> Self {
        Self {
            deck,
            stream: None,
            written_bytes: 0,
        }
    }

    /// Waits while the stream is full. MP3 files that were joined may change their format.
    pub async fn write(&mut self, format: Format, samples: &[i16]) -> Result<()> {
        let stream = match &mut self.stream {
            Some(stream) if stream.format() == format => stream,
            _ => {
                self.drain().await?;
                let stream = self.stream.insert(self.deck.audio.stream(format)?);
                self.deck.voice.set(Some(stream.voice()));
                self.deck.update_voice();
                stream
            }
        };
        self.written_bytes += size_of_val(samples) as u64;
        stream.write_all(samples).await
    }

    pub async fn drain(&mut self) -> Result<()> {
        let Some(mut stream) = self.stream.take() else {
            return Ok(());
        };
        stream.drain().await?;
        let length = stream
            .format()
            .duration_of(core::mem::take(&mut self.written_bytes));
        self.deck.played.update(|played| played + length);
        Ok(())
    }
}
