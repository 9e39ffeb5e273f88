//! What the model's DSP does to a driver that is wrong.

use crate::horizon::LinearBuffer;
use crate::horizon::services::dsp::{Buffer, Dsp, FRAME_TIME, Master, Tuning};
use crate::test::{Action, Model, with_life_cycle};
use crate::{Result, thread};

/// Starts one voice on `samples`, which are 8-bit and mono.
fn play(samples: &LinearBuffer) -> Result<Dsp> {
    let mut dsp = Dsp::connect()?;
    assert!(dsp.load(&[0]));
    dsp.start()?;
    dsp.exchange(|frame| {
        frame.set_master(Master {
            volume: 1.0,
            output_mode: 1,
            has_headphones: false,
        });
        frame.settings(0).begin_with(buffer(samples, 7), 1, false);
        frame.settings(0).tune(Tuning {
            gains: [1.0; 2],
            ratio: 1.0,
            is_playing: true,
        });
    })?;
    Ok(dsp)
}

fn buffer(samples: &LinearBuffer, id: u16) -> Buffer {
    Buffer {
        physical_address: samples.physical_address(),
        samples: samples.len() as u32,
        id,
    }
}

fn answer(dsp: &mut Dsp, frames: u32) -> Result<()> {
    (0..frames).try_for_each(|_| dsp.exchange(|_| ()))
}

fn beside_a_running_dsp(action: Action<'static>) -> Result<()> {
    with_life_cycle(move || -> Result<()> {
        let samples = LinearBuffer::new(4000)?;
        let mut dsp = play(&samples)?;
        Model::connect()?.act(action);
        answer(&mut dsp, 20)
    })
}

crate::tests!(
    fn it_stalls_until_it_is_answered() -> Result<()> {
        let (model, samples) = (Model::connect()?, LinearBuffer::new(4000)?);
        let mut dsp = play(&samples)?;
        thread::sleep(10 * FRAME_TIME);
        assert_eq!(model.sound().frames, 2);
        answer(&mut dsp, 2)?;
        assert!(model.sound().stalls >= 8);
        Ok(())
    }

    fn it_plays_what_was_last_flushed() -> Result<()> {
        let mut samples = LinearBuffer::new(4000)?;
        samples.fill(1);
        samples.flush()?;
        samples.fill(2);
        answer(&mut play(&samples)?, 1)?;
        let mut heard = [[0; 2]; 320];
        assert_eq!(Model::connect()?.take_sound(&mut heard)[200], [256; 2]);
        Ok(())
    }

    #[should_panic(expected = "was changed in play")]
    fn it_stops_at_a_buffer_that_changes() -> Result<()> {
        let mut samples = LinearBuffer::new(4000)?;
        let mut dsp = play(&samples)?;
        answer(&mut dsp, 2)?;
        samples[3999] = 1;
        answer(&mut dsp, 2)
    }

    #[should_panic(expected = "was freed in play")]
    fn it_stops_at_a_buffer_that_is_freed() -> Result<()> {
        let samples = LinearBuffer::new(4000)?;
        let mut dsp = play(&samples)?;
        answer(&mut dsp, 2)?;
        drop(samples);
        answer(&mut dsp, 2)
    }

    #[should_panic(expected = "buffer 1 was queued behind 8")]
    fn it_stops_at_ids_that_azahar_would_reorder() -> Result<()> {
        let samples = LinearBuffer::new(4000)?;
        let mut dsp = play(&samples)?;
        for (entry, id) in [8, 1].into_iter().enumerate() {
            dsp.exchange(|frame| frame.settings(0).enqueue(buffer(&samples, id), entry))?;
        }
        answer(&mut dsp, 1)
    }

    #[should_panic(expected = "before the DSP had said that it has stopped")]
    fn it_cannot_be_unloaded_while_it_runs() -> Result<()> {
        play(&LinearBuffer::new(4000)?).map(|mut dsp| dsp.unload())
    }

    #[should_panic(expected = "JumpToHomeMenu came while the DSP is loaded")]
    fn it_must_be_unloaded_for_the_menu() -> Result<()> {
        beside_a_running_dsp(Action::Home)
    }

    #[should_panic(expected = "ReplySleepNotificationComplete came while the DSP is loaded")]
    fn it_must_be_unloaded_for_sleep() -> Result<()> {
        beside_a_running_dsp(Action::ShutLid)
    }

    #[should_panic(expected = "LoadComponent came while the menu is in front")]
    fn it_cannot_be_loaded_under_the_menu() -> Result<()> {
        with_life_cycle(|| -> Result<()> {
            Model::connect()?.act(Action::Home);
            thread::sleep(10 * FRAME_TIME);
            Dsp::connect().map(|mut dsp| _ = dsp.load(&[0]))
        })
    }
);
