//! Naming an address, and looking names up.

use core::net::{IpAddr, Ipv6Addr};

use leveret::future::{join, join3};
use leveret::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, ToSocketAddrs, lookup_host};
use leveret::test::{Behaviour, Model, Service};
use leveret::time::{Duration, sleep, timeout};
use leveret::worker::SERVICES;
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

async fn only(address: impl ToSocketAddrs) -> Result<SocketAddr> {
    let mut found = lookup_host(address).await?;
    assert_eq!(found.len(), 1);
    Ok(found.next().unwrap())
}

fn host(last: u8) -> Ipv4Addr {
    Ipv4Addr::new(192, 0, 2, last)
}

leveret::tests!(
    async fn numbers_need_no_service_in_any_form() -> Result<()> {
        let found = [
            only(SERVER).await?,
            only(&SocketAddr::V4(SERVER)).await?,
            only((host(1), 7)).await?,
            only((IpAddr::V4(host(1)), 7)).await?,
            only(([192, 0, 2, 1], 7)).await?,
            only("192.0.2.1:7").await?,
            only(" 192.0.2.1:7\r\n").await?,
            only(("192.0.2.1", 7)).await?,
            only("192.000.002.001:7").await?,
        ];
        assert_eq!(found, [SERVER.into(); 9]);
        assert_eq!(only("192.0.2.020:7").await?, (host(20), 7).into());
        assert_eq!(only(7).await?, (Ipv4Addr::UNSPECIFIED, 7).into());
        assert_eq!(only("LocalHost:7").await?, (Ipv4Addr::LOCALHOST, 7).into());
        if_on_model(|model| assert_eq!(model.requests(Service::Sockets), 0));
        Ok(())
    }

    async fn malformed_addresses_are_refused_before_any_call() -> Result<()> {
        for text in [
            "",
            "a.test",
            "a.test:",
            "a.test:65536",
            ":80",
            "192.0.2:1",
            "192.0.2.256:1",
            "192.0.2.1.1:1",
            "192..2.1:1",
            "a b:1",
            "a\0b:1",
            "é.test:1",
        ] {
            assert_eq!(kind(only(text).await), ErrorKind::InvalidInput, "{text:?}");
        }
        let too_long = core::str::from_utf8(&[b'a'; 256]).unwrap();
        assert_eq!(kind(only((too_long, 1)).await), ErrorKind::InvalidInput);
        for ipv6 in [
            only("[::1]:80").await,
            only(("::1", 80)).await,
            only((IpAddr::V6(Ipv6Addr::LOCALHOST), 80)).await,
        ] {
            assert_eq!(kind(ipv6), ErrorKind::Unsupported);
        }
        assert_eq!(kind(TcpStream::connect(80).await), ErrorKind::InvalidInput);
        assert_eq!(
            kind(TcpStream::connect((host(1), 0)).await),
            ErrorKind::InvalidInput
        );
        if_on_model(|model| assert_eq!(model.requests(Service::Sockets), 0));
        Ok(())
    }

    async fn a_name_gives_its_first_four_addresses_in_order() -> Result<()> {
        let model = Model::connect()?;
        let longest = core::str::from_utf8(&[b'a'; 255]).unwrap();
        (model.network()).add_name(longest, &[1, 2, 3, 4, 5].map(host), Duration::ZERO);
        let found = lookup_host((longest, 80)).await?;
        assert!(found.eq([1, 2, 3, 4].map(|last| (host(last), 80).into())));
        assert_eq!(kind(only("nobody.test:80").await), ErrorKind::NotFound);
        assert_eq!(model.sessions(Service::Sockets), 1);
        Ok(())
    }

    async fn connecting_tries_each_address_of_a_name() -> Result<()> {
        let model = Model::connect()?;
        (model.network()).add_name("two.test", &[host(9), host(1)], Duration::ZERO);
        let refused = TcpStream::connect("two.test:7").await;
        assert_eq!(kind(refused), ErrorKind::ConnectionRefused);
        model.network().listen(SERVER, Behaviour::Manual);
        assert_eq!(
            TcpStream::connect("two.test:7").await?.peer_addr()?,
            SERVER.into()
        );
        Ok(())
    }

    async fn a_dropped_look_up_gives_its_answer_to_nobody_else() -> Result<()> {
        let model = Model::connect()?;
        model
            .network()
            .add_name("slow.test", &[host(1)], millis(500));
        model.network().add_name("fast.test", &[host(2)], millis(1));
        let dropped = within(millis(10) + SLACK, timeout(millis(10), only("slow.test:1"))).await;
        assert!(dropped.is_err());
        assert_eq!(only("fast.test:1").await?, (host(2), 1).into());
        Ok(())
    }

    async fn slow_look_ups_leave_a_service_worker_free() -> Result<()> {
        let model = Model::connect()?;
        model
            .network()
            .add_name("slow.test", &[host(1)], millis(500));
        let look_ups = join3(
            only("slow.test:7"),
            only("slow.test:7"),
            only("slow.test:7"),
        );
        let other_work = async {
            sleep(millis(10)).await;
            assert_eq!(model.sessions(Service::Sockets), 2);
            within(SLACK, SERVICES.run(|| ())).await.unwrap();
        };
        let (found, ()) = join(look_ups, other_work).await;
        assert_eq!(<[_; 3]>::from(found), [Ok(SERVER.into()); 3]);
        Ok(())
    }

    async fn a_port_in_use_and_a_foreign_address_cannot_be_bound() -> Result<()> {
        let _first = TcpListener::bind(PORT).await?;
        assert_eq!(kind(TcpListener::bind(PORT).await), ErrorKind::AddrInUse);
        assert_eq!(
            kind(TcpListener::bind(SERVER).await),
            ErrorKind::AddrNotAvailable
        );
        if_on_model(|model| assert_eq!(model.network().status().sockets, 1));
        Ok(())
    }
);
