//! The tests. Each is kept to a few steps a thread, since every step multiplies the schedules.

mod join;
mod local;
mod lock;
mod offers;
mod parker;
mod permits;
mod pools;
mod probes;
mod stop;
mod waiting;
mod wake;
mod workers;
