//! The voices, as the program's tasks and the audio thread share them.
//!
//! A voice's ring is written only where its queue says that the DSP does not read, passes to another
//! sound only when the DSP has let go of it, and is freed only when the DSP is unloaded.

use core::mem;

use super::VOICES;
use super::playback::{Playback, Written};
use super::ring::Ring;
use crate::horizon::services::dsp::Frame;
use crate::sync::Notify;
use crate::wait::lock::Lock;
use crate::{Error, ErrorKind, Result};

/// After so many frames with nothing to do, the DSP has taken every setting and its output has
/// fallen silent. It is then left to stall.
const QUIET_FRAMES: u32 = 4;

pub(super) const SHUT_DOWN: Error = Error::new(
    ErrorKind::Closed,
    "the sound has been shut down, and needs `Audio::open` again",
);

/// It starts as zeros, so that it takes no room in the program's file.
static MIXER: Lock<Mixer> = Lock::new(Mixer {
    stage: Stage::Off,
    ending: Ending::None,
    holds_dsp: false,
    frames_wanted: 0,
    volume: None,
    underruns: 0,
    sounds: 0,
    sounds_before_start: 0,
    slots: [const { Slot::UNUSED }; _],
});

/// Has the audio thread look at the mixer and the life cycle again.
pub(super) static WORK: Notify = Notify::new();
/// The stage or `holds_dsp` has changed.
pub(super) static STAGE_CHANGES: Notify = Notify::new();
/// That voice has more room, or has ended.
static PROGRESS: [Notify; VOICES] = [const { Notify::new() }; _];

/// Names a sound, also after its voice has gone to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ticket {
    voice: usize,
    sound: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Off,
    Starting,
    On,
}

pub(super) struct Mixer {
    pub(super) stage: Stage,
    ending: Ending,
    /// The audio thread has the DSP loaded, or is about to.
    pub(super) holds_dsp: bool,
    frames_wanted: u32,
    /// `None` until the program sets it.
    pub(super) volume: Option<f32>,
    pub(super) underruns: u32,
    sounds: u64,
    /// The sounds up to this one came before `ending`.
    sounds_before_start: u64,
    slots: [Slot; VOICES],
}

/// Why the mixer was last turned off. The `None` of an `Option<Error>` would not be zero.
#[repr(u8)]
enum Ending {
    None,
    Because(Error),
}

struct Slot {
    ring: Option<Ring>,
    /// Raised with each reset of the DSP's voice, whose status counts only if it has the same.
    generation: u16,
    sound: u64,
    usage: Usage,
}

#[allow(clippy::large_enum_variant, reason = "there is no heap to box it in")]
#[repr(u8)]
enum Usage {
    Free,
    Playing(Playback),
    /// The sound has been stopped, and the DSP is yet to be told.
    Stopped,
    /// The DSP is yet to confirm that.
    Resetting,
}

/// A bit for each voice whose waiters are to be woken.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Progress(u32);

impl Progress {
    pub(super) const EVERYWHERE: Self = Self(u32::MAX);

    /// Not under the mixer's lock.
    pub(super) fn announce(self) {
        for (voice, waiters) in PROGRESS.iter().enumerate() {
            if self.0 >> voice & 1 != 0 {
                waiters.notify_waiters();
            }
        }
    }
}

/// For what gives the DSP nothing to do.
pub(super) fn inspect<T>(look: impl FnOnce(&mut Mixer) -> T) -> T {
    look(&mut MIXER.lock())
}

/// For what the DSP may have to hear of.
pub(super) fn change<T>(action: impl FnOnce(&mut Mixer) -> T) -> T {
    let mut mixer = MIXER.lock();
    let output = action(&mut mixer);
    let was_idle = mem::replace(&mut mixer.frames_wanted, QUIET_FRAMES) == 0;
    drop(mixer);
    if was_idle {
        WORK.notify_one();
    }
    output
}

pub(super) async fn wait_on<T>(news: &Notify, mut outcome: impl FnMut() -> Option<T>) -> T {
    crate::wait::budget::spend().await;
    loop {
        let notified = news.notified();
        if let Some(outcome) = outcome() {
            return outcome;
        }
        notified.await;
    }
}

/// Tries `outcome` whenever that sound has made progress.
pub(super) fn until<T>(
    ticket: Ticket,
    outcome: impl FnMut() -> Option<T>,
) -> impl Future<Output = T> {
    wait_on(&PROGRESS[ticket.voice], outcome)
}

pub(super) async fn started() -> Result<()> {
    let outcome = || {
        inspect(|mixer| match mixer.stage {
            Stage::Off => Some(Err(mixer.failure())),
            Stage::Starting => None,
            Stage::On => Some(Ok(())),
        })
    };
    wait_on(&STAGE_CHANGES, outcome).await
}

pub(super) fn add(playback: Playback) -> Result<Ticket> {
    change(|mixer| {
        if mixer.stage != Stage::On {
            return Err(mixer.failure());
        }
        let is_free = |slot: &Slot| matches!(slot.usage, Usage::Free);
        let Some(voice) = mixer.slots.iter().position(is_free) else {
            let message = "cannot play the sound: all 24 voices are busy";
            return Err(Error::new(ErrorKind::Full, message));
        };
        let slot = &mut mixer.slots[voice];
        if slot.ring.is_none() {
            slot.ring = Some(Ring::new()?);
        }
        mixer.sounds += 1;
        let sound = mixer.sounds;
        (slot.sound, slot.usage) = (sound, Usage::Playing(playback));
        Ok(Ticket { voice, sound })
    })
}

pub(super) fn stop(ticket: Ticket) {
    change(|mixer| {
        if let Some(playback) = mixer.playback(ticket) {
            mixer.slots[ticket.voice].usage = match playback.queue.sent {
                0 => Usage::Free,
                _ => Usage::Stopped,
            };
        }
    });
    Progress(1 << ticket.voice).announce();
}

/// Ends every sound. The rings are leaked if the DSP could still read them.
pub(super) fn turn_off(failure: Error, is_dsp_loaded: bool) {
    inspect(|mixer| {
        (mixer.stage, mixer.holds_dsp) = (Stage::Off, false);
        mixer.ending = Ending::Because(failure);
        mixer.sounds_before_start = mixer.sounds;
        for slot in &mut mixer.slots {
            if is_dsp_loaded {
                mem::forget(slot.ring.take());
            }
            *slot = Slot::UNUSED;
        }
    });
    STAGE_CHANGES.notify_waiters();
    Progress::EVERYWHERE.announce();
}

impl Mixer {
    fn failure(&self) -> Error {
        match self.ending {
            Ending::None => SHUT_DOWN,
            Ending::Because(error) => error,
        }
    }

    fn parts(&mut self, ticket: Ticket) -> Option<(&mut Playback, &mut Ring)> {
        let slot = &mut self.slots[ticket.voice];
        match &mut slot.usage {
            Usage::Playing(playback) if slot.sound == ticket.sound => {
                Some((playback, slot.ring.as_mut()?))
            }
            _ => None,
        }
    }

    /// `None` once the sound has ended.
    pub(super) fn playback(&mut self, ticket: Ticket) -> Option<&mut Playback> {
        self.parts(ticket).map(|(playback, _)| playback)
    }

    pub(super) fn failure_of(&self, ticket: Ticket) -> Option<Error> {
        (ticket.sound <= self.sounds_before_start).then_some(self.failure())
    }

    /// Why a stream has no voice.
    pub(super) fn end_of_stream(&self, ticket: Ticket) -> Error {
        let stopped = Error::new(ErrorKind::Closed, "the stream has been stopped");
        self.failure_of(ticket).unwrap_or(stopped)
    }

    pub(super) fn write(&mut self, ticket: Ticket, bytes: &[u8], unit: usize) -> Result<Written> {
        let Some((playback, ring)) = self.parts(ticket) else {
            return Err(self.end_of_stream(ticket));
        };
        Ok(playback.write(ring, bytes, unit))
    }

    pub(super) fn end_samples(&mut self, ticket: Ticket) {
        if let Some((playback, ring)) = self.parts(ticket) {
            playback.end_samples(ring);
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.frames_wanted == 0
    }

    /// The DSP has started, and knows none of the settings.
    pub(super) fn note_start(&mut self) {
        (self.stage, self.frames_wanted) = (Stage::On, QUIET_FRAMES);
        for slot in &mut self.slots {
            match &mut slot.usage {
                Usage::Playing(playback) => playback.told = None,
                Usage::Resetting => slot.usage = Usage::Stopped,
                Usage::Free | Usage::Stopped => {}
            }
        }
    }

    /// Reads each voice's status and writes its settings. Says whether any needs more frames.
    pub(super) fn exchange(&mut self, frame: &Frame<'_>, is_held: bool) -> (bool, Progress) {
        let (mut is_busy, mut progress) = (false, 0);
        for (voice, slot) in self.slots.iter_mut().enumerate() {
            if !matches!(slot.usage, Usage::Free) {
                progress |= u32::from(slot.follow(frame, voice)) << voice;
                let before = slot.underruns();
                is_busy |= slot.feed(frame, voice, is_held);
                self.underruns = self.underruns.saturating_add(slot.underruns() - before);
                progress |= u32::from(slot.free_if_finished()) << voice;
            }
        }
        self.frames_wanted = match is_busy {
            true => QUIET_FRAMES,
            false => self.frames_wanted.saturating_sub(1),
        };
        (is_busy, Progress(progress))
    }

    /// In place of a frame, once the DSP is unloaded for good.
    pub(super) fn discard(&mut self) {
        (self.stage, self.frames_wanted) = (Stage::On, 0);
        for slot in &mut self.slots {
            match &mut slot.usage {
                Usage::Playing(playback) => playback.discard(),
                usage => *usage = Usage::Free,
            }
            slot.free_if_finished();
        }
    }
}

impl Slot {
    const UNUSED: Self = Self {
        ring: None,
        generation: 0,
        sound: 0,
        usage: Usage::Free,
    };

    fn underruns(&self) -> u32 {
        match &self.usage {
            Usage::Playing(playback) => playback.underruns,
            _ => 0,
        }
    }

    /// Says whether the DSP has finished a buffer.
    fn follow(&mut self, frame: &Frame<'_>, voice: usize) -> bool {
        let status = frame.status(voice);
        match &mut self.usage {
            _ if status.generation != self.generation => {}
            Usage::Resetting => self.usage = Usage::Free,
            Usage::Playing(Playback { queue, format, .. }) => {
                let before = queue.done;
                queue.follow(&status, format.stride());
                return queue.done != before;
            }
            Usage::Free | Usage::Stopped => {}
        }
        false
    }

    /// Says whether more frames must follow.
    fn feed(&mut self, frame: &Frame<'_>, voice: usize, is_held: bool) -> bool {
        let settings = frame.settings(voice);
        let mut reset = || {
            // A DSP that has just started reports 0.
            self.generation = self.generation.checked_add(1).unwrap_or(1);
            settings.reset(self.generation);
        };
        match (&mut self.usage, &mut self.ring) {
            (Usage::Playing(playback), Some(ring)) => {
                playback.feed(ring, &settings, is_held, reset)
            }
            (Usage::Stopped, _) => {
                reset();
                self.usage = Usage::Resetting;
                true
            }
            (usage, _) => matches!(usage, Usage::Resetting),
        }
    }

    fn free_if_finished(&mut self) -> bool {
        let is_finished = matches!(&self.usage, Usage::Playing(it) if it.is_finished_clip());
        if is_finished {
            self.usage = Usage::Free;
        }
        is_finished
    }
}
