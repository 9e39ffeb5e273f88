use leveret::ipc::StaticMut;
use leveret::{commands, task_pool};

fn plain() {}

task_pool!(static PLAIN: [plain; 1]); //~ a pool is sized from an `async fn`
task_pool!(static EMPTY: [8 bytes; 0]); //~ a task pool needs at least one slot
task_pool!(static ENDLESS: [(usize::MAX / 2) bytes; 2]); //~ the pool is too large

commands!(struct Miscounted = 0x0001_0080 { one: u32 };); //~ do not add up to its header
commands!(struct Long = 1 { words: [u32; 64] };); //~ a request holds at most 63 words
commands!(struct LongReply = 1 {} -> [u32; 63];); //~ a reply holds at most 62 words
commands!(struct Lends<'a> = 1 { into: StaticMut<'a, 0> } -> [u32; 61];); //~ at most 62 words
commands!(struct Unanswerable = 0xFFFF {};); //~ no command can have the number 0xFFFF

mod main_with_arguments {
    fn app(_: u32) {}
    leveret::main!(app); //~ this must be a `fn()`, an `async fn()` or an `async fn(Spawner)`
}
