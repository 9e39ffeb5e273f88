//! The handshake with the program, and the mixing of one frame.

use super::Stage;
use super::layout::{Fields, MASTER_SETTINGS_BYTES, Structure, VOICE_SETTINGS_BYTES, VOICES};
use super::voice::{Memory, Voice};
use crate::kernel::objects::Object;
use crate::machine::{Buffer, Machine};
use crate::result::stop_run;
use crate::services::System;
use crate::services::faults::Fault;
use crate::sound::{FRAME_SAMPLES, FRAME_TIME, Frame};
use crate::time::Ticks;

const FIRST_COUNT: u16 = 4;
/// After parameter 8. No source gives the time.
const TIME_TO_GIVE_UP: Ticks = Ticks::from_micros(1_000_000);

/// What the firmware holds between two frames.
#[derive(Default)]
pub(super) struct Mixer {
    pub voices: [Voice; VOICES],
    volume: f32,
    is_mono: bool,
    /// What the program wrote to the counter last.
    pub count: Option<u16>,
    last_frame: Ticks,
    last_status: Vec<u8>,
}

impl Mixer {
    /// It keeps each voice's buffers and place, and no setting.
    pub fn suspended(self) -> Self {
        Self {
            voices: self.voices.map(Voice::suspended),
            last_status: self.last_status,
            ..Self::default()
        }
    }

    fn obey(&mut self, master: Fields<'_>) {
        if master.announces(16) {
            self.volume = master.float(0x04);
        }
        if master.announces(26) {
            self.is_mono = master.half(0x16) == 0;
        }
    }

    fn finish(&self, sums: [[f32; 2]; FRAME_SAMPLES]) -> Frame {
        sums.map(|[left, right]| {
            let sides = match self.is_mono {
                true => [(left + right) / 2.0; 2],
                false => [left, right],
            };
            sides.map(|value| (value * self.volume).round() as i16)
        })
    }
}

impl<M: Machine> Memory for System<M> {
    fn as_written(&self, buffer: Buffer) -> Option<Vec<u8>> {
        let is_linear = self.pages.is_linear(buffer);
        is_linear.then(|| self.read_bytes(buffer).ok())?
    }

    fn as_flushed(&self, buffer: Buffer) -> Vec<u8> {
        self.pages.read_flushed(buffer)
    }
}

impl<M: Machine> System<M> {
    /// Once the program has signalled the semaphore's event, the next beat brings a frame.
    pub(in crate::services) fn hear_dsp_semaphore(&mut self) {
        let dsp = &mut self.world.dsp;
        if let Object::Event(signal) = self.objects.get_mut(dsp.semaphore)
            && std::mem::take(&mut signal.is_set)
            && matches!(dsp.stage, Stage::Running | Stage::Stopping { .. })
        {
            let next_beat = Ticks((self.now.0 / FRAME_TIME.0 + 1) * FRAME_TIME.0);
            dsp.due.get_or_insert(next_beat);
        }
    }

    pub(in crate::services) fn next_dsp_frame(&self) -> Option<Ticks> {
        let hangs = self.world.faults.has(Fault::DspHangs);
        self.world.dsp.due.filter(|_| !hangs)
    }

    pub(in crate::services) fn mix_due_frame(&mut self) -> Result<(), String> {
        let dsp = &self.world.dsp;
        let is_overdue = |since| since + TIME_TO_GIVE_UP < self.now;
        if dsp.stage != Stage::Unloaded && dsp.wanted_since.is_some_and(is_overdue) {
            stop_run!("the DSP is still loaded a second after APT's parameter 8");
        }
        let Some(at) = self.next_dsp_frame().filter(|at| *at <= self.now) else {
            return Ok(());
        };
        self.world.dsp.due = None;
        let mut mixer = std::mem::take(&mut self.world.dsp.mixer);
        let frame = self.mix(&mut mixer, at)?;
        let dsp = &mut self.world.dsp;
        dsp.mixer = mixer;
        dsp.output.play(at, &frame)?;
        self.world.audience.hear(&frame);
        match dsp.stage {
            Stage::Stopping { is_suspending } => self.stop_firmware(is_suspending),
            _ => self.interrupt_program(),
        }
        Ok(())
    }

    fn mix(&mut self, mixer: &mut Mixer, at: Ticks) -> Result<Frame, String> {
        let region = self.take_count(mixer)? % 2;
        let was_playing = mixer.voices.iter().any(Voice::is_sounding);
        let counts = &mut self.world.dsp.counts;
        counts.frames += 1;
        if was_playing {
            counts.stalls += ((at - mixer.last_frame).0 / FRAME_TIME.0).saturating_sub(1) as u32;
        }
        mixer.last_frame = at;

        let master = self.read_structure(Structure::MasterSettings, region, MASTER_SETTINGS_BYTES);
        mixer.obey(Fields(&master));
        self.write_structure(Structure::MasterSettings, region, &[0; 4]);

        let size = VOICES * VOICE_SETTINGS_BYTES;
        let mut settings = self.read_structure(Structure::VoiceSettings, region, size);
        let starts_late = self.world.faults.has(Fault::DspStartsVoicesLate);
        let (mut sums, mut status) = ([[0.0; 2]; FRAME_SAMPLES], Vec::new());
        let pieces = settings.chunks_mut(VOICE_SETTINGS_BYTES);
        for (index, (voice, settings)) in mixer.voices.iter_mut().zip(pieces).enumerate() {
            let blame = |reason| format!("voice {index}: {reason}");
            voice.obey(settings, self).map_err(blame)?;
            if voice.mix(&mut sums, starts_late, self).map_err(blame)? {
                self.world.dsp.counts.latest_start = at;
            }
            status.extend(voice.take_status());
        }
        self.write_structure(Structure::VoiceSettings, region, &settings);

        let earlier = std::mem::replace(&mut mixer.last_status, status.clone());
        let is_late = self.world.faults.has(Fault::DspReportsLate);
        let report = if is_late { earlier } else { status };
        self.write_structure(Structure::VoiceStatus, 1 - region, &report);

        let frame = mixer.finish(sums);
        let bytes = frame.as_flattened().iter().flat_map(|it| it.to_le_bytes());
        self.write_structure(Structure::Output, 1 - region, &bytes.collect::<Vec<_>>());
        Ok(frame)
    }

    fn take_count(&self, mixer: &mut Mixer) -> Result<u16, String> {
        let expected = match mixer.count {
            None => FIRST_COUNT,
            Some(u16::MAX) => 2,
            Some(count) => count + 1,
        };
        let region = expected % 2;
        let count = Fields(&self.read_structure(Structure::Counter, region, 2)).half(0);
        if count != expected {
            stop_run!("the frame counter of region {region} is {count}, and must be {expected}");
        }
        mixer.count = Some(count);
        Ok(count)
    }
}
