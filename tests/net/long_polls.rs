//! Polls last a second where a datagram can end them, and hold nothing up.

use core::pin::pin;

use leveret::future::join;
use leveret::net::{TcpListener, UdpSocket};
use leveret::test::{Action, Behaviour, Model, Network, Service, Switch, with_life_cycle};
use leveret::time::{Duration, Instant, sleep};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

/// A poll that is long has most of its time left after this.
const QUIET: Duration = millis(100);
const LONG_POLL: Duration = millis(1000);

/// Gives how long the poll thread takes to notice a new waiter, whose datagram comes at once.
async fn time_to_notice_a_newcomer(model: &Model) -> Result<Duration> {
    let peer = model.network().bind(SERVER, Behaviour::Manual);
    let start = Instant::now();
    let socket = UdpSocket::bind(PORT).await?;
    let mut readable = pin!(socket.readable());
    stays_pending(readable.as_mut(), Duration::ZERO).await;
    peer.send_to(b"x", (Network::CONSOLE, PORT))?;
    readable.await?;
    peer.close();
    Ok(start.elapsed())
}

leveret::tests!(
    async fn an_idle_listener_wakes_the_program_less_than_twice_a_second() -> Result<()> {
        let model = Model::connect()?;
        let listener = TcpListener::bind(PORT).await?;
        let mut accept = pin!(listener.accept());
        stays_pending(accept.as_mut(), millis(2500)).await;
        let before = model.wakes();
        stays_pending(accept.as_mut(), millis(40_000)).await;
        let wakes = model.wakes() - before;
        assert!(wakes < 80, "{wakes}");

        model.network().connect(PORT, Behaviour::Manual);
        within(SLACK, accept).await.map(drop)
    }

    async fn polls_become_long_even_if_the_first_was_too_slow_to_tell() -> Result<()> {
        let model = Model::connect()?;
        model.slow_requests(Service::Sockets, POLL, millis(3));
        let listener = TcpListener::bind(PORT).await?;
        let mut accept = pin!(listener.accept());
        stays_pending(accept.as_mut(), millis(2500)).await;
        let before = model.requests_of(Service::Sockets, POLL);
        stays_pending(accept, millis(5000)).await;
        let polls = model.requests_of(Service::Sockets, POLL) - before;
        assert!(polls <= 6, "{polls}");
        Ok(())
    }

    async fn a_quiet_time_delays_no_newcomer_no_close_and_no_shutdown() -> Result<()> {
        under_each_switch(async |model, _| {
            let listener = TcpListener::bind(PORT).await?;
            let mut accept = pin!(listener.accept());
            // Past the second chance that the loopback gets.
            stays_pending(accept.as_mut(), LONG_POLL + QUIET).await;
            assert!(time_to_notice_a_newcomer(model).await? <= INTERVAL + 2 * SLACK);

            let socket = UdpSocket::bind(PORT).await?;
            stays_pending(pin!(socket.readable()), QUIET).await;
            drop(socket);
            within(INTERVAL + SLACK, UdpSocket::bind(PORT)).await?;

            stays_pending(accept.as_mut(), QUIET).await;
            within(INTERVAL + SLACK, async { leveret::shutdown() }).await?;
            assert_eq!(kind(accept.await), ErrorKind::Closed);
            Ok(())
        })
        .await
    }

    async fn a_stream_that_is_dropped_during_a_long_poll_is_closed_in_time() -> Result<()> {
        let model = Model::connect()?;
        let (stream, peer) = connection(&model, Behaviour::Manual).await?;
        let listener = TcpListener::bind(PORT).await?;
        let mut accept = pin!(listener.accept());
        stays_pending(accept.as_mut(), QUIET).await;
        let sockets = model.network().status().sockets;

        drop(stream);
        sleep(millis(20)).await;
        assert_eq!(model.network().status().sockets, sockets);
        peer.shutdown();
        sleep(INTERVAL).await;
        assert_eq!(model.network().status().sockets, sockets - 1);
        Ok(())
    }

    async fn polls_become_short_again_once_a_datagram_has_not_ended_one() -> Result<()> {
        let model = Model::connect()?;
        for switch in [Switch::NoLoopback, Switch::PollWaitsOutItsTimeout] {
            let listener = TcpListener::bind(PORT).await?;
            let mut accept = pin!(listener.accept());
            stays_pending(accept.as_mut(), QUIET).await;
            model.set(switch, true);
            assert!(time_to_notice_a_newcomer(&model).await? <= LONG_POLL);

            stays_pending(accept.as_mut(), QUIET).await;
            assert!(time_to_notice_a_newcomer(&model).await? <= INTERVAL + 2 * SLACK);
            leveret::shutdown()?;
            model.set(switch, false);
        }
        Ok(())
    }

    async fn a_failure_that_no_poll_shows_is_found_by_trying_again() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::FailedSocketIsNeverReady, true);
        let (mut stream, peer) = connection(&model, Behaviour::Manual).await?;
        let listener = TcpListener::bind(PORT).await?;
        let (mut accept, mut byte) = (pin!(listener.accept()), [0]);
        let mut read = pin!(stream.read(&mut byte));
        stays_pending(pin!(join(accept.as_mut(), read.as_mut())), millis(5100)).await;
        peer.reset();
        let read = within(LONG_POLL + SLACK, read).await;
        assert_eq!(kind(read), ErrorKind::ConnectionReset);

        stays_pending(accept.as_mut(), QUIET).await;
        model.network().set_wifi(false);
        let accepted = within(4 * LONG_POLL + SLACK, accept).await;
        assert_eq!(kind(accepted), ErrorKind::NetworkDown);
        model.network().set_wifi(true);
        assert!(time_to_notice_a_newcomer(&model).await? <= INTERVAL + SLACK);
        Ok(())
    }

    async fn losing_wifi_delays_a_shutdown_only_if_no_poll_shows_it() -> Result<()> {
        under_each_switch(async |model, doubts| {
            let listener = TcpListener::bind(PORT).await?;
            let mut accept = pin!(listener.accept());
            stays_pending(accept.as_mut(), QUIET).await;
            model.network().set_wifi(false);
            let bound = match doubts.failure_is_silent {
                true => LONG_POLL,
                false => INTERVAL + SLACK,
            };
            within(bound, async { leveret::shutdown() }).await?;
            model.network().set_wifi(true);
            Ok(())
        })
        .await
    }

    fn the_lid_and_home_do_not_wait_for_a_long_poll() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::SocketsSurviveSleep, true);
        model.set(Switch::TickStopsInSleep, false);
        let start = Instant::now();
        let plan = [
            Action::ShutLid,
            Action::OpenLid,
            Action::Home,
            Action::Resume,
            Action::Close,
        ];
        for (step, action) in (1..).zip(plan) {
            model.act_after(QUIET * step, action);
        }
        with_life_cycle(async || -> Result<()> {
            let listener = TcpListener::bind(PORT).await?;
            listener.accept().await.map(drop)
        })?;
        assert_eq!(model.life().sleeps, 1);
        assert!(start.elapsed() < 8 * QUIET, "{:?}", start.elapsed());
        Ok(())
    }
);
