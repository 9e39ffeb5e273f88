//! Unicorn, set up as an ARM11 MPCore in user mode. One engine stands for every core in turn.

use leveret_sim::driver::{Address, Buffer, Ticks};
use unicorn_engine::{
    Arch, ArmCpuModel, Context, HookType, Mode, Prot, RegisterARM, Unicorn, uc_error,
};

use crate::instruction::{LR, PC, SP};
use crate::memory::{Area, Permission};
use crate::meter::{self, Exit, Meter, Trace, Trap};
use crate::probes::Probes;

pub const USER_MODE: u32 = 0x10;
/// Full access to coprocessors 10 and 11, which are the VFP.
const VFP_ACCESS: u32 = 0xF << 20;
const VFP_ENABLED: u32 = 1 << 30;
const THUMB_STATE: u32 = 1 << 5;

/// These operations fail only for an unknown register or an unmapped address, which is checked.
const CHECKED: &str = "Unicorn refused an operation that was checked beforehand";

/// All that a program can see of a thread.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Registers {
    pub general: [u32; 16],
    pub status: u32,
    pub vfp: [u64; 16],
    pub vfp_status: u32,
}

/// Unicorn's id for r0 to r15.
pub fn general_register(number: u32) -> i32 {
    match number {
        SP => RegisterARM::SP.into(),
        LR => RegisterARM::LR.into(),
        PC => RegisterARM::PC.into(),
        _ => i32::from(RegisterARM::R0) + number as i32,
    }
}

fn protection(permission: Permission) -> Prot {
    match permission {
        Permission::Nothing => Prot::NONE,
        Permission::Read => Prot::READ,
        Permission::Write => Prot::READ | Prot::WRITE,
        Permission::Execute => Prot::READ | Prot::EXEC,
    }
}

fn vfp_register(number: usize) -> i32 {
    i32::from(RegisterARM::D0) + number as i32
}

pub fn read_register(engine: &Unicorn<Meter>, id: impl Into<i32>) -> u32 {
    engine.reg_read(id).expect(CHECKED) as u32
}

/// A thread's state while another is on the engine.
pub struct Suspended(Context);

impl Suspended {
    pub fn register(&self, number: u32) -> u32 {
        self.0.reg_read(general_register(number)).expect(CHECKED) as u32
    }
}

pub struct Cpu {
    engine: Unicorn<'static, Meter>,
    /// In user mode, with the VFP on and the exclusive monitor clear.
    pristine: Context,
}

impl Cpu {
    /// `code` is the only memory that will ever be executed.
    pub fn new(code: &Area, probes: Probes, is_profiled: bool) -> Result<Self, uc_error> {
        let meter = Meter::new(code.address, &code.bytes, probes, is_profiled);
        let mut engine = Unicorn::new_with_data(Arch::ARM, Mode::ARM, meter)?;
        engine.ctl_set_cpu_model(ArmCpuModel::Model_11MPCORE as i32)?;
        // Otherwise Unicorn invalidates the code at an end address after every turn.
        engine.ctl_exits_enable()?;

        // A range that ends before it begins means every address.
        let (first, last) = (1, 0);
        if is_profiled {
            engine.add_code_hook(first, last, meter::before_profiled_instruction)?;
        } else {
            engine.add_code_hook(first, last, meter::before_instruction)?;
        }
        engine.add_mem_hook(HookType::MEM_INVALID, first, last, meter::on_bad_access)?;
        engine.add_intr_hook(meter::on_exception)?;

        engine.reg_write(RegisterARM::C1_C0_2, VFP_ACCESS.into())?;
        engine.reg_write(RegisterARM::FPEXC, VFP_ENABLED.into())?;
        engine.reg_write(RegisterARM::CPSR, USER_MODE.into())?;
        let pristine = engine.context_init()?;
        Ok(Self { engine, pristine })
    }

    pub fn meter(&mut self) -> &mut Meter {
        self.engine.get_data_mut()
    }

    pub fn map(&mut self, pages: Buffer, permission: Permission) -> Result<(), uc_error> {
        let (address, size) = (pages.address.0.into(), pages.size.into());
        self.engine.mem_map(address, size, protection(permission))
    }

    pub fn protect(&mut self, pages: Buffer, permission: Permission) {
        let mut bytes = vec![0; pages.size as usize];
        self.read(pages.address, &mut bytes);
        // Mapped afresh, so that no cached translation keeps the old permission.
        self.unmap(pages);
        self.map(pages, permission).expect(CHECKED);
        self.write(pages.address, &bytes);
    }

    pub fn unmap(&mut self, pages: Buffer) {
        let unmapped = self
            .engine
            .mem_unmap(pages.address.0.into(), pages.size.into());
        unmapped.expect(CHECKED);
    }

    pub fn read(&self, address: Address, bytes: &mut [u8]) {
        self.engine
            .mem_read(address.0.into(), bytes)
            .expect(CHECKED);
    }

    pub fn write(&mut self, address: Address, bytes: &[u8]) {
        self.engine
            .mem_write(address.0.into(), bytes)
            .expect(CHECKED);
    }

    pub fn register(&self, number: u32) -> u32 {
        read_register(&self.engine, general_register(number))
    }

    pub fn set_register(&mut self, number: u32, value: u32) {
        self.set(general_register(number), value.into());
    }

    fn set(&mut self, id: impl Into<i32>, value: u64) {
        self.engine.reg_write(id, value).expect(CHECKED);
    }

    pub fn registers(&self) -> Registers {
        let read_vfp = |number| self.engine.reg_read(vfp_register(number)).expect(CHECKED);
        Registers {
            general: std::array::from_fn(|number| self.register(number as u32)),
            status: read_register(&self.engine, RegisterARM::CPSR),
            vfp: std::array::from_fn(read_vfp),
            vfp_status: read_register(&self.engine, RegisterARM::FPSCR),
        }
    }

    /// Replaces the engine's whole state, which also clears the exclusive monitor.
    pub fn reset_to(&mut self, registers: &Registers, thread_block: Address) {
        self.engine.context_restore(&self.pristine).expect(CHECKED);
        self.set(RegisterARM::CPSR, registers.status.into());
        self.set(RegisterARM::FPSCR, registers.vfp_status.into());
        self.set(RegisterARM::C13_C0_3, thread_block.0.into());
        for (number, value) in (0..).zip(registers.general) {
            self.set_register(number, value);
        }
        for (number, value) in registers.vfp.into_iter().enumerate() {
            self.set(vfp_register(number), value);
        }
    }

    pub fn change_registers(&mut self, registers: &Registers) {
        let thread_block = read_register(&self.engine, RegisterARM::C13_C0_3);
        self.reset_to(registers, Address(thread_block));
    }

    /// Unicorn has no call for this, so everything else is carried over to a pristine state.
    pub fn clear_exclusive_monitor(&mut self) {
        self.change_registers(&self.registers());
    }

    pub fn snapshot(&self) -> Suspended {
        Suspended(self.engine.context_init().expect(CHECKED))
    }

    pub fn suspend_into(&self, suspended: &mut Suspended) {
        self.engine.context_save(&mut suspended.0).expect(CHECKED);
    }

    pub fn resume(&mut self, suspended: &Suspended) {
        self.engine.context_restore(&suspended.0).expect(CHECKED);
    }

    /// Runs the thread that is on the engine. Also gives the time that it took.
    pub fn run(&mut self, trace: &mut Trace, length: Ticks) -> (Exit, Ticks) {
        if read_register(&self.engine, RegisterARM::CPSR) & THUMB_STATE != 0 {
            return (Exit::Trap(Trap::Thumb), Ticks(0));
        }
        let meter = self.engine.get_data_mut();
        (meter.turn_length, meter.spent, meter.trace) = (length, Ticks(0), *trace);

        let result = self.engine.emu_start(self.register(PC).into(), 0, 0, 0);

        let meter = self.engine.get_data_mut();
        *trace = meter.trace;
        let exit = meter.exit.take().unwrap_or_else(|| match result {
            Err(_) if !meter.latest_is_hint() => Exit::Trap(Trap::Undefined(meter.latest_word())),
            _ => Exit::Hint,
        });
        (exit, meter.spent)
    }
}
