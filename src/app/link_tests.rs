//! What the computer receives.

extern crate std;

use core::net::Ipv4Addr;
use std::vec::Vec;
use std::{format, iter};

use crate::test::{self, Behaviour, Model, Peer, PeerState, Switch, with_life_cycle};
use crate::thread::{self, Builder, Core, Priority, Stack};
use crate::time::{Duration, Instant};
use crate::{Result, env, println};

/// Runs `program` as one that a computer has sent, and gives it that computer's end of the link.
fn with_link(program: fn(&Model, Peer<'_>)) -> Result<()> {
    let model = Model::connect()?;
    let listener = start_computer(&model, Behaviour::Manual);
    with_life_cycle(|| listener.try_accept().map(|peer| program(&model, peer)))
}

/// Makes the program one that this computer has sent.
fn start_computer(model: &Model, behaviour: Behaviour) -> Peer<'_> {
    static ARGUMENTS: Arguments = Arguments(1, *b"140200C0_3DSLINK_\0");
    #[repr(C)]
    struct Arguments(u32, [u8; 18]);
    // SAFETY: the block is static, and holds a count and that many strings.
    unsafe { env::set_arguments((&raw const ARGUMENTS).cast()) };

    let address = (Ipv4Addr::new(192, 0, 2, 20), super::PORT);
    model.network().listen(address, behaviour)
}

#[test]
fn the_last_lines_and_the_status_arrive_though_closing_discards_what_is_unsent() {
    test::run(|| -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::ClosingDiscardsUnsent, true);
        let listener = start_computer(&model, Behaviour::Manual);
        assert!(with_life_cycle(|| Err::<(), _>("the verdict")).is_err());

        let (computer, mut received) = (listener.try_accept()?, [0; 200]);
        let (length, _) = computer.try_recv_from(&mut received)?;
        assert!(received[..length].ends_with(b"the verdict\n\x04exit status 1\n"));
        assert_eq!(computer.status().state, PeerState::Ended);
        Ok(())
    });
}

#[test]
fn a_slow_computer_gets_a_low_threads_line_beside_a_flood_and_then_the_status() {
    static STACKS: [Stack<16384>; 2] = [Stack::new(), Stack::new()];
    static TEXT: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());
    test::run(|| -> Result<()> {
        let read_slowly = || {
            let model = Model::connect().unwrap();
            let listener = start_computer(&model, Behaviour::Manual);
            thread::sleep(Duration::from_millis(500));
            let (computer, mut bytes) = (listener.try_accept().unwrap(), [0; 4000]);
            while let Ok((count @ 1.., _)) = computer.try_recv_from(&mut bytes) {
                TEXT.lock().unwrap().extend(&bytes[..count]);
                thread::sleep(Duration::from_millis(50));
            }
        };
        let reader = Builder::new().priority(Priority::HIGHEST);
        let reader = reader.spawn(&STACKS[0], read_slowly)?;
        thread::sleep(Duration::from_millis(1));
        with_life_cycle(|| {
            let flood = || (0..2000).for_each(|_| println!("{:\r<200}", ""));
            let high = Builder::new().priority(Priority::HIGH);
            let flood = high.spawn(&STACKS[1], flood).unwrap();
            thread::sleep(Duration::from_secs(2));
            println!("carrot");
            assert!(!flood.is_finished(), "the line waited for the whole flood");
        })?;
        reader.join();
        let text = TEXT.lock().unwrap();
        assert!(str::from_utf8(&text).unwrap().contains("\ncarrot\n"));
        assert!(text.ends_with(b"\n\x04exit status 0\n"));
        Ok(())
    });
}

#[test]
fn a_firewall_costs_about_a_second() {
    test::run(|| -> Result<()> {
        let model = Model::connect()?;
        start_computer(&model, Behaviour::Silent);
        let start = Instant::now();
        with_life_cycle(|| assert!((1000..1400).contains(&start.elapsed().as_millis())))?;
        assert_eq!(model.times_printed("cannot print to 192.0.2.20:17491"), 1);
        Ok(())
    });
}

#[test]
fn long_lines_of_two_threads_arrive_whole() {
    static STACK: Stack<16384> = Stack::new();
    test::run(|| {
        with_link(|_, computer| {
            let settings = Builder::new().core(Core::System);
            thread::set_system_core_share(80).unwrap();
            let other = settings.spawn(&STACK, || (0..3).for_each(|_| println!("{:a<900}", "")));
            (0..3).for_each(|_| println!("{:b<900}", ""));
            other.unwrap().join();
            thread::sleep(Duration::from_millis(100));

            let mut received = [0; 6 * 901];
            let mut count = 0;
            while count < received.len() {
                count += computer.try_recv_from(&mut received[count..]).unwrap().0;
            }
            let mut lines: Vec<_> = str::from_utf8(&received).unwrap().lines().collect();
            lines.sort();
            let expected = [format!("{:a<900}", ""), format!("{:b<900}", "")];
            assert!(
                lines
                    .iter()
                    .eq(expected.iter().flat_map(|line| iter::repeat_n(line, 3)))
            );
        })
    });
}

#[test]
fn a_computer_that_goes_away_is_reported_once() {
    test::run(|| {
        with_link(|model, computer| {
            computer.reset();
            thread::sleep(Duration::from_millis(100));
            (0..3).for_each(|_| println!("anybody?"));
            assert_eq!(model.times_printed("cannot print to the computer"), 1);
        })
    });
}
