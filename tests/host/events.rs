//! The host's callbacks wake tasks.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use leveret::horizon::Handle;
use leveret::host::EventSource;
use leveret::test::Model;
use leveret::thread::{self, Builder, Priority, Stack};
use leveret::time::{Duration, sleep, timeout};
use leveret::{Executor, Result, Spawner, task_pool};

use crate::libctru;
use crate::raw::{self, Global};
use crate::support::{if_on_model, model_if_any};

const FRAME: Duration = Duration::from_micros(16_713);
const FRAMES: u64 = 30;

static VBLANK: EventSource = EventSource::new();

/// As libctru's thread for GSP events, which has this stack and priority.
fn start_display() -> Handle {
    static STACK: Global<[u8; 4096]> = Global::new([0; _]);
    fn display() {
        for _ in 0..FRAMES {
            thread::sleep(FRAME);
            VBLANK.raise();
        }
    }
    // SAFETY: each test calls this once.
    unsafe { raw::start_thread(&STACK, Priority::new(0x1A), &(display as fn())) }
}

/// Gives the number of events, and of the waits that they took.
async fn count_frames(busy_for: Duration) -> (u64, u64) {
    let (mut listener, mut frames, mut waits) = (VBLANK.listen(), 0, 0);
    while frames < FRAMES {
        frames += listener.wait().await;
        waits += 1;
        sleep(busy_for).await;
    }
    (frames, waits)
}

task_pool!(static COUNT: [count_frames; 2]);

leveret::tests!(
    async fn a_quick_and_a_slow_listener_are_each_told_of_every_event(
        spawner: Spawner,
    ) -> Result<()> {
        libctru::attached()?;
        let quick = COUNT.spawn(spawner, || count_frames(Duration::ZERO))?;
        let slow = COUNT.spawn(spawner, || count_frames(10 * FRAME))?;
        leveret::task::yield_now().await;
        let _display = start_display();
        let ((quick, quick_waits), (slow, slow_waits)) = (quick.await?, slow.await?);
        assert_eq!((quick, slow), (FRAMES, FRAMES));
        assert!(slow_waits < 8 && quick_waits > 20);
        Ok(())
    }

    fn a_frame_loop_runs_tasks_until_each_vblank() -> Result<()> {
        static STEPS: AtomicU32 = AtomicU32::new(0);
        async fn load() {
            loop {
                sleep(FRAME / 4).await;
                STEPS.fetch_add(1, Relaxed);
            }
        }
        task_pool!(static LOAD: [load; 1]);

        libctru::attached()?;
        if_on_model(|model| model.set_noise(false));
        let mut executor = Executor::new()?;
        LOAD.spawn(executor.spawner(), load)?;
        let _display = start_display();
        for _ in 0..FRAMES {
            let steps = STEPS.load(Relaxed);
            assert_eq!(executor.block_on(VBLANK.listen().wait()), 1);
            assert!(STEPS.load(Relaxed) >= steps + 3);
        }
        Ok(())
    }

    async fn events_on_the_executors_own_thread_are_kept_and_cost_no_kernel_call() -> Result<()> {
        libctru::attached()?;
        VBLANK.raise();
        let mut listener = VBLANK.listen();
        assert!(timeout(FRAME, listener.wait()).await.is_err());

        // APT's hooks run inside `aptMainLoop`, between two turns of the executor.
        let model = model_if_any();
        let count_calls = || model.as_ref().map(Model::kernel_calls);
        let calls = count_calls();
        VBLANK.raise();
        VBLANK.raise();
        assert_eq!(count_calls(), calls);
        assert_eq!(listener.clone().take(), 2);
        assert_eq!(listener.wait().await, 2);
        assert_eq!(listener.take(), 0);
        Ok(())
    }

    async fn raising_takes_little_of_a_callbacks_stack() -> Result<()> {
        static STACK: Stack<4096> = Stack::new();
        libctru::attached()?;
        let mut listener = VBLANK.listen();
        let settings = Builder::new().priority(Priority::HIGHEST);
        let callbacks = settings.spawn(&STACK, || {
            for _ in 0..200 {
                thread::sleep(Duration::from_micros(20));
                VBLANK.raise();
            }
            thread::stack_usage()
        })?;
        let mut seen = 0;
        while seen < 200 {
            // Each takes the lock, so that some raises find it held.
            seen += (0..20).map(|_| listener.take()).sum::<u64>();
            if seen < 200 {
                seen += listener.wait().await;
            }
        }
        assert!(callbacks.await?.is_none_or(|usage| usage.peak < 1024));
        Ok(())
    }
);
