//! `hid:USER`, which samples the buttons and the touch screen into shared memory.

use super::{Answer, Request, System, unknown_request};
use crate::front_end::STICK_REACH;
use crate::kernel::blocks::Block;
use crate::kernel::ipc::message::Item;
use crate::kernel::objects::{Object, ObjectId, Objects};
use crate::kernel::sync::Signal;
use crate::machine::{Access, Machine, PAGE_SIZE};
use crate::result::{ResultCode, stop_run};
use crate::time::{Beat, Ticks, split_words};

const GET_IPC_HANDLES: u32 = 0x000A_0000;

const SAMPLE_PERIOD: Ticks = Ticks(1_145_777);
const RING_LENGTH: u64 = 8;

/// Each section starts with two ticks, and has the index of its newest entry at 0x10.
const PAD: u32 = 0x00;
const TOUCH: u32 = 0xA8;
const PREVIOUS_TICK: u32 = 0x08;
const NEWEST_INDEX: u32 = 0x10;
const PAD_STATE: u32 = 0x1C;
const PAD_ENTRIES: u32 = 0x28;
const TOUCH_ENTRIES: u32 = 0xC8;

const PAD_BUTTONS: u32 = 0xFFF;
/// ZL and ZR, which `ir:rst` samples.
const EXTRA_BUTTONS: u32 = 0xC000;
const CIRCLE_REACH: i32 = STICK_REACH as i32;
const CIRCLE_DEAD_ZONE: i32 = 40;

/// A change to the controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Hold(u32),
    Release(u32),
    HoldOnly(u32),
    Circle([i16; 2]),
    CStick([i16; 2]),
    Touch([u16; 2]),
    Lift,
}

impl Input {
    pub fn hold_only(buttons: u32) -> Result<Self, String> {
        if buttons & !(PAD_BUTTONS | EXTRA_BUTTONS) != 0 {
            stop_run!("{buttons:#x} has bits beyond the buttons, which are 0 to 11, 14 and 15");
        }
        Ok(Self::HoldOnly(buttons))
    }

    pub fn circle(place: [i32; 2]) -> Result<Self, String> {
        within_reach("the circle pad", place).map(Self::Circle)
    }

    pub fn c_stick(place: [i32; 2]) -> Result<Self, String> {
        within_reach("the C-stick", place).map(Self::CStick)
    }

    pub fn touch([x, y]: [i32; 2]) -> Result<Self, String> {
        if !(0..320).contains(&x) || !(0..240).contains(&y) {
            stop_run!("({x}, {y}) is off the touch screen, which is 320 by 240");
        }
        Ok(Self::Touch([x as u16, y as u16]))
    }
}

fn within_reach(stick: &str, [x, y]: [i32; 2]) -> Result<[i16; 2], String> {
    let reach = -CIRCLE_REACH..=CIRCLE_REACH;
    if !reach.contains(&x) || !reach.contains(&y) {
        stop_run!("{stick} reaches {CIRCLE_REACH} each way, not ({x}, {y})");
    }
    Ok([x as i16, y as i16])
}

#[derive(Clone, Copy, Default)]
struct Controls {
    buttons: u32,
    circle: [i16; 2],
    c_stick: [i16; 2],
    touch: Option<[u16; 2]>,
}

impl Controls {
    /// The buttons, and the circle pad as four more.
    fn held(self) -> u32 {
        self.buttons & PAD_BUTTONS | directions(self.circle) << 28
    }
}

/// Right, left, up and down, as bits. Each spans 120 degrees.
fn directions(stick: [i16; 2]) -> u32 {
    let [x, y] = stick.map(i32::from);
    if x * x + y * y <= CIRCLE_DEAD_ZONE * CIRCLE_DEAD_ZONE {
        return 0;
    }
    let (is_sideways, is_upright) = (y * y < 3 * x * x, x * x < 3 * y * y);
    let directions = [
        is_sideways && x > 0,
        is_sideways && x < 0,
        is_upright && y > 0,
        is_upright && y < 0,
    ];
    let bits = (0..).zip(directions).map(|(bit, on)| u32::from(on) << bit);
    bits.sum()
}

fn pack([low, high]: [u16; 2]) -> u32 {
    u32::from(high) << 16 | u32::from(low)
}

pub(super) struct Hid {
    block: ObjectId,
    /// Two for the pad and the touch screen, then three for sensors that are never enabled.
    events: [ObjectId; 5],
    /// Nothing is written before the program has asked for the memory.
    is_watched: bool,
    pub beat: Beat,
    controls: Controls,
    held_at_last_sample: u32,
}

impl Hid {
    pub fn new(objects: &mut Objects) -> Self {
        let block = Block::shared(PAGE_SIZE, Some(Access::Read));
        Self {
            block: objects.insert(Object::Block(block), None),
            events: [(); 5].map(|()| objects.insert(Object::Event(Signal::one_shot()), None)),
            is_watched: false,
            beat: Beat::new(SAMPLE_PERIOD),
            controls: Controls::default(),
            held_at_last_sample: 0,
        }
    }

    /// For `ir:rst`: its buttons with the C-stick as four more, and the C-stick's position.
    pub fn extra_sample(&self) -> (u32, u32) {
        let stick = self.controls.c_stick;
        let held = self.controls.buttons & EXTRA_BUTTONS | directions(stick) << 24;
        (held, pack(stick.map(i16::cast_unsigned)))
    }

    pub fn apply(&mut self, input: Input) {
        let controls = &mut self.controls;
        match input {
            Input::Hold(buttons) => controls.buttons |= buttons,
            Input::Release(buttons) => controls.buttons &= !buttons,
            Input::HoldOnly(buttons) => controls.buttons = buttons,
            Input::Circle(place) => controls.circle = place,
            Input::CStick(place) => controls.c_stick = place,
            Input::Touch(place) => controls.touch = Some(place),
            Input::Lift => controls.touch = None,
        }
    }
}

impl<M: Machine> System<M> {
    pub(super) fn serve_hid(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        if message.header() != GET_IPC_HANDLES {
            return Err(unknown_request(message));
        }
        if !std::mem::replace(&mut self.world.hid.is_watched, true) {
            self.fill_rings();
        }
        let hid = &self.world.hid;
        let objects = [hid.block].into_iter().chain(hid.events);
        let objects = objects.map(|id| Some(self.objects.retain(id))).collect();
        let mut reply = message.reply(ResultCode::SUCCESS, &[]);
        let moved = false;
        reply.items.push(Item::Handles { moved, objects });
        Ok(reply.into())
    }

    /// The service has been sampling since long before the program began.
    fn fill_rings(&mut self) {
        let hid = &mut self.world.hid;
        hid.held_at_last_sample = hid.controls.held();
        hid.beat.advance(self.now);
        let newest = hid.beat.count();
        for later in 1..=RING_LENGTH {
            self.write_sample((newest + later) % RING_LENGTH);
        }
        let tick = (self.now.0.wrapping_add(self.tick_offset)).max(1);
        self.stamp_rings(tick - 1);
        self.stamp_rings(tick);
    }

    /// The next sample, if anything could notice it at that moment.
    pub(super) fn next_noticed_sample(&self, is_busy: bool) -> Option<Ticks> {
        let hid = &self.world.hid;
        let is_noticed = hid.is_watched
            && (is_busy && self.is_mapped(hid.block)
                || hid.events[..2].iter().any(|&event| self.is_awaited(event)));
        is_noticed.then(|| hid.beat.next())
    }

    pub(super) fn take_due_samples(&mut self) {
        self.take_due_extra_samples();
        let hid = &mut self.world.hid;
        let due = hid.beat.advance(self.now);
        if due == 0 || !hid.is_watched {
            return;
        }
        let (newest, events) = (hid.beat.count(), hid.events);
        // Two rounds rewrite every entry and both ticks.
        for number in newest + 1 - due.min(2 * RING_LENGTH)..=newest {
            self.write_sample(number % RING_LENGTH);
            if number.is_multiple_of(RING_LENGTH) {
                self.stamp_rings((number * SAMPLE_PERIOD.0).wrapping_add(self.tick_offset));
            }
        }
        self.set_event(events[0]);
        self.set_event(events[1]);
    }

    fn write_sample(&mut self, index: u64) {
        let hid = &mut self.world.hid;
        let (block, controls, index) = (hid.block, hid.controls, index as u32);
        let held = controls.held();
        let before = std::mem::replace(&mut hid.held_at_last_sample, held);
        let circle = pack(controls.circle.map(i16::cast_unsigned));
        let pad = [held, held & !before, before & !held, circle];
        let touch = controls.touch.map_or([0, 0], |place| [pack(place), 1]);

        self.write_shared(block, PAD_STATE, &[held]);
        self.write_shared(block, PAD_ENTRIES + 16 * index, &pad);
        self.write_shared(block, TOUCH_ENTRIES + 8 * index, &touch);
        for section in [PAD, TOUCH] {
            self.write_shared(block, section + NEWEST_INDEX, &[index]);
        }
    }

    fn stamp_rings(&mut self, tick: u64) {
        let block = self.world.hid.block;
        for section in [PAD, TOUCH] {
            let latest: [u32; 2] = self.read_shared(block, section);
            self.write_shared(block, section + PREVIOUS_TICK, &latest);
            self.write_shared(block, section, &split_words(tick));
        }
    }
}
