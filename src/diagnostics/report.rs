//! All figures as text.

use core::fmt::{self, Display, Formatter};

use super::{pools, tasks, threads};
use crate::heap;
use crate::horizon::Resource;

const RESOURCES: [Resource; 6] = [
    Resource::Threads,
    Resource::Events,
    Resource::Mutexes,
    Resource::Semaphores,
    Resource::Timers,
    Resource::Arbiters,
];

/// Tables of the pools, tasks, threads, heap and kernel objects, as they are when it is printed.
pub fn report() -> impl Display {
    fmt::from_fn(|f| {
        write_pools(f)?;
        write_tasks(f)?;
        write_threads(f)?;
        write_heap(f)?;
        write_objects(f)
    })
}

fn write_pools(f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "in use   peak  slots   bytes  pool")?;
    for pool in pools() {
        writeln!(
            f,
            "{:6} {:6} {:6} {:7}  {}",
            pool.in_use, pool.peak, pool.capacity, pool.bytes, pool.name
        )?;
    }
    Ok(())
}

fn write_tasks(f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "\n polls  poll us  delay us  task (longest of each)")?;
    for task in tasks() {
        writeln!(
            f,
            "{:6} {:8} {:9}  {}{}",
            task.polls,
            task.longest_poll.as_micros() as u32,
            task.longest_delay.as_micros() as u32,
            task.name,
            if task.is_finished { ", finished" } else { "" },
        )?;
    }
    Ok(())
}

fn write_threads(f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "\n  peak  stack  thread")?;
    for thread in threads() {
        match thread.stack {
            Some(stack) => writeln!(f, "{:6} {:6}  {}", stack.peak, stack.size, thread.name)?,
            None => writeln!(f, "     -      -  {}", thread.name)?,
        }
    }
    Ok(())
}

fn write_heap(f: &mut Formatter<'_>) -> fmt::Result {
    let heap::Usage { used, peak, size } = heap::usage();
    if size > 0 {
        writeln!(f, "\n     used      peak     bytes")?;
        writeln!(f, "{used:9} {peak:9} {size:9}  heap")?;
    }
    Ok(())
}

fn write_objects(f: &mut Formatter<'_>) -> fmt::Result {
    write!(f, "\n  used  limit  kernel object")?;
    for resource in RESOURCES {
        match resource.usage() {
            Ok(usage) => write!(f, "\n{:6} {:6}  {resource:?}", usage.used, usage.limit)?,
            Err(error) => write!(f, "\n     -      -  {resource:?}: {error}")?,
        }
    }
    Ok(())
}
