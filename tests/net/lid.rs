//! Shutting the lid in the middle of a transfer.

use leveret::app::LifeCycle;
use leveret::future::join;
use leveret::net::{self, TcpListener};
use leveret::test::{Action, Behaviour, Model, Switch, with_life_cycle};
use leveret::time::sleep;
use leveret::{ErrorKind, Result};

use crate::fixtures::*;

/// Gives how the transfer ended. Afterwards a new listener must work.
async fn transfer_across_the_lid(model: &Model) -> Result<Result<()>> {
    let (mut stream, peer) = connection(model, Behaviour::Manual).await?;
    peer.try_write(b"some")?;
    model.act_after(millis(20), Action::ShutLid);
    model.act_after(millis(300), Action::OpenLid);
    let the_rest = async {
        sleep(millis(500)).await;
        peer.try_write(b"more")
    };
    let mut received = [0; 8];
    let (read, sent) = join(stream.read_exact(&mut received), the_rest).await;
    assert_eq!(sent.is_ok(), &received == b"somemore");

    net::wait_for_wifi().await?;
    let listener = TcpListener::bind(PORT).await?;
    model.network().connect(PORT, Behaviour::Manual);
    listener.accept().await?;
    Ok(read)
}

leveret::tests!(
    fn a_transfer_fails_or_finishes_and_a_new_listener_works() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let model = Model::connect()?;
            model.set(Switch::SocketsSurviveSleep, false);
            assert_eq!(
                kind(transfer_across_the_lid(&model).await?),
                ErrorKind::NetworkDown
            );
            model.set(Switch::SocketsSurviveSleep, true);
            transfer_across_the_lid(&model).await??;
            assert_eq!(model.life().sleeps, 2);
            Ok(())
        })
    }

    fn a_server_that_keeps_wifi_up_and_forbids_sleep_carries_on() -> Result<()> {
        Model::connect()?;
        with_life_cycle(async || -> Result<()> {
            let model = Model::connect()?;
            let _wifi = net::keep_wifi_up()?;
            let _awake = LifeCycle::get()?.forbid_sleep();
            transfer_across_the_lid(&model).await?
        })
    }
);
