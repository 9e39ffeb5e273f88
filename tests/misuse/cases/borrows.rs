use leveret::horizon::Handle;
use leveret::ipc::{Client, Connection, Mapped, MappedMut, Request};
use leveret::reactor::{Joining, Watcher};
use leveret::sync::oneshot;
use leveret::sync::{Channel, Mutex, MutexGuard, Sender, Sending, Watch};
use leveret::thread::{self, Stack};
use leveret::time::Sleep;
use leveret::worker::{Job, spawn_blocking};
use leveret::{Executor, Spawner, commands, task_pool};

task_pool!(static TASKS: [64 bytes; 1]);
static STACK: Stack<4096> = Stack::new();

commands! {
    struct Read<'a> = 1 { into: MappedMut<'a> };
    struct Write<'a> = 2 { from: Mapped<'a>, done: &'a Handle };
}

// Each of these could be leaked while it still ran.

fn a_task(spawner: Spawner, number: &u8) {
    TASKS.spawn(spawner, || async move { *number }); //~ must outlive `'static`
}

fn a_thread(number: &u8) {
    thread::spawn(&STACK, move || *number); //~ borrowed data escapes
}

fn a_stack(stack: &Stack<4096>) {
    thread::spawn(stack, || ()); //~ borrowed data escapes
}

fn a_job(number: &u8) {
    spawn_blocking(move || *number); //~ borrowed data escapes
}

fn a_call(client: &Client, page: &mut [u8]) {
    client.call(Read { into: MappedMut(page) }); //~ borrowed data escapes
}

fn a_call_s_buffer(client: &Client, page: &mut [u8]) {
    client.call_with(page, |_, _| Ok(())); //~ borrowed data escapes
}

// What must outlive its users.

fn an_executor_runs_inside_itself(mut executor: Executor) {
    executor.block_on(async { executor.run_ready() }); //~ more than once
}

fn a_wait_outlives_its_watcher(watcher: Watcher) {
    let _wait = watcher.wait();
    drop(watcher); //~ because it is borrowed
}

fn a_waiter_outlives_its_mutex(mutex: Mutex<u8>) {
    let _wait = mutex.lock();
    drop(mutex); //~ because it is borrowed
}

async fn a_request_outlives_its_connection(mut connection: Connection) {
    let _request = connection.next().await;
    drop(connection); //~ because it is borrowed
}

async fn a_client_s_buffer_outlives_the_reply(mut request: Request<'_>) {
    let mut kept = None;
    request.answer(async |write: Write| Ok(kept = Some(write.from))).await;
    drop(request); //~ because it is borrowed
    kept.unwrap().0.len();
}

async fn a_copied_handle_outlives_its_request(mut request: Request<'_>) {
    let mut kept = None;
    request.answer(async |write: Write| Ok(kept = Some(write.done))).await;
    drop(request); //~ because it is borrowed
    kept.unwrap().as_raw();
}

// With a shorter lifetime, each could store what its other users would keep for too long.

fn a_guard<'a>(guard: MutexGuard<'a, &'static u8>) -> MutexGuard<'a, &'a u8> {
    guard //~ lifetime may not live long enough
}

fn a_sender<'a>(sender: Sender<'a, &'static u8, 1>) -> Sender<'a, &'a u8, 1> {
    sender //~ lifetime may not live long enough
}

fn a_oneshot<'a>(sender: oneshot::Sender<'a, &'static u8>) -> oneshot::Sender<'a, &'a u8> {
    sender //~ lifetime may not live long enough
}

fn a_watch<'a>(watch: &'a Watch<&'static u8>) -> &'a Watch<&'a u8> {
    watch //~ lifetime may not live long enough
}

// Lists point into these, so they must not move.

fn unpin<T: Unpin>() {}
fn unpinned(_: impl Unpin) {}

fn waiters_move(mutex: &Mutex<u8>, keys: &Channel<u8, 1>, watcher: &Watcher) {
    unpin::<Sleep>(); //~ cannot be unpinned
    unpin::<Sending<u8, 1>>(); //~ cannot be unpinned
    unpin::<Job<fn(), ()>>(); //~ cannot be unpinned
    unpin::<Joining<()>>(); //~ cannot be unpinned
    unpinned(mutex.lock()); //~ cannot be unpinned
    unpinned(keys.recv()); //~ cannot be unpinned
    unpinned(watcher.wait()); //~ cannot be unpinned
}
