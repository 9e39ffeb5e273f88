//! What the launcher asks of the program.

/// The part of the `_prm` block that governs APT.
#[derive(Clone, Copy)]
pub(crate) struct Launcher {
    /// The program's id in APT.
    pub(crate) applet: u32,
    pub(crate) flags: u32,
    /// It returns only if no launcher is waiting for that.
    pub(crate) go_back: fn(),
}

const MINIMAL_APT: u32 = 1 << 0;
const REUSE_APT: u32 = 1 << 1;
const RESTART_TITLE: u32 = 1 << 2;

impl Launcher {
    /// The launcher is still APT's application, so the program must not register.
    pub(crate) fn keeps_apt(self) -> bool {
        self.flags & (MINIMAL_APT | REUSE_APT) == MINIMAL_APT
    }

    /// The launcher registers again after the program, in the same process.
    pub(crate) fn reuses_apt(self) -> bool {
        self.flags & REUSE_APT != 0
    }

    /// Luma3DS returns to the launcher by restarting the title.
    pub(crate) fn wants_restart(self) -> bool {
        self.flags & RESTART_TITLE != 0
    }
}
