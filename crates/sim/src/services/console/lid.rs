//! What the lid and sleep do to the processor, the screens and Wi-Fi.

use super::Action;
use crate::kernel::World;
use crate::machine::Machine;
use crate::services::System;
use crate::services::apt::Wakefulness;
use crate::services::ndm::LinkClaim;
use crate::stop::Stop;
use crate::switches::Switch;
use crate::time::Ticks;

const ENTERING_SLEEP: u32 = 0x104;
const AWAKE: u32 = 0x105;
const LID_OPENED: u32 = 0x213;
const LID_SHUT: u32 = 0x214;
const WIFI_GOING_OFF: u32 = 0x302;

const TIME_TO_RECONNECT: Ticks = Ticks::from_micros(2_000_000);

impl<M: Machine> System<M> {
    pub(super) fn shut_lid(&mut self) {
        if self.world.apt.sleep.is_lid_shut {
            return;
        }
        self.tell_apt_of_lid(true);
        self.publish_notification(LID_SHUT);
        self.world.agenda.cancel(&Action::RestoreWifi);
        if self.world.ndm != LinkClaim::Locked {
            self.take_wifi_down();
        }
    }

    pub(super) fn open_lid(&mut self) {
        if !self.world.apt.sleep.is_lid_shut {
            return;
        }
        self.publish_notification(LID_OPENED);
        if self.world.asleep_until().is_some() {
            // There were no vblanks and no samples to catch up on.
            self.world.gsp.beat.advance(self.now);
            self.world.hid.beat.advance(self.now);
            self.publish_notification(AWAKE);
        }
        self.tell_apt_of_lid(false);
        if self.world.lid_took_wifi {
            let moment = self.now + TIME_TO_RECONNECT;
            self.world.agenda.add(moment, Action::RestoreWifi);
        }
    }

    pub(super) fn fall_asleep_if_due(&mut self) -> Result<(), Stop> {
        let state = self.world.apt.sleep.state;
        if !matches!(state, Wakefulness::Dozing { until } if until <= self.now) {
            return Ok(());
        }
        let stops_tick = self.switches.is_on(Switch::TickStopsInSleep);
        self.sleep_live(stops_tick);
        let agenda = &mut self.world.agenda;
        let Some(mut until) = agenda.moment_of(&Action::OpenLid) else {
            return Err(self.stalemate("the console sleeps, and nothing is going to open its lid"));
        };
        if stops_tick {
            agenda.skip(until - self.now);
            self.world.clock.skip(until - self.now);
            until = self.now;
        }
        let sleep = &mut self.world.apt.sleep;
        sleep.state = Wakefulness::Asleep { until };
        sleep.sleeps += 1;
        self.publish_notification(ENTERING_SLEEP);
        self.force_screens_black();
        self.take_wifi_down();
        Ok(())
    }

    fn take_wifi_down(&mut self) {
        let network = &mut self.world.soc.network;
        if self.switches.is_on(Switch::WifiSurvivesSleep) || network.own_address().is_none() {
            return;
        }
        network.advance(self.now, self.switches);
        network.set_link(false);
        self.world.lid_took_wifi = true;
        self.publish_notification(WIFI_GOING_OFF);
    }

    pub(super) fn switch_wifi(&mut self, is_off: bool) {
        self.world.agenda.cancel(&Action::RestoreWifi);
        // In sleep it comes up only once the lid has been opened.
        self.world.lid_took_wifi = !is_off && self.world.asleep_until().is_some();
        let network = &mut self.world.soc.network;
        network.advance(self.now, self.switches);
        network.set_link(!is_off && !self.world.lid_took_wifi);
    }

    pub(super) fn restore_wifi(&mut self) {
        self.world.soc.network.set_link(true);
        self.world.lid_took_wifi = false;
    }
}
