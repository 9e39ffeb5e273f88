//! The options of `main!`. The macro calls the method that has each option's name.

/// What `main!` was told.
#[derive(Clone, Copy)]
pub struct Options {
    stack: usize,
    life_cycle: bool,
    screens: bool,
}

impl Options {
    /// With no option given.
    pub const DEFAULT: Self = Self {
        stack: 32 * 1024,
        life_cycle: true,
        screens: true,
    };

    /// Sets the size of the main stack.
    pub const fn stack(mut self, bytes: usize) -> Self {
        assert!(bytes >= 4096, "the main stack needs at least 4096 bytes");
        self.stack = bytes;
        self
    }

    /// Sets whether Leveret answers HOME, POWER and the lid.
    pub const fn life_cycle(mut self, is_on: bool) -> Self {
        self.life_cycle = is_on;
        self
    }

    /// Sets whether Leveret drives the screens. They need the life cycle.
    pub const fn screens(mut self, is_on: bool) -> Self {
        self.screens = is_on;
        self
    }

    /// Whether the life cycle is on.
    pub const fn has_life_cycle(self) -> bool {
        self.life_cycle
    }

    pub(crate) const fn has_screens(self) -> bool {
        self.screens
    }

    /// The size of the main stack.
    pub const fn stack_bytes(self) -> usize {
        self.stack
    }
}
