//! What is chosen before a socket listens or connects: its backlog and its buffers.

use heapless::Vec;
use leveret::net::{Ipv4Addr, TcpListener, TcpSocket};
use leveret::test::{Behaviour, Model, PeerState};
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

fn listen(port: u16, backlog: u32) -> Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::UNSPECIFIED, port).into())?;
    socket.listen(backlog)
}

/// How many of 40 clients the listener on `port` lets in before it accepts any.
fn room_at(model: &Model, port: u16) -> usize {
    let clients = (0..40).map(|_| model.network().connect(port, Behaviour::Manual));
    (clients.filter(|client| client.status().state == PeerState::Open)).count()
}

leveret::tests!(
    async fn two_listeners_and_16_clients_fit() -> Result<()> {
        let peers = Peers::new();
        let listeners = [
            TcpListener::bind(PORT).await?,
            TcpListener::bind(PORT + 1).await?,
        ];
        let mut clients = Vec::<_, 16>::new();
        for port in [PORT, PORT + 1].into_iter().cycle().take(16) {
            clients.extend([peers.connect(port, Behaviour::Manual).await?]);
        }
        let mut streams = Vec::<_, 16>::new();
        for (client, listener) in clients.iter().zip(listeners.iter().cycle()) {
            let (stream, address) = listener.try_accept()?;
            assert_eq!(address, client.address());
            streams.push(stream).unwrap();
        }
        Ok(())
    }

    async fn a_backlog_is_as_chosen_or_as_much_smaller_as_the_system_needs() -> Result<()> {
        let model = Model::connect()?;
        let default = TcpListener::bind(1).await?;
        let _others = [listen(2, 2)?, listen(3, 1000)?, listen(4, 12)?];
        let rooms = [1, 2, 3, 4].map(|port| room_at(&model, port));
        assert_eq!(rooms, [8, 2, 15, 12]);

        let refused = TcpListener::bind(5).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::LimitReached);
        assert!(text(refused).starts_with("cannot listen on port 5"));
        drop(default);
        TcpListener::bind(5).await.map(drop)
    }

    async fn buffers_are_sized_before_listening_and_connecting() -> Result<()> {
        let sized = || {
            let socket = TcpSocket::new_v4()?;
            socket.set_recv_buffer_size(5000)?;
            socket.set_send_buffer_size(6000)?;
            // A host may round them.
            let sizes = (socket.recv_buffer_size()?, socket.send_buffer_size()?);
            if_on_model(|_| assert_eq!(sizes, (5000, 6000)));
            Result::<_>::Ok((socket, sizes))
        };
        let (server, sizes) = sized()?;
        let listener = server.listen(1)?;
        let address = (Ipv4Addr::LOCALHOST, listener.local_addr()?.port());
        let client = sized()?.0.connect(address.into()).await?;
        for stream in [client, listener.accept().await?.0] {
            assert_eq!(
                (stream.recv_buffer_size()?, stream.send_buffer_size()?),
                sizes
            );
        }
        Ok(())
    }
);
