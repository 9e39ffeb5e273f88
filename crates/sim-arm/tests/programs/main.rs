//! Small hand-assembled programs, run through the real binary.

mod assembler;
mod console;
mod faults;
mod ipc;
mod launch;
mod memory;
mod profile;
mod romfs;
mod runner;
mod threads;
