//! Random programs on a bare machine, through the interface that drivers use.

use std::collections::BTreeMap;

use fastrand::Rng;
use leveret_sim::driver::{
    Access, Address, Buffer, CONFIGURATION_PAGE, CallRegisters, Config, Counters, Kernel, Machine,
    SHARED_PAGE, SegmentKind, Stop, ThreadId, ThreadStart, Ticks,
};

const GET_SYSTEM_TICK: u8 = 0x28;
const HANDLE_LIST: Address = Address(0x100);
const SYSTEM_PAGES: [Buffer; 2] = [CONFIGURATION_PAGE, SHARED_PAGE];
const WORD: u32 = 0x180;

/// Flat memory, in which each thread gets a block that was never used.
struct Bare {
    memory: Vec<u8>,
    blocks: BTreeMap<ThreadId, Address>,
}

impl Machine for Bare {
    const ID: u32 = 0;

    fn allows(&self, buffer: Buffer, _: Access) -> bool {
        buffer.address.0 as usize + buffer.size as usize <= self.memory.len()
    }

    fn read(&self, address: Address, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.memory[address.0 as usize..][..bytes.len()]);
    }

    fn write(&mut self, address: Address, bytes: &[u8]) {
        // No program here reads those pages.
        let holds_it = |page: &Buffer| address.0.wrapping_sub(page.address.0) < page.size;
        if !SYSTEM_PAGES.iter().any(holds_it) {
            self.memory[address.0 as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    fn initial_memory(&self) -> Vec<(Buffer, SegmentKind)> {
        Vec::new()
    }

    fn add_pages(&mut self, pages: Buffer, _: Access) -> Result<(), String> {
        if SYSTEM_PAGES.contains(&pages) {
            return Ok(());
        }
        Err("a bare machine has no more memory".to_owned())
    }

    fn remove_pages(&mut self, _: Buffer) {}

    fn protect_pages(&mut self, _: Buffer, _: Option<Access>) {}

    fn start_thread(&mut self, thread: ThreadId, _: ThreadStart) -> Result<Address, String> {
        let block = Address(self.memory.len() as u32);
        self.memory.extend([0; 0x200]);
        self.blocks.insert(thread, block);
        Ok(block)
    }

    fn end_thread(&mut self, thread: ThreadId) {
        assert!(self.blocks.remove(&thread).is_some());
    }

    fn map(&mut self, buffer: Buffer, _: Access) -> Result<Address, String> {
        Ok(buffer.address)
    }

    fn unmap(&mut self, _: Buffer, _: Option<Address>) {}

    fn counters(&self, _: ThreadId) -> Counters {
        Counters::default()
    }

    fn locate(&self, _: ThreadId) -> Vec<String> {
        Vec::new()
    }
}

impl Bare {
    fn write_words(&mut self, address: Address, words: &[u32]) {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.write(address, &bytes);
    }
}

/// A well-formed call on handles of any kind, which may be stale.
fn random_call(rng: &mut Rng, bare: &mut Bare, thread: ThreadId) -> (u8, CallRegisters) {
    let [first, second, third] = [0; 3].map(|_| 0x8000 + rng.u32(..24));
    let (nanos, priority, small) = (rng.u32(..200_000), rng.u32(0x2E..0x33), rng.u32(..3));
    let command_buffer = bare.blocks[&thread].offset(0x80);
    let message = [
        0x0001_0002,
        rng.u32(..2) << 4,
        [0, 0, 0, third][rng.usize(..4)],
    ];
    bare.write_words(HANDLE_LIST, &[first, second]);
    bare.write_words(command_buffer, &message);

    let calls = [
        (0x08, [priority, 0, 0, 0, small, 0]),
        (0x0A, [nanos * small, 0, 0, 0, 0, 0]),
        (0x0C, [first, priority, 0, 0, 0, 0]),
        (0x13, [0, small % 2, 0, 0, 0, 0]),
        (0x15, [0, small, 2, 0, 0, 0]),
        (0x16, [0, first, small, 0, 0, 0]),
        ([0x17, 0x1A, 0x21][rng.usize(..3)], [0, small, 0, 0, 0, 0]),
        ([0x14, 0x18, 0x1C][rng.usize(..3)], [first, 0, 0, 0, 0, 0]),
        (0x1B, [first, nanos * small, nanos, 0, 0, 0]),
        (0x22, [first, WORD, rng.u32(..5), small, nanos, 0]),
        ([0x09, 0x23, 0x23][rng.usize(..3)], [first, 0, 0, 0, 0, 0]),
        (0x24, [first, 0, nanos, 0, 0, 0]),
        (0x25, [nanos, HANDLE_LIST.0, small, small % 2, 0, 0]),
        ([0x27, 0x48, 0x4A][rng.usize(..3)], [0, first, 0, 0, 0, 0]),
        (GET_SYSTEM_TICK, [0; 6]),
        (0x32, [first, 0, 0, 0, 0, 0]),
        ([0x47, 0x49, 0x49][rng.usize(..3)], [0, 0, 0, 2, 0, 0]),
        (0x4F, [0, HANDLE_LIST.0, small, third, 0, 0]),
    ];
    let (number, registers) = calls[rng.usize(..calls.len())];
    if number == 0x4F && rng.u32(..8) != 0 {
        bare.write_words(command_buffer, &[0xFFFF_0000]);
    }
    (number, registers)
}

/// Collects each reading of the tick, in the order of the turns that receive them.
fn run(seed: u64, readings: &mut Vec<u64>) -> Result<(), Stop> {
    let bare = Bare {
        memory: vec![0; 0x200],
        blocks: BTreeMap::new(),
    };
    let start = ThreadStart {
        entry: Address(0),
        argument: 0,
        stack_top: Address(0),
    };
    let config = Config {
        seed,
        ..Config::default()
    };
    let mut kernel = Kernel::new(config, bare, start)?;
    let mut rng = Rng::with_seed(seed);
    // For each thread that is asking for the tick, the latest that anyone had seen by then.
    let mut seen_before = BTreeMap::new();

    for _ in 0..500 {
        let turn = kernel.next_turn()?;
        if let Some(seen) = seen_before.remove(&turn.thread) {
            let [low, high, ..] = turn.returned.unwrap();
            let tick = u64::from(high) << 32 | u64::from(low);
            assert!(Some(tick) > seen, "seed {seed}");
            readings.push(tick);
        }
        let spent = Ticks(rng.u64(1..=turn.length.0.min(5000)));
        if rng.u32(..4) == 0 {
            kernel.end_turn(turn.thread, spent);
            continue;
        }
        let (number, registers) = random_call(&mut rng, kernel.machine(), turn.thread);
        if number == GET_SYSTEM_TICK {
            seen_before.insert(turn.thread, readings.iter().copied().max());
        }
        kernel.call(turn.thread, spent, number, registers)?;
    }
    Ok(())
}

#[test]
fn random_programs_repeat_and_see_time_move_forward() {
    let mut total_readings = 0;
    for seed in 0..200 {
        let (mut first, mut second) = (Vec::new(), Vec::new());
        assert_eq!(run(seed, &mut first), run(seed, &mut second));
        assert_eq!(first, second);
        total_readings += first.len();
    }
    assert!(total_readings > 1000, "{total_readings}");
}
