//! KFD, the compute side of the amdgpu driver. Its topology is what HIP builds its device list from.

use std::time::Duration;

use crate::{
    gpu::{Error, PciAddress, Result},
    machine::{Dir, access_log},
    util::text,
};

/// The device node that every compute program opens, from the root.
pub const DEVICE: &str = "dev/kfd";

pub fn is_node(path: &str) -> bool {
    path.strip_prefix('/') == Some(DEVICE)
}

#[derive(Clone)]
pub struct Kfd {
    dir: Dir,
    /// The change time of the folder of nodes before they were read.
    nodes_changed: Option<Duration>,
}

#[derive(Default)]
pub struct Topology {
    /// The GPU nodes in HIP's order. One that a container's cgroup denies cannot be read, and is
    /// left out as HIP leaves it out.
    pub nodes: Vec<Node>,
    /// Whether the machine has a node that could not be read.
    pub hides_nodes: bool,
    /// Why one could not, if that may pass.
    pub fault: Option<Error>,
}

/// A GPU or a partition of one. A property that is missing or garbled is `None`.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub number: u32,
    /// For a partition, the function is its index.
    pub address: Option<PciAddress>,
    pub render_minor: Option<u32>,
    pub unique_id: Option<u64>,
    /// Major × 10000 + minor × 100 + stepping.
    pub gfx_target: Option<u32>,
    /// Flags, and fields such as the doorbell type.
    pub capability: Option<u32>,
    pub compute_units: Option<u32>,
    /// Its compute dies (XCCs).
    pub dies: Option<u8>,
    pub max_megahertz: Option<u64>,
}

/// The memory that HIP allocates from on a node.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    pub bytes: u64,
    pub width: Option<u32>,
    pub max_megahertz: Option<u64>,
}

/// A way from one node to another.
pub struct Link {
    pub to: u32,
    pub xgmi: bool,
    pub weight: u32,
    pub atomics: bool,
    /// How many XGMI links run side by side; 1 unless KFD says more.
    pub count: u32,
    /// What each of them carries in each direction.
    pub megabytes_per_second: Option<u32>,
}

fn property<T: std::str::FromStr + Default + PartialEq>(properties: &str, key: &str) -> Option<T> {
    text::field(properties, ' ', key)
        .and_then(text::number)
        .ok()
        .filter(|value| *value != T::default())
}

impl Node {
    /// `None` for a CPU.
    pub fn parse(number: u32, properties: &str) -> Option<Self> {
        let mut node = Self { number, ..Self::default() };
        let (mut location, mut domain, mut simds, mut simds_per_unit) = (None, 0, None, None);
        for (key, value) in text::pairs(properties, ' ') {
            let wide = || value.parse::<u64>().ok().filter(|&value| value != 0);
            let narrow = || u32::try_from(wide()?).ok();
            match key {
                "location_id" => location = narrow(),
                "domain" => domain = narrow().unwrap_or(0),
                "drm_render_minor" => node.render_minor = narrow(),
                "unique_id" => node.unique_id = wide(),
                "gfx_target_version" => node.gfx_target = narrow(),
                "capability" => node.capability = narrow(),
                "num_xcc" => node.dies = wide().and_then(|dies| dies.try_into().ok()),
                "simd_count" => simds = narrow(),
                "simd_per_cu" => simds_per_unit = narrow(),
                "max_engine_clk_fcompute" => node.max_megahertz = wide(),
                _ => {}
            }
        }
        node.compute_units = simds.zip(simds_per_unit).map(|(all, each)| all / each);
        node.address = location.map(|id| PciAddress {
            domain,
            bus: (id >> 8) as u8,
            device: (id >> 3 & 31) as u8,
            function: (id & 7) as u8,
        });
        if node.address.is_none() && node.render_minor.is_none() {
            return None;
        }
        Some(node)
    }

    /// The compiler's name for the chip, such as `gfx90a`.
    pub fn gfx_name(&self) -> Option<String> {
        let target = self.gfx_target?;
        Some(format!("gfx{}{:x}{:x}", target / 10_000, target / 100 % 100, target % 100))
    }
}

impl Kfd {
    pub fn new(root: &Dir) -> Self {
        let dir = root.join("sys/class/kfd/kfd");
        Self { nodes_changed: dir.change_time("topology/nodes"), dir }
    }

    fn node(&self, number: u32) -> Dir {
        self.dir.join(format!("topology/nodes/{number}"))
    }

    pub fn topology(&self) -> Result<Topology> {
        let folder = self.dir.join("topology/nodes");
        let names = folder.names_if_present()?;
        let mut numbers: Vec<u32> = names.iter().filter_map(|name| name.parse().ok()).collect();
        numbers.sort_unstable();
        let mut topology = Topology::default();
        for number in numbers {
            let parse = |text: &str| Ok(Node::parse(number, text));
            match folder.parse_if_present(&format!("{number}/properties"), parse) {
                Ok(Some(node)) => topology.nodes.extend(node),
                Ok(None) => topology.hides_nodes = true,
                Err(error) => (topology.hides_nodes, topology.fault) = (true, Some(error)),
            }
        }
        Ok(topology)
    }

    /// A node's present number, unless it has gone. KFD numbers its nodes anew when any GPU comes
    /// or goes.
    pub fn number_of(&self, node: &Node) -> Option<u32> {
        // It then makes their folder anew too.
        let changed = self.dir.change_time("topology/nodes");
        if changed.is_some() && changed == self.nodes_changed {
            return Some(node.number);
        }
        let is_it = |&number: &u32| {
            let minor = |properties: &str| Ok(property(properties, "drm_render_minor"));
            let minor = access_log::unrecorded(|| self.node(number).parse("properties", minor));
            minor == Ok(node.render_minor)
        };
        if node.render_minor.is_none() || is_it(&node.number) {
            return Some(node.number);
        }
        let numbers = self.dir.join("topology/nodes").numbered("").unwrap_or_default();
        numbers.into_iter().find(is_it)
    }

    /// The number by which a node is known in the folders of processes.
    pub fn gpu_id(&self, node: u32) -> Result<u32> {
        self.node(node).number("gpu_id")
    }

    pub fn pool(&self, node: u32) -> Result<Pool> {
        let banks = self.node(node).join("mem_banks");
        let mut pool = Pool { bytes: 0, width: None, max_megahertz: None };
        for bank in banks.numbered("")? {
            banks.parse(&format!("{bank}/properties"), |properties| {
                // Heap types 1 and 2 are device memory, visible to the CPU or not.
                if let Some(1 | 2) = property::<u32>(properties, "heap_type") {
                    pool.bytes = pool
                        .bytes
                        .saturating_add(property(properties, "size_in_bytes").unwrap_or(0));
                    pool.width = property(properties, "width");
                    pool.max_megahertz = property(properties, "mem_clk_max");
                }
                Ok(())
            })?;
        }
        if pool.bytes == 0 { Err(Error::NotSupported) } else { Ok(pool) }
    }

    pub fn links(&self, node: u32) -> Vec<Link> {
        const XGMI: u32 = 11;
        const NO_ATOMICS: u32 = 0b1100;
        const NO_PEER_DMA: u32 = 0b1_0000;
        let parse = |properties: &str| {
            let flags: u32 = property(properties, "flags").unwrap_or(0);
            // The least bandwidth is that of one link, and the most that of all.
            let one = property::<u32>(properties, "min_bandwidth").filter(|&one| one < 1_000_000);
            let all: u32 = property(properties, "max_bandwidth").unwrap_or(0);
            let count = one.map(|one| all / one).filter(|count| (1..=8).contains(count));
            let link = Link {
                count: count.unwrap_or(1),
                megabytes_per_second: one,
                to: text::number(text::field(properties, ' ', "node_to")?)?,
                xgmi: property(properties, "type") == Some(XGMI),
                weight: property(properties, "weight").unwrap_or(0),
                atomics: flags & NO_ATOMICS == 0,
            };
            if flags & NO_PEER_DMA != 0 {
                return Ok(None);
            }
            Ok(Some(link))
        };
        let mut links = Vec::new();
        for folder in ["io_links", "p2p_links"].map(|name| self.node(node).join(name)) {
            let numbers = folder.numbered("").unwrap_or_default().into_iter();
            links.extend(
                numbers
                    .filter_map(|link| folder.parse(&format!("{link}/properties"), parse).ok()?),
            );
        }
        links
    }
}
