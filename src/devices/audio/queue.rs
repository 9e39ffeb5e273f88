//! The buffers that one of the DSP's voices holds, which are consecutive runs of its ring.

use heapless::Deque;

use super::ring::Ring;
use super::{Encoding, Format};
use crate::horizon::services::dsp::{Buffer, VoiceSettings, VoiceStatus};

/// From this id on, they start again from 1 at the first chance.
///
/// Azahar plays the lowest id first. So a low one can be queued only while a single buffer is left,
/// and that has to last until the DSP has heard of its successor.
const MANY_IDS: u16 = 256;

#[derive(Clone, Copy)]
struct Held {
    id: u16,
    bytes: usize,
}

/// `done <= played <= sent` are places in the ring.
pub(super) struct Queue {
    /// The DSP reads nothing before this.
    pub(super) done: u64,
    pub(super) played: u64,
    /// Nor anything from this on.
    pub(super) sent: u64,
    held: Deque<Held, { 1 + VoiceSettings::QUEUE_LENGTH }>,
    next_entry: usize,
}

impl Queue {
    pub(super) const EMPTY: Self = Self {
        done: 0,
        played: 0,
        sent: 0,
        held: Deque::new(),
        next_entry: 0,
    };

    pub(super) fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// The bytes that the DSP has and is yet to play.
    pub(super) fn lead(&self) -> usize {
        self.sent.saturating_sub(self.played) as usize
    }

    /// Follows the DSP's report on the present generation.
    pub(super) fn follow(&mut self, status: &VoiceStatus, stride: usize) {
        let place_of = |id| self.held.iter().position(|held| held.id == id);
        if let Some(last) = status.ran_dry_after {
            self.retire(place_of(last).unwrap_or(0) + 1);
            // What reached the voice after it had stopped is sent again.
            self.held.clear();
            (self.played, self.sent) = (self.done, self.done);
        } else if let Some(current) = place_of(status.current) {
            self.retire(current);
            let length = self.held.front().map_or(0, |held| held.bytes);
            let within = (status.position as usize).saturating_mul(stride);
            self.played = (self.played).max(self.done + within.min(length) as u64);
        }
    }

    fn retire(&mut self, count: usize) {
        for _ in 0..count {
            self.done += self.held.pop_front().map_or(0, |held| held.bytes as u64);
        }
    }

    /// The id for another buffer, if the voice can take one now.
    pub(super) fn next_id(&self, frame_bytes: usize) -> Option<u16> {
        let Some(last) = self.held.back() else {
            return Some(1);
        };
        let can_start_again = last.id >= MANY_IDS && last.bytes > 2 * frame_bytes;
        if can_start_again || last.id == u16::MAX {
            return (self.held.len() == 1).then_some(1);
        }
        (!self.held.is_full()).then_some(last.id + 1)
    }

    /// Gives the DSP the next `bytes` of the ring, under the id that [`next_id`](Self::next_id) gave.
    pub(super) fn send(
        &mut self,
        id: u16,
        bytes: usize,
        format: Format,
        ring: &Ring,
        settings: &VoiceSettings,
    ) {
        let buffer = Buffer {
            physical_address: ring.publish(self.sent, bytes),
            samples: (bytes / format.stride()) as u32,
            id,
        };
        if self.held.is_empty() {
            let is_16_bit = format.encoding == Encoding::I16;
            settings.begin_with(buffer, format.channels as u8, is_16_bit);
            self.next_entry = 0;
        } else {
            settings.enqueue(buffer, self.next_entry);
            self.next_entry = (self.next_entry + 1) % VoiceSettings::QUEUE_LENGTH;
        }
        self.held.extend([Held { id, bytes }]);
        self.sent += bytes as u64;
    }

    /// For a DSP that is unloaded for good: counts everything up to `place` as played.
    pub(super) fn skip_to(&mut self, place: u64) {
        self.held.clear();
        (self.done, self.played, self.sent) = (place, place, place);
    }
}
