//! Thin wrappers over the calls that the tests make. Numbers are spelt out, and not taken from
//! the model, so that its tables are checked too.

use std::sync::Mutex;

use leveret_sim::native::{self, address_of, pointer_to};
use leveret_sim::testing::{self, Expect};

pub type Handle = u32;

pub const THIS_THREAD: Handle = 0xFFFF_8000;
pub const THIS_PROCESS: Handle = 0xFFFF_8001;
pub const TIMEOUT: u32 = 0x0940_1BFE;
pub const INVALID_HANDLE: u32 = 0xD8E0_07F7;
pub const FOR_EVER: i64 = -1;
pub const MILLISECOND: i64 = 1_000_000;
pub const TICKS_PER_MILLISECOND: u64 = 268_111;
pub const ONE_SHOT: u32 = 0;
pub const STICKY: u32 = 1;
pub const PULSE: u32 = 2;
pub const HEAP: u32 = 0x0800_0000;

#[track_caller]
pub fn succeeds(body: fn()) {
    testing::run(Expect::Success, body);
}

#[track_caller]
pub fn stops_with(containing: &'static str, body: fn()) {
    testing::run(Expect::Failure { containing }, body);
}

pub fn svc(number: u8, arguments: &[u32]) -> [u32; 6] {
    let mut registers = [0; 6];
    registers[..arguments.len()].copy_from_slice(arguments);
    // SAFETY: every test passes addresses of memory that outlives the call, or addresses that the
    // model refuses without following them.
    unsafe { native::svc(number, &mut registers) };
    registers
}

/// r1 of a call that must succeed.
#[track_caller]
pub fn ok(number: u8, arguments: &[u32]) -> u32 {
    let registers = svc(number, arguments);
    assert_eq!(registers[0], 0, "SVC {number:#x}: {:#x}", registers[0]);
    registers[1]
}

pub fn address<T: ?Sized>(value: &T) -> u32 {
    address_of(std::ptr::from_ref(value).cast())
}

pub fn address_mut<T: ?Sized>(value: &mut T) -> u32 {
    address_of(std::ptr::from_mut(value).cast())
}

pub fn halves(nanos: i64) -> [u32; 2] {
    [nanos as u32, (nanos >> 32) as u32]
}

pub fn tick() -> u64 {
    let [low, high, ..] = svc(0x28, &[]);
    u64::from(high) << 32 | u64::from(low)
}

pub fn ticks_taken(action: impl FnOnce()) -> u64 {
    let start = tick();
    action();
    tick() - start - 340
}

pub fn compute(milliseconds: u64) {
    let end = tick() + milliseconds * TICKS_PER_MILLISECOND;
    while tick() < end {}
}

pub fn sleep(nanos: i64) {
    svc(0x0A, &halves(nanos));
}

pub fn print(line: &str) {
    ok(0x3D, &[address(line), line.len() as u32]);
}

pub fn event(reset: u32) -> Handle {
    ok(0x17, &[0, reset])
}

pub fn signal(event: Handle) {
    ok(0x18, &[event]);
}

pub fn close(handle: Handle) {
    ok(0x23, &[handle]);
}

pub fn wait(handle: Handle, nanos: i64) -> u32 {
    let [low, high] = halves(nanos);
    svc(0x24, &[handle, 0, low, high])[0]
}

#[track_caller]
pub fn join(handle: Handle) {
    assert_eq!(wait(handle, FOR_EVER), 0);
}

/// The result and the index.
pub fn wait_many(handles: &[Handle], all: bool, nanos: i64) -> (u32, u32) {
    let [low, high] = halves(nanos);
    let count = handles.len() as u32;
    let [result, index, ..] = svc(0x25, &[low, address(handles), count, all.into(), high]);
    (result, index)
}

type Body = Box<dyn FnOnce() + Send>;

pub fn try_spawn(
    priority: u32,
    core: i32,
    body: impl FnOnce() + Send + 'static,
) -> Result<Handle, u32> {
    extern "C" fn entry(argument: u32) {
        // SAFETY: the argument is the box leaked below, and only this thread takes it back.
        let body = unsafe { Box::from_raw(pointer_to(argument).cast::<Body>()) };
        body();
        svc(0x09, &[]);
    }
    let body: &mut Body = Box::leak(Box::new(Box::new(body)));
    let entry = address_of(entry as *const u8);
    match svc(0x08, &[priority, entry, address_mut(body), 0, core as u32]) {
        [0, handle, ..] => Ok(handle),
        [result, ..] => Err(result),
    }
}

pub fn spawn(priority: u32, core: i32, body: impl FnOnce() + Send + 'static) -> Handle {
    try_spawn(priority, core, body).unwrap()
}

static HISTORY: Mutex<Vec<&str>> = Mutex::new(Vec::new());

pub fn note(what: &'static str) {
    HISTORY.lock().unwrap().push(what);
}

pub fn history() -> Vec<&'static str> {
    HISTORY.lock().unwrap().clone()
}

pub fn write_block(offset: usize, words: &[u32]) {
    assert!(offset + 4 * words.len() <= 0x200);
    let target = native::thread_block().wrapping_add(offset).cast::<u32>();
    // SAFETY: the range lies in this thread's own block.
    unsafe { target.copy_from(words.as_ptr(), words.len()) };
}

pub fn read_block() -> [u32; 0x80] {
    // SAFETY: that is the size of this thread's own block.
    unsafe { native::thread_block().cast::<[u32; 0x80]>().read() }
}

/// As many words of the command buffer as its header announces.
pub fn message() -> Vec<u32> {
    let buffer = &read_block()[0x20..0x60];
    let words = 1 + (buffer[0] >> 6 & 0x3F) + (buffer[0] & 0x3F);
    buffer[..words as usize].to_vec()
}

pub fn try_request(session: Handle, words: &[u32]) -> Result<Vec<u32>, u32> {
    write_block(0x80, words);
    match svc(0x32, &[session])[0] {
        0 => Ok(message()),
        result => Err(result),
    }
}

pub fn request(session: Handle, words: &[u32]) -> Vec<u32> {
    try_request(session, words).unwrap()
}

/// The reply from word 2 on.
pub fn control(words: &[u32]) -> Vec<u32> {
    let session = ok(0x2D, &[0, address(b"leveret:sim\0")]);
    let reply = request(session, words);
    close(session);
    assert_eq!(reply[1], 0);
    reply[2..].to_vec()
}

pub fn set_switch(id: u32, on: bool) {
    control(&[0x0004_0080, id, on.into()]);
}

/// Turns off the noise and the switches of the kernel and the card, and lets a stall that has begun pass.
pub fn quiet() {
    control(&[0x0006_0040, 0]);
    for id in 1..=12 {
        set_switch(id, false);
    }
    tick();
}

/// Runs `body` in this process and as no test, so that the user's variables count.
pub fn run_as_program(body: fn()) {
    native::run(body)
}

pub fn manager() -> Handle {
    let session = ok(0x2D, &[0, address(b"srv:\0")]);
    assert_eq!(request(session, &[0x0001_0002, 0x20, 0]), [0x0001_0040, 0]);
    session
}

pub fn name_words(name: &str) -> [u32; 3] {
    let mut padded = [0; 8];
    padded[..name.len()].copy_from_slice(name.as_bytes());
    let packed = u64::from_le_bytes(padded);
    [packed as u32, (packed >> 32) as u32, name.len() as u32]
}

pub fn try_open(name: &str, flags: u32) -> Result<Handle, u32> {
    let [low, high, length] = name_words(name);
    let manager = manager();
    let reply = request(manager, &[0x0005_0100, low, high, length, flags]);
    close(manager);
    match reply[..] {
        [0x0005_0042, 0, 0x10, session] => Ok(session),
        _ => Err(reply[1]),
    }
}

pub fn service(name: &str) -> Handle {
    try_open(name, 0).unwrap()
}

pub fn static_buffer<T: ?Sized>(slot: u32, value: &T) -> [u32; 2] {
    [
        (size_of_val(value) as u32) << 14 | slot << 10 | 2,
        address(value),
    ]
}

pub fn allocate(address: u32, size: u32) -> u32 {
    ok(0x01, &[3, address, 0, size, 3])
}

pub fn allocate_linear(size: u32) -> u32 {
    ok(0x01, &[0x1_0003, 0, 0, size, 3])
}

pub fn peek(address: u32, size: usize) -> Vec<u8> {
    // SAFETY: tests pass only addresses that the kernel has handed out.
    unsafe { std::slice::from_raw_parts(pointer_to(address), size) }.to_vec()
}

pub fn peek_words<const COUNT: usize>(address: u32) -> [u32; COUNT] {
    let bytes = peek(address, 4 * COUNT);
    std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index]))
}

pub fn poke(address: u32, bytes: &[u8]) {
    // SAFETY: as above.
    unsafe { pointer_to(address).copy_from(bytes.as_ptr(), bytes.len()) };
}

pub fn receive_into(slot: usize, buffer: &mut [u8]) {
    write_block(
        0x180 + 8 * slot,
        &[(buffer.len() as u32) << 14 | 2, address_mut(buffer)],
    );
}

pub fn milliseconds_taken(action: impl FnOnce()) -> u64 {
    ticks_taken(action) / TICKS_PER_MILLISECOND
}
