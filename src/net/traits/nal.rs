//! `embedded-nal-async`.

use core::net::{IpAddr, SocketAddr};

use embedded_nal_async::{AddrType, ConnectedUdp, Dns, TcpConnect, UdpStack, UnconnectedUdp};

use super::stack::{NO_REVERSE_LOOK_UP, Stack, first_address};
use crate::net::{TcpStream, UdpSocket, local_ip};
use crate::{Error, Result};

impl TcpConnect for Stack {
    type Error = Error;
    type Connection<'a> = TcpStream;

    async fn connect(&self, remote: SocketAddr) -> Result<TcpStream> {
        TcpStream::connect(remote).await
    }
}

impl Dns for Stack {
    type Error = Error;

    async fn get_host_by_name(&self, host: &str, kind: AddrType) -> Result<IpAddr> {
        first_address(host, kind == AddrType::IPv6).await
    }

    async fn get_host_by_address(&self, _: IpAddr, _: &mut [u8]) -> Result<usize> {
        Err(NO_REVERSE_LOOK_UP)
    }
}

/// The trait wants an address that a peer could use, and the console has only one.
fn reachable_address(socket: &UdpSocket) -> Result<SocketAddr> {
    let mut address = socket.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(local_ip()?.into());
    }
    Ok(address)
}

impl UdpStack for Stack {
    type Error = Error;
    type Connected = UdpSocket;
    type UniquelyBound = UdpSocket;
    type MultiplyBound = UdpSocket;

    async fn connect_from(
        &self,
        local: SocketAddr,
        remote: SocketAddr,
    ) -> Result<(SocketAddr, UdpSocket)> {
        let socket = UdpSocket::bind(local).await?;
        socket.connect(remote).await?;
        Ok((reachable_address(&socket)?, socket))
    }

    async fn bind_single(&self, local: SocketAddr) -> Result<(SocketAddr, UdpSocket)> {
        let socket = UdpSocket::bind(local).await?;
        Ok((reachable_address(&socket)?, socket))
    }

    async fn bind_multiple(&self, local: SocketAddr) -> Result<UdpSocket> {
        UdpSocket::bind(local).await
    }
}

impl ConnectedUdp for UdpSocket {
    type Error = Error;

    async fn send(&mut self, data: &[u8]) -> Result<()> {
        UdpSocket::send(self, data).await.map(drop)
    }

    async fn receive_into(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.recv(buffer).await
    }
}

impl UnconnectedUdp for UdpSocket {
    type Error = Error;

    async fn send(&mut self, _local: SocketAddr, remote: SocketAddr, data: &[u8]) -> Result<()> {
        self.send_to(data, remote).await.map(drop)
    }

    async fn receive_into(&mut self, buffer: &mut [u8]) -> Result<(usize, SocketAddr, SocketAddr)> {
        // First, so that its failure loses no datagram.
        let local = reachable_address(self)?;
        let (count, remote) = self.recv_from(buffer).await?;
        Ok((count, local, remote))
    }
}
