//! Runs omnivml on the modelled drivers, in simulated time.

use std::{
    cell::{Cell, RefCell, RefMut},
    io,
    panic::{self, AssertUnwindSafe},
    path::Path,
    rc::Rc,
    time::Duration,
};

use drivers::{Kernel, Machine, Model};
use omnivml::{
    Device, Result, Settings,
    simulation::{self, Session, World},
};
use tempfile::TempDir;

/// How often the library's sampler gets to run.
pub const TICK: Duration = Duration::from_millis(50);

struct Drivers {
    machine: RefCell<Machine>,
    has_opened_kfd: Cell<bool>,
    /// How many moments the process has left to live.
    kill: Cell<Option<u32>>,
}

/// What unwinds out of the library when its process is killed.
struct Killed;

impl Drivers {
    fn reach_moment(&self) {
        let due = self.kill.get();
        self.kill.set(due.and_then(|moments| moments.checked_sub(1)));
        if due == Some(0) {
            panic::resume_unwind(Box::new(Killed));
        }
    }
}

impl World for Drivers {
    fn now(&self) -> Duration {
        self.machine.borrow().now()
    }

    fn sleep(&self, duration: Duration) {
        self.machine.borrow_mut().advance(duration);
    }

    fn read(&self, path: &Path) -> Option<io::Result<Vec<u8>>> {
        if path.ends_with("dev/kfd") {
            self.has_opened_kfd.set(true);
        }
        self.machine.borrow_mut().read(path)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Option<io::Result<()>> {
        self.reach_moment();
        let result = self.machine.borrow_mut().write(path, bytes);
        self.reach_moment();
        result
    }
}

/// A machine, and one process on it that uses the library. A thread can have one at a time.
pub struct Simulation {
    pub settings: Settings,
    drivers: Rc<Drivers>,
    session: Session,
    /// The GPUs by slot, between an init and a shutdown.
    devices: Option<Vec<Option<Device>>>,
    _folder: TempDir,
}

impl Simulation {
    pub fn new(kernel: Kernel, models: &[Model]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let machine = Machine::new(folder.path(), kernel, models);
        let mut settings = Settings::default();
        settings.set("root", machine.root().to_str().unwrap()).unwrap();
        if !models.iter().all(|model| model.is_amdgpu()) {
            settings.set("devices", "all").unwrap();
        }
        let drivers = Rc::new(Drivers {
            machine: machine.into(),
            has_opened_kfd: false.into(),
            kill: None.into(),
        });
        simulation::install(drivers.clone());
        Self { settings, drivers, session: Session::default(), devices: None, _folder: folder }
    }

    /// The machine. Let go of it before calling the library.
    pub fn machine(&self) -> RefMut<'_, Machine> {
        self.drivers.machine.borrow_mut()
    }

    pub fn now(&self) -> Duration {
        self.drivers.now()
    }

    /// As `nvmlInit`. Gives the number of GPUs listed.
    pub fn init(&mut self) -> Result<usize> {
        self.shutdown();
        let listed = self.session.init(&self.settings)?.devices().to_vec();
        let find = |gpu: &drivers::Hardware| {
            // A Jetson's GPU is not on PCI, and is alone.
            let is_it = |device: &&Device| {
                gpu.board.model == Model::OrinNano
                    || device.pci().address.to_string().to_lowercase().ends_with(&gpu.address())
            };
            listed.iter().find(is_it).cloned()
        };
        let devices = self.machine().gpus.iter().map(find).collect();
        self.devices = Some(devices);
        Ok(listed.len())
    }

    pub fn shutdown(&mut self) {
        if self.devices.take().is_some() {
            self.session.shutdown();
        }
    }

    /// Ends the process, and starts another that has not yet called the library.
    pub fn restart(&mut self) {
        self.shutdown();
        self.session = Session::default();
    }

    /// Linux kills a process that has opened it when any AMD card is unbound (`kfd_process.c`).
    pub fn has_opened_kfd(&self) -> bool {
        self.drivers.has_opened_kfd.get()
    }

    /// Runs `call`, and kills the process at that moment, counting from 0: there is one before each
    /// write to the driver, and one after it. `None` if the call got that far.
    pub fn kill_at<T>(&mut self, moment: u32, call: impl FnOnce() -> T) -> Option<T> {
        self.drivers.kill.set(Some(moment));
        let outcome = panic::catch_unwind(AssertUnwindSafe(call));
        self.drivers.kill.set(None);
        match outcome {
            Ok(result) => Some(result),
            Err(cause) if cause.is::<Killed>() => {
                self.restart();
                None
            }
            Err(cause) => panic::resume_unwind(cause),
        }
    }

    /// The GPU in a slot, if the library is initialised and lists it.
    pub fn device(&self, slot: usize) -> Option<Device> {
        self.devices.as_ref()?[slot].clone()
    }

    /// Lets the sampler do what is due.
    pub fn sample(&self) {
        if let Some(system) = self.session.system() {
            simulation::sample(system);
        }
    }

    /// Lets time pass, with the sampler running.
    pub fn wait(&self, span: Duration) {
        let end = self.now() + span;
        while self.now() < end {
            let step = TICK.min(end - self.now());
            self.machine().advance(step);
            self.sample();
        }
    }
}
