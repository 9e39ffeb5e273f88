//! The hardware. Each device takes part in the life cycle as a [`Participant`](crate::app::Participant).

mod gpu;
pub mod input;
pub mod screen;
