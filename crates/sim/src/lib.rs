//! A model of Horizon, the Nintendo 3DS operating system, on virtual time.
//!
//! The model is stricter than a console, never kinder: what would crash one, or what no source
//! confirms, stops the run with a report. A run is repeatable from `LEVERET_SEED`.
//!
//! - [`native`] runs ordinary host code against the model.
//! - [`testing`] does so from a `#[test]`, with one process per seed.
//! - [`driver`] is for programs that supply the processor themselves, such as `leveret-sim-arm`.
//! - [`front_end`] is for a window, through which a person plays.
//!
//! The model shares no constants or encoders with the runtime, so that a mistake has to be made
//! twice. `docs/internals/model-kernel.md` in the repository lists its rules, switches and costs.
//!
//! # Layers
//!
//! A module uses only those that come after it in this table, and `tests/layers.rs` holds it to that.
//!
//! | Layer | Modules | Job |
//! |---|---|---|
//! | Running | `testing`, `native` | Host code as a process, and a process for each seed |
//! | Wiring | `driver`, `script` | Reads and records input scripts, and joins the kernel to its services |
//! | Services | `services`, `net`, `front_end`, `picture`, `sound` | `srv:`, APT, the card, sockets, screens, buttons, sound and the control commands |
//! | Settings | `config`, `calibration`, `card_folder` | What the environment chooses |
//! | Kernel | `kernel` | Threads, objects, memory and IPC. It reaches all else through its trait `World` |
//! | Vocabulary | `tasks`, `machine`, `costs`, `svc`, `noise`, `switches`, `result`, `stop`, `time` | What the layers above share |

pub mod driver;
pub mod front_end;
pub mod native;
pub mod testing;

mod calibration;
mod card_folder;
mod config;
mod costs;
mod kernel;
mod machine;
mod net;
mod noise;
mod picture;
mod result;
mod script;
mod services;
mod sound;
mod stop;
mod svc;
mod switches;
mod tasks;
mod time;
