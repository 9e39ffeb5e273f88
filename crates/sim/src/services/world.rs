//! What the kernel's questions and events mean to each service.

use super::apt::Wakefulness;
use super::{Service, Services, System};
use crate::kernel::calls::CallResult;
use crate::kernel::ipc::SessionId;
use crate::kernel::objects::ObjectId;
use crate::kernel::{SystemServer, World};
use crate::machine::{Machine, ThreadId};
use crate::stop::Stop;
use crate::time::Ticks;

impl World for Services {
    fn server_at_port(name: &[u8]) -> Option<SystemServer> {
        (name == b"srv:").then(|| Service::Manager.server())
    }

    fn serve_control<M: Machine>(system: &mut System<M>, caller: ThreadId) -> CallResult {
        system.serve_control(caller)
    }

    fn react<M: Machine>(system: &mut System<M>) -> Result<(), Stop> {
        system.hear_dsp_semaphore();
        system.run_services()?;
        system.run_applet_manager();
        system.update_shared_page();
        system.admit_audience()
    }

    fn session_closed<M: Machine>(
        system: &mut System<M>,
        server: SystemServer,
        session: SessionId,
    ) {
        if server == Service::Gsp.server() {
            system.close_gsp_session(session);
        }
    }

    fn mutex_freed<M: Machine>(system: &mut System<M>, mutex: ObjectId) -> Result<(), String> {
        system.check_apt_unlock(mutex)
    }

    fn next_deadline(&self) -> Option<Ticks> {
        let sleep = match self.apt.sleep.state {
            Wakefulness::Dozing { until } => Some(until),
            _ => None,
        };
        let deadlines = [sleep, self.agenda.next_moment(), self.apt.end_of_patience()];
        deadlines.into_iter().flatten().min()
    }

    fn next_recurrence<M: Machine>(system: &System<M>, is_busy: bool) -> Option<Ticks> {
        let look_at_host = system.world.soc.network.next_look_at_host();
        let moments = [
            look_at_host.filter(|_| is_busy),
            system.next_noticed_beat(is_busy),
        ];
        let look_at_player = || system.next_look_at_player().filter(|_| is_busy);
        moments.into_iter().flatten().min().or_else(look_at_player)
    }

    fn awaits_host<M: Machine>(system: &System<M>) -> bool {
        system.world.audience.is_present()
            || system.world.soc.network.bridge.has_sockets()
                && system.is_waiting_in(Service::Sockets)
    }

    fn wait_for_host<M: Machine>(system: &mut System<M>, alarm: Ticks) -> Ticks {
        system.keep_pace(alarm)
    }

    fn advance<M: Machine>(system: &mut System<M>) -> Result<(), Stop> {
        system.advance_console()
    }

    fn asleep_until(&self) -> Option<Ticks> {
        match self.apt.sleep.state {
            Wakefulness::Asleep { until } => Some(until),
            _ => None,
        }
    }
}
