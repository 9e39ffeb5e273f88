//! The launchers before Luma3DS, which call the program and expect it to return.

use leveret::Result;
use leveret::test::Action::Close;
use leveret::test::{Exit, Model, Service, with_life_cycle};

use crate::support::plan;

const MINIMAL_APT: u32 = 1 << 0;
const REUSE_APT: u32 = 1 << 1;
const FINALIZE: u16 = 0x04;

const STACK_WORDS: usize = 4096;
static mut STACK: [u64; STACK_WORDS] = [0; _];

/// Has the program start as if `launcher` had called it with these run flags.
fn launch_from(launcher: extern "C" fn() -> !, flags: u32) {
    static NO_SERVICES: u32 = 0;
    let services = (&raw const NO_SERVICES).addr() as u32;
    let block = [
        u32::from_le_bytes(*b"_prm"),
        services,
        0x300,
        0,
        0,
        0,
        flags,
    ];
    let top = (&raw mut STACK).wrapping_add(1).expose_provenance() as u32;
    let address = launcher as usize as u32;
    // SAFETY: the block has the launcher's layout, and nothing else uses the stack.
    unsafe { leveret::__private::remember_launcher(block.as_ptr().cast(), address, top) };
}

/// A launcher cannot return to the test, so a panic gives its report.
extern "C" fn launcher() -> ! {
    let (model, local) = (Model::connect().unwrap(), 0u8);
    let depth = (&raw const local)
        .addr()
        .wrapping_sub((&raw const STACK).addr());
    assert!(depth < 8 * STACK_WORDS, "this is not the launcher's stack");
    let exit = model.life().exit;
    let finalized = model.requests_of(Service::Applets, FINALIZE);
    panic!("back in the launcher: {exit:?}, finalized {finalized}");
}

leveret::tests!(
    #[should_panic(expected = "back in the launcher: Some(Unregistered), finalized 1")]
    fn a_launcher_that_reuses_apt_gets_it_back_unregistered() -> Result<()> {
        Model::connect()?;
        launch_from(launcher, MINIMAL_APT | REUSE_APT);
        with_life_cycle(|| ())
    }

    #[should_panic(expected = "back in the launcher: None, finalized 0")]
    fn under_a_launcher_that_keeps_apt_the_program_never_registers() -> Result<()> {
        Model::connect()?;
        launch_from(launcher, MINIMAL_APT);
        with_life_cycle(|| ())
    }

    fn an_order_to_close_outranks_the_launcher() -> Result<()> {
        let model = plan(&[(100, Close)])?;
        launch_from(launcher, REUSE_APT);
        with_life_cycle(async || core::future::pending::<()>().await)?;
        assert_eq!(model.life().exit, Some(Exit::Closed));
        Ok(())
    }
);
