//! Slots: what fits in them, and what happens when there is none.

use core::cell::Cell;
use core::hint::black_box;
use core::marker::PhantomData;
use core::pin::pin;

use leveret::future::join;
use leveret::task::{self, JoinHandle, yield_now};
use leveret::thread::{self, Builder, Stack};
use leveret::time::timeout;
use leveret::{ErrorKind, ExecutorThread, Result, Spawner, task_pool};

use crate::support::*;

const KIB: usize = 1024;

async fn large() -> usize {
    let mut buffer = [1_u8; 64 * KIB];
    yield_now().await;
    black_box(&mut buffer)
        .iter()
        .map(|&byte| usize::from(byte))
        .sum()
}

/// Spawns itself.
fn triangle(spawner: Spawner, number: u32) -> JoinHandle<u32> {
    task_pool!(static TRIANGLE: [128 bytes; 5]);
    let task = async move {
        match number {
            0 => 0,
            _ => number + triangle(spawner, number - 1).await.unwrap(),
        }
    };
    TRIANGLE.spawn(spawner, || task).unwrap()
}

leveret::tests!(
    async fn a_full_pool_hands_the_closure_back(spawner: Spawner) -> Result<()> {
        task_pool!(static ONE: [64 bytes; 1]);
        static DROPS: Counter = Counter::new();
        let first = ONE.spawn(spawner, yield_now)?;
        let token = DROPS.token();
        let refused = ONE.spawn(spawner, || async { drop(token) }).unwrap_err();
        assert_eq!((refused.kind(), DROPS.get()), (ErrorKind::Full, 0));
        let refused = ONE.spawn_on(spawner.make_send(), refused.into_inner());
        let refused = refused.unwrap_err();
        assert_eq!((refused.kind(), DROPS.get()), (ErrorKind::Full, 0));

        first.await?;
        ONE.spawn(spawner, refused.into_inner())?.await?;
        assert_eq!(DROPS.get(), 1);
        Ok(())
    }

    fn a_full_pool_is_named() -> Result<()> {
        task_pool!(static LOADERS: [64 bytes; 1]);
        let _held = LOADERS.try_reserve()?;
        let error = LOADERS.try_reserve().unwrap_err();
        let text: heapless::String<128> = heapless::format!("{error}").unwrap();
        assert!(text.starts_with("the task pool `LOADERS` is full"));
        Ok(())
    }

    async fn reservations_are_served_in_order(spawner: Spawner) -> Result<()> {
        task_pool! {
            static ONE: [64 bytes; 1];
            static WAITERS: [256 bytes; 3];
        }
        static SERVED: Log<u32> = Log::new();
        let held = ONE.try_reserve()?;
        for number in 0..3 {
            WAITERS.spawn(spawner, || async move {
                let _slot = ONE.reserve().await;
                SERVED.push(number);
                yield_now().await;
            })?;
        }
        yield_times(2).await;
        drop(held);
        assert_eq!(ONE.try_reserve().unwrap_err().kind(), ErrorKind::Full);
        drop(ONE.reserve().await);
        assert_eq!(SERVED.take(), [0, 1, 2]);
        Ok(())
    }

    fn a_slot_granted_to_a_dropped_waiter_goes_to_the_next() -> Result<()> {
        task_pool!(static ONE: [64 bytes; 1]);
        let held = ONE.try_reserve()?;
        let mut first = pin!(Some(ONE.reserve()));
        assert!(poll_once(first.as_mut().as_pin_mut().unwrap()).is_pending());
        drop(check_that_the_latest_waker_is_woken(ONE.reserve(), || {
            drop(held);
            first.set(None);
        }));
        assert_eq!(ONE.available(), 1);
        Ok(())
    }

    async fn a_wakers_data_word_is_its_slots_index(spawner: Spawner) -> Result<()> {
        task_pool!(static THREE: [own_waker; 3]);
        let tasks = [(); 3].map(|()| THREE.spawn(spawner, own_waker).unwrap());
        for (index, task) in tasks.into_iter().enumerate() {
            assert_eq!(task.await?.data().addr(), index);
        }
        Ok(())
    }

    async fn a_future_twice_the_size_of_the_stack_spawns() -> Result<()> {
        task_pool! {
            static LARGE: [large; 1];
            static WRAPPED: [(65 * KIB) bytes; 1];
            static PARENT: [256 bytes; 1];
        }
        static STACK: Stack<{ 32 * KIB }> = Stack::new();
        let executor = ExecutorThread::start(Builder::new(), &STACK)?;
        let from_afar = LARGE.spawn_on(executor.spawner(), large)?;
        assert_eq!(from_afar.await, Ok(64 * KIB));

        let parent = PARENT.spawn_on(executor.spawner(), || async {
            let spawner = Spawner::current().unwrap();
            let plain = LARGE.spawn(spawner, large).unwrap();
            let wrapped = WRAPPED.spawn(spawner, || timeout(millis(500), large()));
            (plain.await, wrapped.unwrap().await)
        })?;
        assert_eq!(parent.await?, (Ok(64 * KIB), Ok(Ok(64 * KIB))));
        let is_shallow = executor.stack_usage().map(|usage| usage.peak < 4 * KIB);
        assert_eq!(is_shallow, cfg!(target_os = "horizon").then_some(true));
        Ok(())
    }

    fn wrappers_do_not_double_a_future() {
        assert!(size_of_val(&timeout(millis(1), large())) < 65 * KIB);
        assert!(size_of_val(&join(large(), yield_now())) < 65 * KIB);
    }

    async fn a_slot_holds_a_result_that_is_larger_than_its_future(spawner: Spawner) -> Result<()> {
        async fn table() -> [u16; 300] {
            [7; 300]
        }
        task_pool!(static TABLE: [table; 2]);
        let (first, second) = (TABLE.spawn(spawner, table)?, TABLE.spawn(spawner, table)?);
        assert_eq!((second.await?, first.await?), ([7; 300], [7; 300]));
        Ok(())
    }

    async fn a_future_gets_the_alignment_that_it_needs(spawner: Spawner) -> Result<()> {
        #[repr(align(128))]
        struct Aligned(u8);
        async fn address() -> usize {
            let value = Aligned(1);
            yield_now().await;
            black_box(&raw const value.0).addr()
        }
        task_pool!(static ALIGNED: [address; 3]);
        for task in [(); 3].map(|()| ALIGNED.spawn(spawner, address).unwrap()) {
            assert_eq!(task.await? % 128, 0);
        }
        Ok(())
    }

    async fn a_budget_serves_generic_and_recursive_tasks(spawner: Spawner) -> Result<()> {
        async fn same<T>(value: T) -> T {
            value
        }
        task_pool!(static ANY: [64 bytes; 2]);
        let number = ANY.spawn(spawner, || same(1_u64))?;
        let text = ANY.spawn(spawner, || same("one"))?;
        assert_eq!((number.await?, text.await?), (1, "one"));
        assert_eq!(triangle(spawner, 4).await, Ok(10));
        Ok(())
    }

    async fn a_future_that_is_not_send_is_built_on_its_executors_thread() -> Result<()> {
        task_pool!(static ANY: [128 bytes; 1]);
        let executor = executor_on_other_core(&STACKS[0])?;
        let task = ANY.spawn_on(executor.spawner(), || {
            let local = (Cell::new(thread::name()), PhantomData::<*const ()>);
            async move {
                yield_now().await;
                black_box(&local).0.get()
            }
        })?;
        assert_eq!(task.await?, Some("other core"));
        Ok(())
    }

    async fn a_task_goes_by_the_name_of_its_pool(spawner: Spawner) -> Result<()> {
        task_pool!(static LOADER: [64 bytes; 2]);
        let _first_slot = LOADER.try_reserve()?;
        let named = LOADER.spawn(spawner, || async { task::current_name() })?;
        assert_eq!(named.await?, Some("LOADER"));
        assert_ne!(task::current_name(), Some("LOADER"));
        assert_eq!(on_other_core(&STACKS[0], task::current_name).join(), None);
        Ok(())
    }
);
