//! Small hand-assembled programs, run through the real binary.

mod assembler;
mod faults;
mod ipc;
mod launch;
mod memory;
mod romfs;
mod runner;
mod threads;
