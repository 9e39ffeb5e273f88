//! The hardware. Each device takes part in the life cycle as a [`Participant`](crate::app::Participant).

pub mod audio;
mod gpu;
pub mod input;
pub mod keyboard;
pub mod screen;
pub mod system;
