//! What goes wrong around the program, and which errors that excuses.

use leveret::ErrorKind::{self, *};
use leveret::app::LifeCycle;
use leveret::future::join3;
use leveret::test::{Action, CardDelays, Model, Switch};
use leveret::thread::Core;
use leveret::time::{Duration, sleep};

use crate::chance::Chance;
use crate::stage::Stage;
use crate::support::{Counter, micros, millis};

pub static CARD: Trouble = Trouble::new(&[NoCard, StorageFull]);
pub static NETWORK: Trouble = Trouble::new(&[NetworkDown, LimitReached]);
/// The menu or sleep.
pub static ABSENCE: Trouble = Trouble::new(&[]);

/// Something that is out of order now and then.
pub struct Trouble {
    begun: Counter,
    ended: Counter,
    causes: &'static [ErrorKind],
}

impl Trouble {
    const fn new(causes: &'static [ErrorKind]) -> Self {
        let (begun, ended) = (Counter::new(), Counter::new());
        Self {
            begun,
            ended,
            causes,
        }
    }

    async fn during(&self, spell: impl Future<Output = ()>) {
        self.begun.add();
        spell.await;
        self.ended.add();
    }

    pub fn watch(&'static self) -> Lookout {
        Lookout(self, self.ended.get())
    }

    pub fn has_ever_struck(&self) -> bool {
        self.begun.get() > 0
    }
}

/// Knows whether there has been trouble since it was made.
pub struct Lookout(&'static Trouble, u32);

impl Lookout {
    pub fn saw_trouble(&self) -> bool {
        self.0.begun.get() > self.1
    }

    pub fn excuses(&self, kind: ErrorKind) -> bool {
        self.saw_trouble() && self.0.causes.contains(&kind)
    }
}

/// Sets the switches that the model's own use of the seed leaves alone. Gives the second core.
pub fn choose_console(model: &Model, chance: &Chance) -> Core {
    for switch in [
        Switch::WokenThreadGoesFirst,
        Switch::ScreensAreCold,
        Switch::CardServesOneRequest,
        Switch::NoLoopback,
        Switch::PollWaitsOutItsTimeout,
        Switch::FailedSocketIsNeverReady,
    ] {
        model.set(switch, chance.one_in(4));
    }
    let delays = [CardDelays::None, CardDelays::Measured, CardDelays::Random];
    model.set_card_delays(chance.pick(&delays));
    let is_old = chance.one_in(5);
    model.set(Switch::Old3ds, is_old);
    if is_old { Core::System } else { Core::Extra }
}

/// Leaves everything in order when it ends.
pub async fn interfere(Stage { model, .. }: Stage, chance: Chance) {
    let chance = &chance;
    join3(
        now_and_then(chance, async || {
            CARD.during(spoil_card(model, chance)).await
        }),
        now_and_then(chance, async || {
            NETWORK.during(spoil_network(model, chance)).await;
        }),
        now_and_then(chance, async || {
            ABSENCE.during(go_away(model, chance)).await
        }),
    )
    .await;
}

async fn now_and_then(chance: &Chance, fault: impl AsyncFn()) {
    for _ in 0..chance.below(3) {
        sleep(up_to(30, chance)).await;
        fault().await;
    }
}

fn up_to(milliseconds: usize, chance: &Chance) -> Duration {
    micros(chance.below(1000 * milliseconds) as u64)
}

async fn spoil_card(model: &Model, chance: &Chance) {
    let bytes = chance.below(300) as u64;
    match chance.below(5) {
        0 => model.pull_card(),
        1 => model.pull_card_after(bytes),
        2 => model.cut_power(),
        3 => model.cut_power_after(chance.below(20) as u32),
        _ => model.set_card_space(bytes),
    }
    sleep(up_to(8, chance)).await;
    model.restore_power();
    model.insert_card();
    model.set_card_space(1 << 30);
}

async fn spoil_network(model: &Model, chance: &Chance) {
    let network = model.network();
    match chance.below(2) {
        0 => network.set_wifi(false),
        _ => network.set_socket_limit(chance.below(4) as u32),
    }
    sleep(up_to(8, chance)).await;
    network.set_wifi(true);
    network.set_socket_limit(64);
}

/// HOME, the lid, or one on top of the other.
async fn go_away(model: &Model, chance: &Chance) {
    let (home, lid) = chance.pick(&[(true, false), (false, true), (true, true)]);
    if home {
        model.act(Action::Home);
        model.act_after(up_to(20, chance), Action::Resume);
    }
    let shut_lid = async {
        let shut = up_to(10, chance);
        let open = shut + up_to(20, chance) + micros(1);
        model.act_after(shut, Action::ShutLid);
        model.act_after(open, Action::OpenLid);
        sleep(open + millis(1)).await;
        // Sooner than it would return by itself.
        model.network().set_wifi(true);
    };
    if lid {
        NETWORK.during(shut_lid).await;
    }
    // Long enough for the program to have heard of it, and for the person to have come back.
    sleep(millis(25)).await;
    LifeCycle::get().unwrap().resumed().await;
}
