//! Running out of sockets, and freeing them.

use core::pin::pin;

use leveret::future::{join, select_slice};
use leveret::net::{self, TcpListener, TcpSocket, TcpStream, UdpSocket};
use leveret::test::{Behaviour, Model, Network, PeerState, Switch};
use leveret::time::{sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

/// Has a waiter come during a poll, for which the poll thread uses its own socket if it can.
async fn keep_the_poll_thread_waiting(listener: &TcpListener) -> Result<()> {
    let socket = UdpSocket::bind(0).await?;
    let late = async {
        sleep(millis(5)).await;
        socket.readable().await
    };
    stays_pending(pin!(join(listener.accept(), late)), millis(30)).await;
    Ok(())
}

leveret::tests!(
    async fn all_64_sockets_are_served_and_the_65th_is_an_error() -> Result<()> {
        let model = Model::connect()?;
        let peer = model.network().bind(SERVER, Behaviour::Manual);
        let listener = TcpListener::bind(PORT).await?;
        keep_the_poll_thread_waiting(&listener).await?;
        sleep(SLACK).await;
        assert_eq!(model.network().status().sockets, 2);

        let mut sockets = heapless::Vec::<_, 63>::new();
        for port in 1..=63 {
            sockets.push(UdpSocket::bind(port).await?).unwrap();
        }
        assert_eq!(kind(UdpSocket::bind(0).await), ErrorKind::LimitReached);
        assert_eq!(
            kind(TcpStream::connect(SERVER).await),
            ErrorKind::LimitReached
        );
        {
            let waits: [_; 63] = core::array::from_fn(|index| sockets[index].readable());
            let (mut waits, mut accept) = (pin!(waits), pin!(listener.accept()));
            stays_pending(accept.as_mut(), millis(5)).await;
            stays_pending(pin!(select_slice(waits.as_mut())), millis(30)).await;
            peer.send_to(b"x", (Network::CONSOLE, 63))?;
            assert_eq!(within(SLACK, select_slice(waits)).await, (Ok(()), 62));

            model.network().connect(PORT, Behaviour::Manual);
            assert_eq!(kind(accept.await), ErrorKind::LimitReached);
        }
        sockets.pop();
        within(INTERVAL + SLACK, listener.accept()).await.map(drop)
    }

    async fn a_client_waits_in_the_backlog_while_the_system_has_no_socket() -> Result<()> {
        under_each_switch(async |model, _| {
            let network = model.network();
            network.set_socket_limit(3);
            let listener = TcpListener::bind(PORT).await?;
            keep_the_poll_thread_waiting(&listener).await?;
            let clients = [(); 3].map(|()| network.connect(PORT, Behaviour::Manual));
            let (first, _) = listener.accept().await?;
            let _second = listener.accept().await?;
            assert_eq!(kind(listener.accept().await), ErrorKind::LimitReached);
            assert_eq!(kind(UdpSocket::bind(0).await), ErrorKind::LimitReached);
            assert_eq!(clients[2].status().state, PeerState::Open);

            drop(first);
            assert_eq!(listener.accept().await?.1, clients[2].status().address);
            Ok(())
        })
        .await
    }

    async fn a_call_that_cannot_wait_gets_the_poll_thread_s_place_too() -> Result<()> {
        under_each_switch(async |model, _| {
            model.network().set_socket_limit(2);
            let listener = TcpListener::bind(PORT).await?;
            let mut accept = pin!(listener.accept());
            stays_pending(accept.as_mut(), millis(30)).await;
            let _second = within(INTERVAL + SLACK, async { TcpSocket::new_v4() }).await?;
            assert_eq!(kind(TcpSocket::new_v4()), ErrorKind::LimitReached);
            Ok(())
        })
        .await
    }

    async fn a_socket_is_not_closed_under_a_poll() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::NoLoopback, true);
        net::set_poll_interval(millis(100))?;
        let socket = UdpSocket::bind(PORT).await?;
        assert!(timeout(millis(150), socket.readable()).await.is_err());
        drop(socket);
        assert_eq!(model.network().status().sockets, 1);
        sleep(millis(100)).await;
        assert_eq!(model.network().status().sockets, 0);
        Ok(())
    }

    async fn a_port_can_be_bound_again_as_soon_as_its_listener_is_dropped() -> Result<()> {
        with_any_peers(async |peers, _| {
            let mut connections = heapless::Vec::<_, 3>::new();
            while !connections.is_full() {
                let listener = within(INTERVAL + SLACK, TcpListener::bind(PORT)).await?;
                peers.connect(PORT, Behaviour::Manual).await?;
                connections.push(listener.accept().await?).unwrap();
                assert!(timeout(millis(20), listener.accept()).await.is_err());
            }
            Ok(())
        })
        .await
    }

    async fn the_poll_thread_gives_its_socket_back_after_the_last_of_ours() -> Result<()> {
        under_each_switch(async |model, doubts| {
            let listener = TcpListener::bind(PORT).await?;
            keep_the_poll_thread_waiting(&listener).await?;
            sleep(INTERVAL + SLACK).await;
            let its_own = u32::from(doubts.has_loopback);
            assert_eq!(model.network().status().sockets, 1 + its_own);
            drop(listener);
            sleep(SLACK).await;
            assert_eq!(model.network().status().sockets, 0);
            Ok(())
        })
        .await
    }
);
