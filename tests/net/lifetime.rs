//! Starting and stopping the service, and keeping Wi-Fi up.

use core::mem;
use core::pin::pin;

use leveret::future::join;
use leveret::horizon::Resource;
use leveret::net::{self, TcpListener, UdpSocket};
use leveret::test::{Behaviour, Model, PeerState, Service};
use leveret::time::{sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;
use crate::raw_memory::first_free_heap_address;

leveret::tests!(
    async fn shutdown_returns_everything_and_the_network_starts_again() -> Result<()> {
        leveret::test::require_own_process()?;
        let held = || {
            let threads = Resource::Threads.usage().unwrap().used;
            let counts = if_on_model(|model| {
                (
                    model.open_handles(),
                    model.sessions(Service::Sockets),
                    model.network().status(),
                )
            });
            (threads, counts)
        };
        let (before, heap) = (held(), first_free_heap_address());
        for _ in 0..3 {
            let listener = TcpListener::bind(PORT).await?;
            assert!(timeout(millis(5), listener.accept()).await.is_err());
            if is_on_model() {
                assert_eq!(
                    kind(net::lookup_host("nobody.test:1").await),
                    ErrorKind::NotFound
                );
            }
            if_on_model(|model| assert!(model.network().status().is_started));
            assert_eq!(first_free_heap_address(), heap + 0x10_0000);
            mem::forget(listener);

            leveret::shutdown()?;
            assert_eq!(held(), before);
            assert_eq!(first_free_heap_address(), heap);
        }
        Ok(())
    }

    async fn shutdown_wakes_waiters_and_old_sockets_never_reach_new_ones() -> Result<()> {
        let peers = Peers::new();
        let listener = TcpListener::bind(PORT).await?;
        let (mut stream, peer) = peers.connection(Behaviour::Manual).await?;
        {
            let mut byte = [0];
            let mut both = pin!(join(listener.accept(), stream.read(&mut byte)));
            stays_pending(both.as_mut(), millis(20)).await;
            leveret::shutdown()?;
            let (accepted, read) = within(SLACK, both).await;
            assert_eq!([kind(accepted), kind(read)], [ErrorKind::Closed; 2]);
            // A peer on loopback was closed too.
            if_on_model(|_| assert_eq!(peer.status().state, PeerState::Ended));
        }
        let new = UdpSocket::bind(PORT).await?;
        assert_eq!(kind(stream.write(b"x").await), ErrorKind::Closed);
        drop((listener, stream));
        assert_eq!(new.local_addr()?.port(), PORT);
        if_on_model(|model| assert_eq!(model.network().status().sockets, 1));
        Ok(())
    }

    async fn shutdown_waits_for_a_look_up_and_names_a_worker_that_is_stuck() -> Result<()> {
        let model = Model::connect()?;
        let network = model.network();
        network.add_name("slow.test", &[], millis(1000));
        network.add_name("stuck.test", &[], millis(10_000));
        assert!(
            timeout(millis(1), net::lookup_host("slow.test:1"))
                .await
                .is_err()
        );
        leveret::shutdown()?;
        assert!(!network.status().is_started);

        let _listener = TcpListener::bind(PORT).await?;
        assert!(
            timeout(millis(1), net::lookup_host("stuck.test:1"))
                .await
                .is_err()
        );
        let stuck = leveret::shutdown().unwrap_err();
        assert!(stuck.name.starts_with("leveret services"));
        assert!(network.status().is_started && network.status().sockets == 0);

        sleep(millis(10_000)).await;
        leveret::shutdown()?;
        assert!(!network.status().is_started);
        Ok(())
    }

    fn wifi_is_kept_up_until_the_last_guard_or_shutdown() -> Result<()> {
        let model = Model::connect()?;
        let is_held = || model.network().status().holds_wifi;
        let (first, second) = (net::keep_wifi_up()?, net::keep_wifi_up()?);
        drop(first);
        assert!(is_held());
        drop(second);
        assert!(!is_held());

        let _outlives_shutdown = net::keep_wifi_up()?;
        assert!(is_held());
        leveret::shutdown()?;
        assert!(!is_held());
        assert_eq!(model.sessions(Service::NetworkDaemons), 0);
        Ok(())
    }
);
