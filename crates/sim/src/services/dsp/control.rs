//! The control port's commands for sound.

use super::Stage;
use super::layout::{Fields, Structure};
use crate::kernel::ipc::Rights;
use crate::kernel::ipc::message::Message;
use crate::machine::Machine;
use crate::result::stop_run;
use crate::services::{System, unknown_request};
use crate::time::{Ticks, split_words};

const SOUND_STATUS: u32 = 0x0501_0000;
const TAKE_SOUND: u32 = 0x0502_0042;
const SKIP_FRAMES: u32 = 0x0503_0040;

#[derive(Default)]
pub(super) struct Counts {
    pub loads: u32,
    pub frames: u32,
    /// Beats without a frame, while a voice was sounding.
    pub stalls: u32,
    /// When a voice last had its first sample mixed.
    pub latest_start: Ticks,
}

impl<M: Machine> System<M> {
    /// Gives the reply from word 2 on.
    pub(in crate::services) fn control_sound(
        &mut self,
        request: &Message,
    ) -> Result<Vec<u32>, String> {
        let dsp = &mut self.world.dsp;
        match (request.header(), &request.words[..]) {
            (SOUND_STATUS, []) => {
                let voices = dsp.mixer.voices.iter().filter(|it| it.is_sounding());
                let is_loaded = dsp.stage != Stage::Unloaded;
                let counts = &dsp.counts;
                let [low, high] = split_words(counts.latest_start.0.wrapping_add(self.tick_offset));
                Ok(vec![
                    is_loaded.into(),
                    counts.loads,
                    counts.frames,
                    counts.stalls,
                    voices.count() as u32,
                    low,
                    high,
                ])
            }
            (TAKE_SOUND, &[size]) => {
                let buffer = request.mapped_buffer(Rights::Write, size)?;
                let samples = dsp.output.take(size as usize / 4);
                let values = samples.as_flattened().iter();
                let bytes: Vec<u8> = values.flat_map(|it| it.to_le_bytes()).collect();
                self.write_bytes(buffer.address, &bytes)?;
                Ok(vec![samples.len() as u32])
            }
            (SKIP_FRAMES, &[frames]) => self.skip_frames(frames).map(|()| Vec::new()),
            _ => Err(unknown_request(request)),
        }
    }

    /// Moves the frame counters on, so that a test need not wait 320 s for them to wrap.
    fn skip_frames(&mut self, frames: u32) -> Result<(), String> {
        let skip = |count: u16| u16::try_from(u32::from(count).saturating_add(frames)).ok();
        let count = self.world.dsp.mixer.count.and_then(skip);
        if count.is_none_or(|count| count == u16::MAX) || !frames.is_multiple_of(2) {
            stop_run!(
                "a running DSP can skip an even number of frames, short of its counter's end"
            );
        }
        self.world.dsp.mixer.count = count;
        for region in 0..2 {
            let old = Fields(&self.read_structure(Structure::Counter, region, 2)).half(0);
            let new = skip(old).unwrap_or(old);
            self.write_structure(Structure::Counter, region, &new.to_le_bytes());
        }
        Ok(())
    }
}
