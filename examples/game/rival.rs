//! Exchanging places with another game, by calls that never wait.

use leveret::net::{Ipv4Addr, SocketAddr, UdpSocket};
use leveret::{env, println};

use super::world::Place;

const PORT: u16 = 3028;
/// So that a flood of packets cannot cost a frame.
const MOST_PER_FRAME: usize = 4;

pub struct Rival {
    socket: Option<UdpSocket>,
    address: SocketAddr,
    pub place: Option<Place>,
    pub sent: u32,
    pub received: u32,
}

impl Rival {
    /// Without a network, the game goes on alone.
    pub async fn join() -> Self {
        let named = env::args().nth(1).and_then(|text| {
            let address = text.trim().parse();
            address
                .inspect_err(|_| println!("'{text}' is not an IPv4 address"))
                .ok()
        });
        let socket = UdpSocket::bind(PORT).await;
        Self {
            socket: socket
                .inspect_err(|error| println!("playing alone: {error}"))
                .ok(),
            address: (named.unwrap_or(Ipv4Addr::LOCALHOST), PORT).into(),
            place: None,
            sent: 0,
            received: 0,
        }
    }

    pub fn exchange(&mut self, hare: Place) {
        let Some(socket) = &self.socket else { return };
        for _ in 0..MOST_PER_FRAME {
            let mut packet = [0; 5];
            match socket.try_recv_from(&mut packet) {
                Ok((4, sender)) => {
                    let number = |at| u16::from_be_bytes([packet[at], packet[at + 1]]).into();
                    let (distance, height) = (number(0), number(2));
                    self.place = Some(Place { distance, height });
                    self.received += 1;
                    // Its own packets must not take a real rival's place.
                    if sender != SocketAddr::from((Ipv4Addr::LOCALHOST, PORT)) {
                        self.address = sender;
                    }
                }
                Ok(_) => {}
                Err(_) => break,
            }
        }
        let packet = [hare.distance, hare.height].map(|number| (number as u16).to_be_bytes());
        let sent = socket.try_send_to(packet.as_flattened(), self.address);
        self.sent += u32::from(sent.is_ok());
    }
}
