//! `ir:rst`, which samples a New 3DS's ZL, ZR and C-stick into shared memory.

use super::{Answer, Request, System, unknown_request};
use crate::kernel::blocks::Block;
use crate::kernel::ipc::message::Item;
use crate::kernel::objects::{Object, ObjectId};
use crate::kernel::sync::Signal;
use crate::machine::{Access, Machine, PAGE_SIZE};
use crate::result::{ResultCode, stop_run};
use crate::time::{Beat, Ticks, split_words};

const GET_HANDLES: u32 = 0x0001_0000;
const INITIALIZE: u32 = 0x0002_0080;
const SHUTDOWN: u32 = 0x0003_0000;

const RING_LENGTH: u64 = 8;
const PREVIOUS_TICK: u32 = 0x08;
const NEWEST_INDEX: u32 = 0x10;
const ENTRIES: u32 = 0x18;

#[derive(Default)]
pub(super) struct ExtraControls {
    /// The block and the event, once the program has asked for them.
    objects: Option<[ObjectId; 2]>,
    /// From Initialize to Shutdown.
    beat: Option<Beat>,
    samples: u64,
    held_at_last_sample: u32,
}

impl<M: Machine> System<M> {
    pub(super) fn serve_extra_controls(&mut self, request: &Request) -> Result<Answer, String> {
        let (message, extra) = (request.message, &mut self.world.extra_controls);
        let mut reply = message.reply(ResultCode::SUCCESS, &[]);
        match (message.header(), &message.words[..]) {
            (GET_HANDLES, []) => {
                let ids = *extra.objects.get_or_insert_with(|| {
                    let block = Object::Block(Block::shared(PAGE_SIZE, Some(Access::Read)));
                    let event = Object::Event(Signal::one_shot());
                    [block, event].map(|object| self.objects.insert(object, None))
                });
                let objects = ids.map(|id| Some(self.objects.retain(id))).to_vec();
                let moved = false;
                reply.items.push(Item::Handles { moved, objects });
            }
            (INITIALIZE, _) if extra.beat.is_some() => {
                stop_run!("Initialize came twice, with no Shutdown between")
            }
            (INITIALIZE, &[millis @ 10..=21, 0]) => {
                let mut beat = Beat::new(Ticks::from_micros(1000 * u64::from(millis)));
                beat.advance(self.now);
                extra.beat = Some(beat);
            }
            (SHUTDOWN, []) => extra.beat = None,
            _ => return Err(unknown_request(message)),
        }
        Ok(reply.into())
    }

    /// The next sample, if a thread waits for it. One that polls sees it with the pad's next.
    pub(super) fn next_awaited_extra_sample(&self) -> Option<Ticks> {
        let extra = &self.world.extra_controls;
        let ([_, event], beat) = extra.objects.zip(extra.beat.as_ref())?;
        self.is_awaited(event).then(|| beat.next())
    }

    pub(super) fn take_due_extra_samples(&mut self) {
        let extra = &mut self.world.extra_controls;
        let (Some([block, event]), Some(beat)) = (extra.objects, &mut extra.beat) else {
            return;
        };
        // Two rounds rewrite every entry and both ticks.
        for _ in 0..beat.advance(self.now).min(2 * RING_LENGTH) {
            self.write_extra_sample(block);
            self.set_event(event);
        }
    }

    fn write_extra_sample(&mut self, block: ObjectId) {
        let (held, stick) = match self.is_new_3ds() {
            true => self.world.hid.extra_sample(),
            false => (0, 0),
        };
        let extra = &mut self.world.extra_controls;
        let before = std::mem::replace(&mut extra.held_at_last_sample, held);
        let index = (extra.samples % RING_LENGTH) as u32;
        extra.samples += 1;

        let entry = [held, held & !before, before & !held, stick];
        self.write_shared(block, ENTRIES + 16 * index, &entry);
        self.write_shared(block, NEWEST_INDEX, &[index]);
        if index == 0 {
            let latest: [u32; 2] = self.read_shared(block, 0);
            self.write_shared(block, PREVIOUS_TICK, &latest);
            // Samples that are caught up with must not share a tick.
            let tick = self.now.0 + self.world.extra_controls.samples;
            self.write_shared(block, 0, &split_words(tick.wrapping_add(self.tick_offset)));
        }
    }
}
