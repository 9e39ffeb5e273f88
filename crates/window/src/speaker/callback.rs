//! Sound on macOS and Windows, where the system calls for each buffer.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::{Arc, Mutex, PoisonError};
use std::{iter, thread};

use leveret_sim::front_end::{SAMPLE_RATE, Sample};

use super::{LATENCY, Pieces};

const LEAD: usize = LATENCY.as_millis() as usize * SAMPLE_RATE as usize / 1000;

#[derive(Clone, Default)]
struct Queue(Arc<Mutex<VecDeque<Sample>>>);

impl Queue {
    fn push(&self, samples: Vec<Sample>) {
        let mut queue = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if queue.is_empty() {
            queue.extend(iter::repeat_n([0; 2], LEAD));
        }
        if queue.len() < 4 * LEAD {
            queue.extend(samples);
        }
    }

    /// Left and right take turns in `buffer`.
    fn fill(&self, buffer: &mut [f32]) {
        let mut queue = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for pair in buffer.as_chunks_mut::<2>().0 {
            let sample = queue.pop_front().unwrap_or_default();
            *pair = sample.map(|value| f32::from(value) / 32768.0);
        }
    }
}

pub fn play_to_end(pieces: Pieces) -> Result<(), Box<dyn Error>> {
    let queue = Queue::default();
    let _device = start(queue.clone())?;
    for samples in pieces {
        queue.push(samples);
    }
    thread::sleep(2 * LATENCY);
    Ok(())
}

#[cfg(windows)]
fn start(queue: Queue) -> Result<tinyaudio::OutputDevice, Box<dyn Error>> {
    let parameters = tinyaudio::OutputDeviceParameters {
        sample_rate: SAMPLE_RATE as usize,
        channels_count: 2,
        channel_sample_count: LEAD / 2,
    };
    tinyaudio::run_output_device(parameters, move |buffer| queue.fill(buffer))
}

#[cfg(target_os = "macos")]
fn start(queue: Queue) -> Result<coreaudio::audio_unit::AudioUnit, Box<dyn Error>> {
    use coreaudio::audio_unit::audio_format::LinearPcmFlags;
    use coreaudio::audio_unit::render_callback::{Args, data::Interleaved};
    use coreaudio::audio_unit::{AudioUnit, Element, IOType, SampleFormat, Scope, StreamFormat};

    let format = StreamFormat {
        sample_rate: SAMPLE_RATE.into(),
        sample_format: SampleFormat::F32,
        flags: LinearPcmFlags::IS_FLOAT | LinearPcmFlags::IS_PACKED,
        channels: 2,
    };
    let mut unit = AudioUnit::new(IOType::DefaultOutput)?;
    unit.set_stream_format(format, Scope::Input, Element::Output)?;
    unit.set_render_callback(move |call: Args<Interleaved<f32>>| {
        queue.fill(call.data.buffer);
        Ok(())
    })?;
    unit.start()?;
    Ok(unit)
}
