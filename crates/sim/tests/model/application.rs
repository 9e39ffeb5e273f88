//! A program that uses APT, GSP and HID in libctru's order.

use crate::horizon::*;

pub const APP: u32 = 0x300;
pub const MENU: u32 = 0x101;
pub const SECOND: i64 = 1000 * MILLISECOND;
pub const FRAME: u64 = 4_481_136;
/// In the format 0x142, RGB565 in linear memory.
pub const TOP_SIZE: u32 = 400 * 240 * 2;
const CAPTURE_RECORD: [u32; 8] = [0x6_8000, 0, 0x2_8000, 0x2_8000, 2, 0, 0, 2];

pub fn open_apt() -> Handle {
    try_open("APT:U", 0).unwrap()
}

pub fn apt_command(words: &[u32]) -> Vec<u32> {
    let session = open_apt();
    let reply = request(session, words);
    close(session);
    reply
}

pub fn lock_apt() -> Handle {
    let lock = apt_command(&[0x0001_0040, 0])[5];
    join(lock);
    lock
}

/// Sends a command under the lock.
pub fn apt(words: &[u32]) -> Vec<u32> {
    let lock = lock_apt();
    let reply = apt_command(words);
    ok(0x14, &[lock]);
    close(lock);
    reply
}

pub fn utility(id: u32, input: &[u8]) {
    let mut output = [0xFF];
    receive_into(0, &mut output);
    let [descriptor, pointer] = static_buffer(1, input);
    let reply = apt(&[0x004B_00C2, id, input.len() as u32, 1, descriptor, pointer]);
    assert_eq!(reply[..3], [0x004B_0082, 0, 0]);
}

pub fn may_sleep() {
    utility(4, &[0]);
}

pub fn unlock(mask: u8) {
    utility(7, &[mask, 0, 0, 0]);
    may_sleep();
}

pub fn close_application() {
    apt(&[0x0022_0040, 1]);
    apt(&[0x0027_0044, 0, 0, 0, 2, 0]);
}

/// Phase, exit route, lid, jumps, declined, sleeps, refusals, processor setting.
pub fn life_status() -> Vec<u32> {
    control(&[0x0309_0000])
}

/// Right, registered, lit, vblanks, frames on each screen.
pub fn screen_status() -> Vec<u32> {
    control(&[0x030C_0000])
}

pub fn pixel(screen: u32, x: u32, y: u32) -> u32 {
    control(&[0x030D_00C0, screen, x, y])[0]
}

/// The value in a reply of fewer than 32 bits, above which the model must have put rubbish.
#[track_caller]
fn narrow(word: u32, bits: u32) -> u32 {
    assert_ne!(word >> bits, 0);
    word & ((1 << bits) - 1)
}

pub fn press_home() {
    control(&[0x0304_0040, 0]);
}

#[derive(Clone, Copy)]
pub struct Application {
    pub signals: Handle,
    pub parameters: Handle,
}

impl Application {
    pub fn start() -> Self {
        let [0x0002_0043, 0, 0x0400_0000, signals, parameters] = apt(&[0x0002_0080, APP, 0])[..]
        else {
            panic!("Initialize failed");
        };
        let application = Self {
            signals,
            parameters,
        };
        apt(&[0x0003_0040, 0]);
        apt(&[0x0043_0040, APP]);
        assert_eq!(application.receive(), 1);
        unlock(0x10);
        application
    }

    pub fn signal(self) -> u32 {
        join(self.signals);
        narrow(apt(&[0x000B_0040, APP])[2], 8)
    }

    pub fn receive(self) -> u32 {
        join(self.parameters);
        let mut buffer = [0; 0x1000];
        receive_into(0, &mut buffer);
        let [glanced, received] = [0x000E_0080, 0x000D_0080].map(|header| {
            let reply = apt(&[header, APP, 0x1000]);
            assert_eq!(reply[..2], [header + 0x84, 0]);
            assert_eq!(narrow(reply[2], 16), MENU);
            if reply[6] != 0 {
                close(reply[6]);
            }
            narrow(reply[3], 8)
        });
        assert_eq!(glanced, received);
        received
    }

    pub fn send_capture_record(self, record: [u32; 8]) {
        let [descriptor, pointer] = static_buffer(0, &record);
        apt(&[0x000C_0104, APP, MENU, 16, 0x20, 0, 0, descriptor, pointer]);
        assert_eq!(self.receive(), 3);
        apt(&[0x0040_0042, 0x20, descriptor, pointer]);
    }

    pub fn jump(self, screens: Option<Screens>) {
        let gsp = |header| screens.map(|screens| screens.send(&[header]));
        apt(&[0x003E_0080, APP, 0]);
        apt(&[0x002B_0000]);
        gsp(0x0019_0000);
        gsp(0x0018_0000);
        assert_eq!(narrow(apt(&[0x0005_0040, u32::MAX])[4], 16), MENU);
        assert_eq!(apt(&[0x0009_0040, MENU])[2] as u8, 1);
        self.send_capture_record(CAPTURE_RECORD);
        gsp(0x0017_0000);
        apt(&[0x002C_0044, 0, 0, 0, 2, 0]);
        apt(&[0x0043_0040, APP]);
        may_sleep();
    }

    /// Gives the wake-up command.
    pub fn come_back(self, screens: Option<Screens>) -> u32 {
        let command = self.receive();
        if let Some(screens) = screens.filter(|_| command != 12) {
            screens.acquire();
            screens.send(&[0x001A_0000]);
        }
        if command == 15 {
            utility(5, &[1, 0, 0, 0, 1, 0, 0, 0]);
        } else {
            unlock(0x10);
            unlock(1);
        }
        command
    }

    pub fn agree_to_sleep(self) {
        assert_eq!(self.signal(), 3);
        apt(&[0x003E_0080, APP, 1]);
        assert_eq!(self.signal(), 5);
        apt(&[0x003F_0040, APP]);
    }
}

#[derive(Clone, Copy)]
pub struct Screens {
    pub session: Handle,
    pub event: Handle,
    /// What registering gave.
    pub result: u32,
    pub queue: u32,
    pub records: u32,
    /// Both screens show this memory.
    pub pixels: u32,
}

impl Screens {
    pub fn register() -> Self {
        const SHARED: u32 = 0x1000_0000;
        let (session, event) = (service("gsp::Gpu"), event(ONE_SHOT));
        request(session, &[0x0016_0042, 0, 0, THIS_PROCESS]);
        let [0x0013_0082, result, client, 0, block] =
            request(session, &[0x0013_0042, 1, 0, event])[..]
        else {
            panic!("registering failed");
        };
        let client = narrow(client, 8);
        ok(0x1F, &[block, SHARED, 3, 0x1000_0000]);
        Self {
            session,
            event,
            result,
            queue: SHARED + 0x40 * client,
            records: SHARED + 0x200 + 0x80 * client,
            pixels: allocate_linear(0x6_0000),
        }
    }

    /// Lights both screens, white.
    pub fn start() -> Self {
        let screens = Self::register();
        screens.fill(0xFFFF);
        screens.present(0, [0, screens.pixels, screens.pixels, 480, 0x142, 0, 0]);
        screens.present(1, [0, screens.pixels, screens.pixels, 480, 0x102, 0, 0]);
        screens.vblank();
        screens.send(&[0x000B_0040, 0]);
        screens
    }

    pub fn send(self, words: &[u32]) -> Vec<u32> {
        let reply = request(self.session, words);
        assert_eq!(reply[1], 0);
        reply[2..].to_vec()
    }

    pub fn acquire(self) {
        self.send(&[0x0016_0042, 0, 0, THIS_PROCESS]);
    }

    pub fn fill(self, colour: u16) {
        poke(self.pixels, &colour.to_le_bytes().repeat(400 * 240));
        self.send(&[0x0008_0082, self.pixels, TOP_SIZE, 0, THIS_PROCESS]);
    }

    pub fn header(self, screen: u32) -> u32 {
        self.records + 0x40 * screen
    }

    pub fn present(self, screen: u32, record: [u32; 7]) {
        let header = self.header(screen);
        let index = 1 - peek(header, 1)[0];
        let record = record.map(u32::to_le_bytes);
        poke(header + 4 + 28 * u32::from(index), record.as_flattened());
        poke(header, &[index, 1]);
    }

    pub fn drain(self) -> Vec<u8> {
        let queue = peek(self.queue, 0x40);
        let (first, end) = (queue[0], queue[0] + queue[1]);
        poke(self.queue, &[end % 0x34, 0]);
        let entries = (first..end).map(|place| queue[0xC + usize::from(place % 0x34)]);
        entries.collect()
    }

    /// Waits for the next one.
    pub fn vblank(self) {
        self.drain();
        while self.drain().is_empty() {
            join(self.event);
        }
    }
}

pub const PAD: u32 = 0x1001_0000;

/// Maps HID's memory at [`PAD`], and gives the pad's first event.
pub fn start_pad() -> Handle {
    let reply = request(service("hid:USER"), &[0x000A_0000]);
    assert_eq!(reply[..3], [0x000A_0047, 0, 0x1400_0000]);
    ok(0x1F, &[reply[3], PAD, 1, 0x1000_0000]);
    reply[4]
}

/// Held, pressed, released, and the circle pad.
pub fn newest_pad_entry() -> [u32; 4] {
    let [index] = peek_words(PAD + 0x10);
    peek_words(PAD + 0x28 + 16 * index)
}

pub fn newest_touch_entry() -> [u32; 2] {
    let [index] = peek_words(PAD + 0xB8);
    peek_words(PAD + 0xC8 + 8 * index)
}
