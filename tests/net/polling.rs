//! What the poll thread costs, and how soon it notices a waiter.

use core::cell::Cell;
use core::future::poll_fn;
use core::pin::pin;

use leveret::future::{join, join_array, select};
use leveret::horizon::Resource;
use leveret::net::{self, TcpListener, TcpSocket, TcpStream};
use leveret::task::yield_now;
use leveret::test::{Behaviour, Model, Service, Switch, require_own_process};
use leveret::time::{Duration, Instant, sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

/// Begins a read, has the peer answer at once, and gives how long the read took.
async fn time_to_notice(stream: &mut TcpStream, peer: &Peer<'_>) -> Result<Duration> {
    let mut byte = [0];
    let mut read = pin!(stream.read(&mut byte));
    stays_pending(read.as_mut(), Duration::ZERO).await;
    peer.try_write(b"x")?;
    let start = Instant::now();
    read.await?;
    Ok(start.elapsed())
}

/// The longest of several such times, each after some `quiet` beside a parked accept.
async fn worst_time_to_notice(quiet: Duration) -> Result<Duration> {
    let peers = Peers::new();
    let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
    let listener = TcpListener::bind(0).await?;
    let mut accept = pin!(listener.accept());
    stays_pending(accept.as_mut(), quiet).await;
    // The first wait may fall into the probe of the loopback.
    time_to_notice(&mut stream, &peer).await?;
    let mut worst = Duration::ZERO;
    for step in 0..8 {
        sleep(quiet + quiet * step / 32).await;
        worst = worst.max(time_to_notice(&mut stream, &peer).await?);
    }
    Ok(worst)
}

leveret::tests!(
    async fn no_call_is_made_while_nobody_waits() -> Result<()> {
        under_each_switch(async |model, _| {
            let (mut stream, peer) = connection(model, Behaviour::Manual).await?;
            time_to_notice(&mut stream, &Peer::Scripted(peer)).await?;
            assert!(timeout(millis(20), stream.read(&mut [0])).await.is_err());
            sleep(INTERVAL + SLACK).await;

            let before = model.requests(Service::Sockets);
            sleep(Duration::from_secs(3600)).await;
            assert_eq!(model.requests(Service::Sockets), before);
            Ok(())
        })
        .await
    }

    async fn without_loopback_a_quiet_waiter_costs_one_call_for_each_interval() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::NoLoopback, true);
        let listener = TcpListener::bind(PORT).await?;
        let mut accept = pin!(listener.accept());
        for (interval, polls) in [(10, 200), (100, 20)] {
            net::set_poll_interval(millis(interval))?;
            stays_pending(accept.as_mut(), millis(300)).await;
            let before = model.requests(Service::Sockets);
            stays_pending(accept.as_mut(), millis(2000)).await;
            // The accept is also tried again once a second.
            let calls = model.requests(Service::Sockets) - before;
            assert!((polls * 9 / 10..=polls + 4).contains(&calls), "{calls}");
        }
        Ok(())
    }

    async fn without_loopback_the_delay_follows_the_traffic_and_the_interval() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::NoLoopback, true);
        let busy = worst_time_to_notice(Duration::from_micros(600)).await?;
        assert!(busy <= millis(2), "{busy:?}");
        let quiet = worst_time_to_notice(millis(50)).await?;
        assert!((millis(6)..INTERVAL + SLACK).contains(&quiet), "{quiet:?}");

        net::set_poll_interval(millis(2))?;
        let tuned = worst_time_to_notice(millis(50)).await?;
        assert!(tuned <= millis(2) + SLACK, "{tuned:?}");
        Ok(())
    }

    async fn with_loopback_a_new_waiter_cuts_the_poll_short() -> Result<()> {
        require_own_process()?;
        net::set_poll_interval(millis(1000))?;
        let worst = worst_time_to_notice(millis(300)).await?;
        let bound = if is_on_model() { SLACK } else { millis(100) };
        assert!(worst <= bound, "{worst:?}");
        Ok(())
    }

    async fn the_loopback_is_used_again_after_wifi_was_lost() -> Result<()> {
        let model = Model::connect()?;
        net::set_poll_interval(millis(100))?;
        let _keeps_the_poll_thread_s_socket_open = TcpListener::bind(PORT).await?;
        worst_time_to_notice(millis(300)).await?;
        model.network().set_wifi(false);
        model.network().set_wifi(true);

        let before = model.requests_of(Service::Sockets, POLL);
        let listener = TcpListener::bind(0).await?;
        stays_pending(pin!(listener.accept()), millis(11_000)).await;
        let polls = model.requests_of(Service::Sockets, POLL) - before;
        assert!(polls < 130, "a dead socket ended {polls} polls");
        assert!(worst_time_to_notice(millis(300)).await? <= SLACK);
        Ok(())
    }

    fn an_interval_out_of_range_is_refused() {
        for interval in [Duration::ZERO, Duration::from_micros(999), millis(1001)] {
            assert_eq!(
                kind(net::set_poll_interval(interval)),
                ErrorKind::InvalidInput
            );
        }
    }

    async fn a_poll_for_another_reason_costs_no_call() -> Result<()> {
        let model = Model::connect()?;
        let (mut stream, _) = connection(&model, Behaviour::Manual).await?;
        let before = model.requests_of(Service::Sockets, RECEIVE);
        let busy = async {
            for _ in 0..100 {
                yield_now().await;
            }
        };
        select(stream.read(&mut [0]), busy).await;
        assert_eq!(model.requests_of(Service::Sockets, RECEIVE) - before, 1);
        Ok(())
    }

    async fn a_waiter_is_polled_only_when_its_own_socket_is_ready() -> Result<()> {
        let peers = Peers::new();
        let (mut quiet, quiet_peer) = peers.connection(Behaviour::Manual).await?;
        let (mut busy, busy_peer) = peers.connection(Behaviour::Manual).await?;
        let (mut byte, wakes) = ([0], crate::threads::CountingWaker::new());
        let mut read = pin!(quiet.read(&mut byte));
        assert!(wakes.poll(read.as_mut()).is_pending());
        for _ in 0..20 {
            time_to_notice(&mut busy, &busy_peer).await?;
        }
        assert_eq!(wakes.count(), 0);

        quiet_peer.try_write(b"x")?;
        settle().await;
        assert_eq!(wakes.count(), 1);
        assert_eq!(read.await?, 1);
        Ok(())
    }

    async fn many_acceptors_take_turns_at_two_calls_a_client() -> Result<()> {
        let peers = Peers::new();
        let listener = TcpListener::bind(PORT).await?;
        let served = Cell::new(0);
        let acceptors = [0, 1, 2, 3, 4, 5, 6, 7].map(async |place| {
            listener.accept().await.unwrap();
            assert_eq!(served.replace(place + 1), place);
        });
        let clients = async {
            for _ in 0..8 {
                sleep(millis(5)).await;
                peers.connect(PORT, Behaviour::Manual).await.unwrap();
            }
        };
        join(join_array(acceptors), clients).await;
        if_on_model(|model| assert_eq!(model.requests_of(Service::Sockets, ACCEPT), 16));
        Ok(())
    }

    async fn an_accept_that_is_not_polled_holds_up_no_other() -> Result<()> {
        with_any_peers(async |peers, _| {
            let listener = TcpListener::bind(PORT).await?;
            let mut neglected = pin!(listener.accept());
            stays_pending(neglected.as_mut(), millis(1)).await;
            for _ in 0..3 {
                peers.connect(PORT, Behaviour::Manual).await?;
                within(2 * INTERVAL + SLACK, listener.accept()).await?;
            }
            peers.connect(PORT, Behaviour::Manual).await?;
            neglected.await.map(drop)
        })
        .await
    }

    async fn a_socket_that_is_always_ready_starves_nobody() -> Result<()> {
        let peers = Peers::new();
        let (mut stream, _) = peers.connection(Behaviour::Source(u32::MAX)).await?;
        settle().await;
        let (reads, longest_streak) = (Cell::new(0), Cell::new(0));
        let download = async {
            while stream.read(&mut [0; 64]).await.is_ok() {
                reads.set(reads.get() + 1);
            }
        };
        let mut download = pin!(download);
        let measured = poll_fn(|context| {
            reads.set(0);
            let outcome = download.as_mut().poll(context);
            longest_streak.set(longest_streak.get().max(reads.get()));
            outcome
        });
        assert!(timeout(millis(5), measured).await.is_err());
        assert_eq!(longest_streak.get(), 4);
        Ok(())
    }

    async fn every_socket_shares_one_thread_and_two_sessions() -> Result<()> {
        require_own_process()?;
        let used = || {
            [
                Resource::Threads,
                Resource::Semaphores,
                Resource::Events,
                Resource::Timers,
            ]
        };
        let used = || used().map(|resource| resource.usage().unwrap().used);
        let [threads, semaphores, events, timers] = used();
        let mut listeners = heapless::Vec::<_, 32>::new();
        while !listeners.is_full() {
            listeners.push(TcpSocket::new_v4()?.listen(1)?).unwrap();
        }
        assert_eq!(used(), [threads, semaphores, events, timers]);

        let accepts: [_; 32] = core::array::from_fn(|index| listeners[index].accept());
        stays_pending(pin!(join_array(accepts)), millis(20)).await;
        assert_eq!(used(), [threads + 1, semaphores, events, timers]);
        if_on_model(|model| assert_eq!(model.sessions(Service::Sockets), 2));
        Ok(())
    }
);
