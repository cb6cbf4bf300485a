//! Runs a machine in real time: `serve ROOT SOCKET 6.12|7.2 MODEL...`, until its input closes.
//!
//! A client connects to the socket, sends one request and shuts its side. The answer is a line with
//! an errno, or 0, or -1 for a file that is not live; then any content. Requests are `read PATH`,
//! `write PATH` with the text on the next line, `start SLOT LOAD`, `end SLOT`, and `truth SLOT`,
//! which gives JSON. A real process says `use SLOT PID BYTES LOAD`. It also sends `exit PID` and
//! leaves that connection open, so that the request arrives when the process ends in any way.
#![allow(clippy::disallowed_types, reason = "nothing here forks")]

use std::{
    env,
    io::{self, Read, Write},
    os::unix::net::{UnixListener, UnixStream},
    path::Path,
    process,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use drivers::{Api, Hardware, Kernel, Machine, Model};

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [root, socket, kernel, models @ ..] = &arguments[..] else {
        panic!("usage: serve ROOT SOCKET 6.12|7.2 MODEL...");
    };
    let kernel = match kernel.as_str() {
        "6.12" => Kernel::V6_12,
        "7.2" => Kernel::V7_2,
        _ => panic!("no model of Linux {kernel}"),
    };
    let by_name = |name: &String| {
        let model = Model::ALL.into_iter().find(|model| format!("{model:?}") == *name);
        model.unwrap_or_else(|| panic!("{name} is none of {:?}", Model::ALL))
    };
    let models: Vec<Model> = models.iter().map(by_name).collect();
    let machine = Machine::new(Path::new(root), kernel, &models);
    let (start, uptime) = (Instant::now(), machine.now());
    let clock = || uptime + start.elapsed();
    let machine = Mutex::new(machine);
    let listener = UnixListener::bind(socket)?;
    println!("ready");
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            process::exit(0);
        });
        loop {
            let (stream, _) = listener.accept()?;
            // A client may end at any moment, and that is no failure of the machine.
            scope.spawn(|| drop(serve(stream, &machine, clock)));
        }
    })
}

fn serve(
    mut stream: UnixStream,
    machine: &Mutex<Machine>,
    clock: impl Fn() -> Duration,
) -> io::Result<()> {
    let mut request = String::new();
    stream.read_to_string(&mut request)?;
    let (answer, delay) = {
        let mut machine = machine.lock().unwrap();
        let lag = clock().saturating_sub(machine.now());
        machine.advance(lag);
        (carry_out(&mut machine, &request), machine.now().saturating_sub(clock()))
    };
    // A read that wakes the GPU has put the machine ahead of the clock.
    thread::sleep(delay);
    let (status, content) = match answer {
        Some(Ok(content)) => (0, content),
        Some(Err(error)) => (error.raw_os_error().unwrap_or(libc::EIO), Vec::new()),
        None => (-1, Vec::new()),
    };
    stream.write_all(&[format!("{status}\n").as_bytes(), &content].concat())
}

fn carry_out(machine: &mut Machine, request: &str) -> Option<io::Result<Vec<u8>>> {
    let (verb, rest) = request.split_once(' ')?;
    match verb {
        "read" => return machine.read(Path::new(rest)),
        "write" => {
            let (path, text) = rest.split_once('\n')?;
            return Some(machine.write(Path::new(path), text.as_bytes())?.map(|()| Vec::new()));
        }
        "start" => {
            let (slot, load) = rest.split_once(' ')?;
            machine.start_job(slot.parse().ok()?, Api::Compute, load.parse().ok()?);
        }
        "end" => machine.end_job(rest.parse().ok()?),
        "use" => {
            let [slot, pid, bytes, load] = rest.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let (slot, pid) = (slot.parse().ok()?, pid.parse().ok()?);
            machine.set_program(slot, pid, bytes.parse().ok()?, load.parse().ok()?);
        }
        "exit" => machine.end_program(rest.parse().ok()?),
        "truth" => {
            let gpu = machine.gpus.get(rest.parse::<usize>().ok()?)?;
            return Some(Ok(truth(gpu).into_bytes()));
        }
        _ => return None,
    }
    Some(Ok(Vec::new()))
}

fn truth(gpu: &Hardware) -> String {
    let graphics = gpu.controls.graphics;
    let fields = [
        ("asleep", gpu.is_asleep().to_string()),
        ("woken_by", format!("{:?}", gpu.woken_by)),
        ("joules", gpu.joules.to_string()),
        ("watts", gpu.watts().to_string()),
        ("celsius", gpu.celsius().to_string()),
        ("fan_duty", gpu.fan_duty().to_string()),
        ("memory_used", gpu.memory_used().to_string()),
        ("most_used", gpu.most_used.to_string()),
        ("load", gpu.load().to_string()),
        ("writes", gpu.writes.len().to_string()),
        ("graphics_clock", gpu.graphics_clock().to_string()),
        ("graphics_range", format!("[{}, {}]", graphics.min, graphics.max)),
        ("power_limit", gpu.controls.power_limit.unwrap_or(0).to_string()),
    ];
    format!("{{{}}}", fields.map(|(name, value)| format!("{name:?}: {value}")).join(", "))
}
