//! `doctor --cuda`: where what the real runtime says differs from what NVML's clients are told.

use super::{Finding, Severity};
use crate::{
    Device, Settings, System,
    cli::{
        cuda::{self, Answer, CUDA, CudaDevice, Status},
        hardware,
    },
    gpu::{Runtime, Uuid},
    system::zluda::NAME_SUFFIX,
    util::{text, visible_devices},
};

const REPORT: &str = "Report it, with the archive of `omnivml capture --cuda`.";

pub struct Comparison<'a> {
    pub system: &'a System,
    pub settings: &'a Settings,
    pub answer: &'a Answer,
    /// Whether the answer is a capture's. It is then another process's, which may have had ZLUDA.
    pub is_stored: bool,
}

impl Comparison<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        if let Some(failure) = self.failure() {
            return vec![failure];
        }
        if self.is_stored && self.answer.variables != cuda::variables() {
            let message = format!("The capture's {} was asked under other variables.", self.api());
            let remedy =
                format!("To compare them, set exactly these: {:?}.", self.answer.variables);
            return vec![Severity::Warning.finding("cuda-variables", message, remedy)];
        }
        let list = self.answer.variables.get(visible_devices::VARIABLE).map(String::as_str);
        let (ours, theirs) = (hardware::as_clients_see(self.system, list), &self.answer.devices);
        let mut findings = Vec::new();
        let is_same_list = ours.len() == theirs.len() && starts_alike(&ours, theirs);
        if !is_same_list {
            findings.push(self.other_list(&ours));
        }
        for (index, device) in theirs.iter().enumerate() {
            let gpu = if is_same_list {
                Some(ours[index])
            } else {
                device.address().and_then(|address| self.system.by_address(address).ok())
            };
            let Some(gpu) = gpu else { continue };
            for check in [Self::name, Self::uuid, Self::size, Self::capability] {
                findings.extend(check(self, gpu, device));
            }
        }
        findings.extend(self.shared_uuids());
        findings.extend(self.version());
        findings
    }

    fn api(&self) -> &str {
        self.answer.api.as_deref().unwrap_or(CUDA.name)
    }

    /// Whether programs started here get the very runtime that answered as their CUDA.
    fn is_programs_cuda(&self) -> bool {
        self.api() == CUDA.name && !self.is_stored
    }

    fn failure(&self) -> Option<Finding> {
        let (id, verb) = match self.answer.status {
            Status::Answered => return None,
            Status::Absent => {
                let message = "There is no CUDA or HIP here to compare with.".into();
                let remedy = "For ZLUDA, run `omnivml run --zluda DIR -- omnivml doctor --cuda`.";
                return Some(Severity::Warning.finding("cuda-absent", message, remedy));
            }
            Status::Failed => ("cuda-failed", "fails"),
            Status::Crashed => ("cuda-crashed", "crashed"),
            Status::Hung => ("cuda-hung", "hangs"),
        };
        let error = self.answer.error.as_deref().unwrap_or("no reason given");
        let mut message = format!("{} {verb}: {error}.", self.api());
        if let Some(output) = &self.answer.output {
            message += &format!(" It printed: {}", output.chars().take(300).collect::<String>());
        }
        let mut remedy = "Programs that use it will meet the same, with or without omnivml. See \
                          the other findings and the kernel's log, then reinstall it."
            .to_owned();
        if self.answer.status == Status::Hung {
            remedy += " If it is only slow, raise --timeout.";
        }
        Some(Severity::Problem.finding(id, message, remedy))
    }

    fn other_list(&self, ours: &[&Device]) -> Finding {
        let theirs = &self.answer.devices;
        let is_run_by =
            |runtime: fn(&Runtime) -> bool| ours.iter().any(|gpu| runtime(&gpu.identity().runtime));
        let has_more = ours.len() > theirs.len() && starts_alike(ours, theirs);
        let is_reordered = ours.len() == theirs.len()
            && theirs.iter().all(|device| ours.iter().any(|gpu| is_at(gpu, device)));
        let (severity, remedy) = if !self.settings.gpus.is_empty() {
            (Severity::Warning, "Declare GPUs only for builds, not for programs that use CUDA.")
        } else if has_more && self.settings.all_devices {
            (Severity::Warning, "Leave OMNIVML_DEVICES at `cuda` for programs that use CUDA.")
        } else if has_more && !is_run_by(|runtime| *runtime != Runtime::None) {
            (Severity::Warning, "No CUDA can use these GPUs. Turn omnivml on only for monitors.")
        } else if is_reordered && is_run_by(|runtime| *runtime == Runtime::Cuda) {
            (Severity::Warning, "Set CUDA_DEVICE_ORDER=PCI_BUS_ID.")
        } else if self.is_programs_cuda()
            && self.system.zluda.is_none()
            && is_run_by(|runtime| matches!(runtime, Runtime::Hip(_)))
        {
            (Severity::Problem, "These GPUs need ZLUDA: start with `omnivml run --zluda DIR`.")
        } else {
            let remedy = "Mend what the other findings name. If there are none, report it, with \
                          the archive of `omnivml capture --cuda`.";
            (Severity::Problem, remedy)
        };
        let in_words = |gpus: Vec<String>| {
            if gpus.is_empty() { "no GPU".into() } else { gpus.join(", ") }
        };
        let label = |device: &CudaDevice| device.bus_id.clone().or_else(|| device.name.clone());
        let message = format!(
            "{} has {}, and NVML's clients expect {}.",
            self.api(),
            in_words(theirs.iter().map(|device| label(device).unwrap_or("?".into())).collect()),
            in_words(ours.iter().map(|gpu| gpu.pci().address.to_string()).collect()),
        );
        severity.finding("cuda-list", message, remedy)
    }

    fn difference(&self, gpu: &Device, what: &str, theirs: &str, ours: &str) -> String {
        let (index, api) = (gpu.index(), self.api());
        format!("The {what} of GPU {index} is {theirs} in {api}, and {ours} in NVML.")
    }

    fn name(&self, gpu: &Device, device: &CudaDevice) -> Option<Finding> {
        let (theirs, ours) = (device.name.as_ref()?, gpu.name());
        let product = |name: &str| {
            text::label(
                name.trim_end_matches(NAME_SUFFIX),
                crate::system::NAME_LIMIT - NAME_SUFFIX.len(),
            )
        };
        if product(theirs) == product(&ours) {
            return None;
        }
        let message = self.difference(gpu, "name", &format!("{theirs:?}"), &format!("{ours:?}"));
        let remedy = format!(
            "If a program compares them, set OMNIVML_NAME, or `name` under [gpu.\"{}\"] in the \
             config file.",
            gpu.pci().address
        );
        Some(Severity::Warning.finding("cuda-name", message, remedy))
    }

    fn uuid(&self, gpu: &Device, device: &CudaDevice) -> Option<Finding> {
        let theirs: Uuid = device.uuid.as_ref()?.parse().ok()?;
        let is_foreseen = matches!(gpu.identity().runtime, Runtime::Hip(hip) if hip.uuid == theirs);
        // A capture's UUIDs are stand-ins, so those that are not made from its files cannot match.
        let cannot_match = self.is_stored && !matches!(gpu.identity().runtime, Runtime::Hip(_));
        let need_not_match = !self.is_programs_cuda() || self.is_shared(device);
        if theirs == gpu.uuid() || cannot_match || is_foreseen && need_not_match {
            return None;
        }
        let remedy = if theirs == Uuid([0; 16]) {
            "ZLUDA v3 has no UUIDs, so nvitop finds no CUDA device. Use a later release."
        } else if is_foreseen && self.system.zluda.is_none() {
            "The library did not notice ZLUDA. Start with `omnivml run --zluda DIR`."
        } else {
            REPORT
        };
        let message = self.difference(gpu, "UUID", &theirs.to_string(), &gpu.uuid().to_string());
        Some(Severity::Warning.finding("cuda-uuid", message, remedy))
    }

    fn is_shared(&self, device: &CudaDevice) -> bool {
        let has_it = |other: &&CudaDevice| other.uuid.is_some() && other.uuid == device.uuid;
        self.answer.devices.iter().filter(has_it).count() > 1
    }

    fn shared_uuids(&self) -> Option<Finding> {
        let count = self.answer.devices.iter().filter(|device| self.is_shared(device)).count();
        if count == 0 || self.api() != CUDA.name {
            return None;
        }
        let message = format!(
            "{count} of CUDA's devices share a UUID with another, so programs that look for them \
             in NVML by UUID, as nvitop does, find none."
        );
        let remedy = "Give each such program one of them, with CUDA_VISIBLE_DEVICES.";
        Some(Severity::Warning.finding("cuda-uuid", message, remedy))
    }

    fn size(&self, gpu: &Device, device: &CudaDevice) -> Option<Finding> {
        let (theirs, ours) = (device.total?, gpu.memory().ok()?.total.0);
        // NVIDIA's CUDA leaves out what its driver reserves, which is a few percent.
        let reserved = if gpu.identity().runtime == Runtime::Cuda { ours / 10 } else { 0 };
        if (ours - reserved..=ours).contains(&theirs) {
            return None;
        }
        let [theirs, ours] = [theirs, ours].map(|bytes| format!("{bytes} bytes"));
        let message = self.difference(gpu, "memory", &theirs, &ours);
        let remedy = format!(
            "Size allocations by {}'s figure. If no other finding explains it, report it, with \
             the archive of `omnivml capture --cuda`.",
            self.api()
        );
        Some(Severity::Warning.finding("cuda-size", message, remedy))
    }

    fn capability(&self, gpu: &Device, device: &CudaDevice) -> Option<Finding> {
        let (theirs, ours) = (device.compute_cap.as_ref()?, gpu.capability().to_string());
        if *theirs == ours {
            return None;
        }
        let message = self.difference(gpu, "compute capability", theirs, &ours);
        let remedy = format!(
            "Set ZLUDA_CC={ours} for ZLUDA v6 and later; otherwise OMNIVML_COMPUTE_CAP={theirs}."
        );
        Some(Severity::Warning.finding("cuda-capability", message, remedy))
    }

    fn version(&self) -> Option<Finding> {
        let (theirs, ours) = (self.answer.cuda_version.as_ref()?, self.system.versions().cuda);
        if *theirs == ours.to_string() || !self.is_programs_cuda() {
            return None;
        }
        let message = format!("CUDA is version {theirs}, and NVML says {ours}.");
        let remedy = format!("Set OMNIVML_CUDA_VERSION={theirs}.");
        Some(Severity::Warning.finding("cuda-version", message, remedy))
    }
}

/// Whether nothing says that they are different GPUs.
fn is_at(gpu: &Device, device: &CudaDevice) -> bool {
    device.address().is_none() || device.is_at(gpu.pci().address)
}

fn starts_alike(ours: &[&Device], theirs: &[CudaDevice]) -> bool {
    ours.iter().zip(theirs).all(|(gpu, device)| is_at(gpu, device))
}
