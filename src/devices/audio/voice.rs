//! The controls of a sound that plays.

use core::time::Duration;

use super::mixer::{self, Ticket};
use super::playback::Controls;
use crate::Result;
use crate::wait::blocking::block;

/// The controls of a clip or a stream that plays. Any task or thread may use a copy.
///
/// A change is heard within 10 ms. Once the sound has ended, changes do nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Voice(pub(super) Ticket);

impl Voice {
    /// Scales the samples, by 0 for silence to at most 4. The default is 1.
    pub fn set_volume(self, volume: f32) {
        self.adjust(|controls| controls.volume = volume);
    }

    /// Turns one side down: -1 leaves only the left, and 1 only the right. The default is 0.
    pub fn set_pan(self, pan: f32) {
        self.adjust(|controls| controls.pan = pan);
    }

    /// Multiplies the rate, and so the pitch: 2 is twice as fast, and an octave higher. The default
    /// is 1. The rate that results is kept between 1,000 and 192,000 Hz.
    pub fn set_speed(self, speed: f32) {
        self.adjust(|controls| controls.speed = speed);
    }

    /// Holds the sound where it is. A stream can still be written until its buffer is full.
    pub fn pause(self) {
        self.adjust(|controls| controls.is_paused = true);
    }

    /// Carries on after a [`pause`](Self::pause).
    pub fn resume(self) {
        self.adjust(|controls| controls.is_paused = false);
    }

    /// Whether it has been paused, and has not ended.
    pub fn is_paused(self) -> bool {
        mixer::inspect(|mixer| (mixer.playback(self.0)).is_some_and(|it| it.controls.is_paused))
    }

    /// Ends the sound. Its voice is free for another within 15 ms.
    pub fn stop(self) {
        mixer::stop(self.0);
    }

    /// How far into its samples it has come, or `None` once it has ended. That of a looped clip
    /// starts again with each round.
    pub fn position(self) -> Option<Duration> {
        let (format, bytes) = mixer::inspect(|mixer| {
            let playback = mixer.playback(self.0)?;
            Some((playback.format, playback.position()))
        })?;
        Some(format.duration_of(bytes))
    }

    /// Whether it has ended: a clip by playing to its end, a stream by being dropped, and either by
    /// [`stop`](Self::stop).
    pub fn is_finished(self) -> bool {
        mixer::inspect(|mixer| mixer.playback(self.0).is_none())
    }

    /// Waits until it [has ended](Self::is_finished).
    ///
    /// # Errors
    ///
    /// [`TimedOut`](crate::ErrorKind::TimedOut) if the DSP has stopped answering, and
    /// [`Closed`](crate::ErrorKind::Closed) after [`shutdown`](crate::shutdown).
    ///
    /// # Cancellation
    ///
    /// Dropping the future loses nothing, and the sound plays on.
    pub async fn finished(self) -> Result<()> {
        let outcome = || {
            mixer::inspect(|mixer| match mixer.playback(self.0) {
                Some(_) => None,
                None => Some(mixer.failure_of(self.0).map_or(Ok(()), Err)),
            })
        };
        mixer::until(self.0, outcome).await
    }

    /// Blocks the thread until it [has ended](Self::finished). Panics on a thread that has an
    /// executor.
    #[track_caller]
    pub fn blocking_finished(self) -> Result<()> {
        block("Voice::blocking_finished", self.finished())
    }

    fn adjust(self, change: impl FnOnce(&mut Controls)) {
        mixer::change(|mixer| (mixer.playback(self.0)).map(|it| change(&mut it.controls)));
    }
}
