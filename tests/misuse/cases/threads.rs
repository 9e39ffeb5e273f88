use std::cell::Cell;
use std::rc::Rc;

use leveret::ipc::{Connection, Listener, Request};
use leveret::sync::oneshot::{self, Oneshot};
use leveret::sync::{Channel, Mutex, MutexGuard, Sending, Subscriber, Watch, local};
use leveret::thread::{self, Adopted, Stack};
use leveret::time::Sleep;
use leveret::worker::spawn_blocking;
use leveret::{Executor, SendSpawner, Spawner, task, task_pool};

task_pool!(static TASKS: [64 bytes; 1]);
static STACK: Stack<4096> = Stack::new();

fn send<T: Send>() {}
fn sync<T: Sync>() {}
fn sent(_: impl Send) {}

fn what_belongs_to_one_thread() {
    send::<Executor>(); //~ cannot be sent
    sync::<Executor>(); //~ cannot be shared
    send::<Spawner>(); //~ cannot be sent
    sync::<Spawner>(); //~ cannot be shared
    send::<Sleep>(); //~ cannot be s
    send::<Adopted>(); //~ cannot be sent
    send::<Listener>(); //~ cannot be sent
    send::<Connection>(); //~ cannot be sent
    send::<Request>(); //~ cannot be sent
}

fn what_would_carry_a_value_to_another_thread(mutex: &Mutex<Rc<u8>>, keys: &Channel<Rc<u8>, 1>) {
    send::<task::JoinHandle<Rc<u8>>>(); //~ cannot be sent
    sync::<Mutex<Rc<u8>>>(); //~ cannot be sent
    send::<MutexGuard<Rc<u8>>>(); //~ cannot be sent
    sync::<MutexGuard<Cell<u8>>>(); //~ cannot be shared
    sync::<Channel<Rc<u8>, 1>>(); //~ cannot be sent
    send::<Sending<Rc<u8>, 1>>(); //~ cannot be sent
    sync::<Oneshot<Rc<u8>>>(); //~ cannot be sent
    send::<oneshot::Sender<Rc<u8>>>(); //~ cannot be sent
    send::<oneshot::Receiver<Rc<u8>>>(); //~ cannot be sent
    sync::<Watch<Rc<u8>>>(); //~ cannot be sent
    send::<Subscriber<Rc<u8>>>(); //~ cannot be sent
    sent(mutex.lock()); //~ cannot be sent
    sent(keys.recv()); //~ cannot be sent
}

fn what_is_local(mutex: &local::Mutex<u8>, keys: &local::Channel<u8, 1>, bell: &local::Notify) {
    send::<local::Mutex<u8>>(); //~ cannot be sent
    sync::<local::Mutex<u8>>(); //~ cannot be shared
    send::<local::MutexGuard<u8>>(); //~ cannot be shared
    send::<local::Semaphore>(); //~ cannot be sent
    sync::<local::Semaphore>(); //~ cannot be shared
    send::<local::Permit>(); //~ cannot be shared
    send::<local::Notify>(); //~ cannot be sent
    sync::<local::Notify>(); //~ cannot be shared
    send::<local::Channel<u8, 1>>(); //~ cannot be sent
    sync::<local::Channel<u8, 1>>(); //~ cannot be shared
    send::<local::Sender<u8, 1>>(); //~ cannot be shared
    send::<local::Sending<u8, 1>>(); //~ cannot be shared
    send::<local::Vacancy<u8, 1>>(); //~ cannot be shared
    sent(mutex.lock()); //~ cannot be shared
    sent(keys.recv()); //~ cannot be shared
    sent(bell.notified()); //~ cannot be shared
    mutex.blocking_lock(); //~ no method named
}

fn a_task_s_closure(spawner: SendSpawner, shared: Rc<u8>) {
    TASKS.spawn_on(spawner, move || async move { *shared }); //~ cannot be sent
}

fn a_thread_s_closure(shared: Rc<u8>) {
    thread::spawn(&STACK, move || *shared); //~ cannot be sent
}

fn a_job_s_closure(shared: Rc<u8>) {
    spawn_blocking(move || *shared); //~ cannot be sent
}

fn results(spawner: SendSpawner) {
    TASKS.spawn_on(spawner, || async { Rc::new(0) }); //~ cannot be sent
    thread::spawn(&STACK, || Rc::new(0)); //~ cannot be sent
    spawn_blocking(|| Rc::new(0)); //~ cannot be sent
}
