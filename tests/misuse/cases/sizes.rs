// All of this passes `cargo check`. The functions are public, so that their code is generated.

use std::pin::Pin;
use std::task::{Context, Poll};

use leveret::horizon::Handle;
use leveret::ipc::{Client, Static};
use leveret::sync::Channel;
use leveret::thread::{self, Stack};
use leveret::worker::spawn_blocking;
use leveret::{SendSpawner, Spawner, block_on, commands, task_pool};

/// A future that is exactly a `T`, and gives `N` bytes.
struct Holds<T, const N: usize = 0>(T);

impl<T, const N: usize> Future for Holds<T, N> {
    type Output = [u8; N];

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<[u8; N]> {
        Poll::Pending
    }
}

#[repr(align(64))]
struct Aligned(u8);

fn small() -> Holds<[u8; 24]> {
    Holds([0; _])
}

task_pool! {
    static SMALL: [small; 1];
    static BUDGET: [64 bytes; 1];
}

pub fn what_just_fits(spawner: Spawner, from_afar: SendSpawner, bytes: [u8; 64]) {
    SMALL.spawn(spawner, small);
    BUDGET.spawn(spawner, || Holds::<_, 64>(bytes));
    BUDGET.spawn_on(from_afar, move || Holds::<_, 64>(bytes));
}

pub fn tasks(spawner: Spawner) {
    //~* the task's future needs 25 bytes, but a slot of the pool `SMALL` holds 24
    SMALL.spawn(spawner, || Holds::<_>([0_u8; 25]));
    //~* the task's future needs 65 bytes, but a slot of the pool `BUDGET` holds 64
    BUDGET.spawn(spawner, || Holds::<_>([0_u8; 65]));
    //~* the task's result needs 66 bytes, but a slot of the pool `BUDGET` holds 64
    BUDGET.spawn(spawner, || Holds::<_, 66>(()));
    //~* the task's future needs 120 bytes, but a slot of the pool `BUDGET` holds 64
    BUDGET.spawn(spawner, || Holds::<_>(Aligned(0)));
}

pub fn tasks_from_another_thread(spawner: SendSpawner, bytes: [u8; 67]) {
    //~* the task's closure needs 67 bytes, but a slot of the pool `BUDGET` holds 64
    BUDGET.spawn_on(spawner, move || Holds::<_>(bytes.len()));
    //~* the task's future needs 68 bytes, but a slot of the pool `BUDGET` holds 64
    BUDGET.spawn_on(spawner, || Holds::<_>([0_u8; 68]));
    //~* the task's result needs 69 bytes, but a slot of the pool `BUDGET` holds 64
    BUDGET.spawn_on(spawner, || Holds::<_, 69>(()));
}

pub fn a_closure_that_fits_its_stack_only_once(bytes: [u8; 7000]) {
    static STACK: Stack<8192> = Stack::new();
    thread::spawn(&STACK, move || bytes.len()); //~* the stack is too small
}

pub fn a_job(bytes: [u8; 1024]) {
    block_on(spawn_blocking(move || bytes.len())); //~* needs a request of 1040 bytes, but one has 320
}

pub fn a_channel() {
    Channel::<u8, 0>::new(); //~* needs room for at least one item
}

commands! {
    struct Beyond<'a> = 1 { bytes: Static<'a, 16> };
    struct Nothing = 2 { handles: [Handle; 0] };
}

pub fn commands(client: &Client) {
    client.blocking_call(Beyond { bytes: Static(&[]) }); //~* numbered from 0 to 15
    client.blocking_call(Nothing { handles: [] }); //~* a list of handles cannot be empty
}
