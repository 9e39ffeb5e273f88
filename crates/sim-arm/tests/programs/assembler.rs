//! Just enough of an ARM assembler, and a 3DSX writer for its output.

pub const BASE: u32 = 0x0010_0000;
/// Each segment takes one page, so these hold at the default base.
pub const READ_ONLY: u32 = BASE + 0x1000;
pub const DATA: u32 = BASE + 0x2000;
pub const BSS: u32 = DATA + 0x100;
pub const END_OF_BSS: u32 = DATA + 0x1000;

pub const SP: u32 = 13;
pub const NOT_EQUAL: u32 = 0x1;
pub const EQUAL: u32 = 0x0;
pub const ALWAYS: u32 = 0xE;

const EXIT_TAG: u32 = 0x4C56_0000;

#[derive(Clone, Copy)]
pub struct Label(u32);

impl Label {
    pub fn address(self) -> u32 {
        BASE + self.0
    }
}

#[derive(Default)]
pub struct Program {
    code: Vec<u32>,
    pub read_only: Vec<u8>,
}

impl Program {
    pub fn here(&self) -> Label {
        Label(4 * self.code.len() as u32)
    }

    pub fn emit(&mut self, words: &[u32]) -> &mut Self {
        self.code.extend(words);
        self
    }

    /// Always four instructions: a MOV and three ORRs.
    pub fn set(&mut self, register: u32, value: u32) -> &mut Self {
        self.emit(&[0xE3A0_0000 | register << 12 | value & 0xFF]);
        for byte in 1..4 {
            let immediate = (16 - 4 * byte) << 8 | value >> (8 * byte) & 0xFF;
            self.emit(&[0xE380_0000 | register << 16 | register << 12 | immediate]);
        }
        self
    }

    pub fn copy(&mut self, to: u32, from: u32) -> &mut Self {
        self.emit(&[0xE1A0_0000 | to << 12 | from])
    }

    /// Sets the flags too.
    pub fn add(&mut self, register: u32, amount: i8) -> &mut Self {
        let operation = if amount < 0 { 0xE250_0000 } else { 0xE290_0000 };
        let amount = u32::from(amount.unsigned_abs());
        self.emit(&[operation | register << 16 | register << 12 | amount])
    }

    pub fn load(&mut self, register: u32, base: u32, offset: u32) -> &mut Self {
        self.emit(&[0xE590_0000 | base << 16 | register << 12 | offset])
    }

    pub fn store(&mut self, register: u32, base: u32, offset: u32) -> &mut Self {
        self.emit(&[0xE580_0000 | base << 16 | register << 12 | offset])
    }

    pub fn thread_block(&mut self, register: u32) -> &mut Self {
        self.emit(&[0xEE1D_0F70 | register << 12])
    }

    pub fn branch(&mut self, condition: u32, target: Label) -> &mut Self {
        let distance = target.0.wrapping_sub(self.here().0 + 8) >> 2;
        self.emit(&[condition << 28 | 0x0A00_0000 | distance & 0xFF_FFFF])
    }

    /// Sets registers, given as pairs of number and value, and makes a call.
    pub fn svc(&mut self, number: u32, registers: &[(u32, u32)]) -> &mut Self {
        for &(register, value) in registers {
            self.set(register, value);
        }
        self.emit(&[0xEF00_0000 | number])
    }

    /// Counts in r11.
    pub fn repeat(&mut self, times: u32, body: impl FnOnce(&mut Self)) -> &mut Self {
        let top = self.set(11, times).here();
        body(self);
        self.add(11, -1).branch(NOT_EQUAL, top)
    }

    /// Emits code that is jumped over, and gives its start.
    pub fn aside(&mut self, body: impl FnOnce(&mut Self)) -> Label {
        let jump = self.code.len();
        let start = self.emit(&[0]).here();
        body(self);
        self.code[jump] = 0xEA00_0000 | (self.code.len() - jump - 2) as u32;
        start
    }

    /// Starts a thread that needs no stack of its own, and leaves its handle in r1.
    pub fn spawn(&mut self, priority: u32, core: u32, body: impl FnOnce(&mut Self)) -> &mut Self {
        let entry = self.aside(|program| {
            body(program);
            program.svc(0x09, &[]);
        });
        let entry = entry.address();
        self.svc(
            0x08,
            &[(0, priority), (1, entry), (3, END_OF_BSS), (4, core)],
        )
    }

    pub fn join(&mut self, handle_register: u32) -> &mut Self {
        self.copy(0, handle_register);
        self.svc(0x24, &[(2, u32::MAX), (3, u32::MAX)])
    }

    pub fn sleep(&mut self, nanos: u32) -> &mut Self {
        self.svc(0x0A, &[(0, nanos), (1, 0)])
    }

    /// Adds read-only data, and gives its address.
    pub fn constant(&mut self, bytes: &[u8]) -> u32 {
        let address = READ_ONLY + self.read_only.len() as u32;
        self.read_only.extend(bytes);
        address
    }

    /// Leaves the thread block in r10.
    pub fn write_message(&mut self, words: &[u32]) -> &mut Self {
        self.thread_block(10);
        for (offset, &word) in (0x80..).step_by(4).zip(words) {
            self.set(0, word).store(0, 10, offset);
        }
        self
    }

    /// Sends to the session in r9.
    pub fn request(&mut self, words: &[u32]) -> &mut Self {
        self.write_message(words).copy(0, 9).svc(0x32, &[])
    }

    /// Leaves the session in r9.
    pub fn connect(&mut self, port: &[u8]) -> &mut Self {
        let name = self.constant(port);
        self.svc(0x2D, &[(1, name)]).copy(9, 1)
    }

    /// Leaves the session in r9.
    pub fn open_service(&mut self, name: &[u8; 8]) -> &mut Self {
        let length = name.iter().filter(|&&byte| byte != 0).count() as u32;
        let name = u64::from_le_bytes(*name);
        self.connect(b"srv:\0").request(&[0x0001_0002, 0x20, 0]);
        self.request(&[0x0005_0100, name as u32, (name >> 32) as u32, length, 0]);
        self.load(9, 10, 0x8C)
    }

    /// Prints r0 to r12 as one line of raw bytes, by way of the stack.
    pub fn dump_registers(&mut self) -> &mut Self {
        const PUSH_R0_TO_R12: u32 = 0xE92D_1FFF;
        self.emit(&[PUSH_R0_TO_R12]).copy(0, SP);
        self.svc(0x3D, &[(1, 13 * 4)]).add(SP, 13 * 4)
    }

    pub fn exit(&mut self, status: u32) -> &mut Self {
        self.svc(0x03, &[(0, EXIT_TAG | status)])
    }

    pub fn to_3dsx(&self) -> Vec<u8> {
        let code_size = self.here().0;
        let (read_only_size, data_size) = (0x100, BSS - DATA);
        let mut words = vec![u32::from_le_bytes(*b"3DSX"), 8 << 16 | 32, 0, 0];
        words.extend([
            code_size,
            read_only_size,
            END_OF_BSS - DATA,
            END_OF_BSS - BSS,
        ]);
        words.extend([0; 6]);
        words.extend(&self.code);

        let mut file: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        let size = file.len() + (read_only_size + data_size) as usize;
        file.extend(&self.read_only);
        file.resize(size, 0);
        file
    }
}
