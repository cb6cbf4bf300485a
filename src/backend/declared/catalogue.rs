//! The models that can be declared, and the ways in which people spell them.

use crate::gpu::{Brand, Bytes, Version};

const TABLE: &str = include_str!("models.txt");

/// What a GPU declared by its capability alone is given. Clients divide by the size.
const GENERIC_MEMORY: Bytes = Bytes(16 << 30);

/// A model of GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    /// What declares it in `OMNIVML_GPUS`.
    pub key: String,
    pub name: String,
    pub capability: Version,
    pub memory: Bytes,
    pub(super) device_id: u16,
    pub(super) brand: Brand,
}

impl Model {
    /// No particular product.
    pub(super) fn generic(capability: Version) -> Self {
        let key = format!("sm_{}{}", capability.major, capability.minor);
        let name = format!("NVIDIA Declared GPU {key}");
        Self { key, name, capability, memory: GENERIC_MEMORY, device_id: 0, brand: Brand::Nvidia }
    }
}

/// Every model that has a name.
pub fn catalogue() -> Vec<Model> {
    Catalogue::load().0.into_iter().map(|entry| entry.model).collect()
}

pub(super) struct Catalogue(Vec<Entry>);

struct Entry {
    model: Model,
    /// Its keys and its name, folded.
    spellings: Vec<String>,
}

impl Catalogue {
    pub fn load() -> Self {
        Self(rows().filter_map(entry).collect())
    }

    pub fn find(&self, spelling: &str) -> Option<&Model> {
        let wanted = fold(spelling);
        self.0.iter().find(|entry| entry.spellings.contains(&wanted)).map(|entry| &entry.model)
    }

    /// The keys of the three models that are spelt most like `spelling`.
    pub fn nearest(&self, spelling: &str) -> Vec<&str> {
        let wanted: String = fold(spelling).chars().take(64).collect();
        let likeness = |entry: &Entry| {
            let each = entry.spellings.iter().map(|known| {
                strsim::jaro_winkler(known, &wanted)
                    + strsim::normalized_damerau_levenshtein(known, &wanted)
            });
            each.fold(0.0, f64::max)
        };
        let mut ranked: Vec<_> = self.0.iter().map(|entry| (likeness(entry), entry)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.iter().take(3).map(|(_, entry)| entry.model.key.as_str()).collect()
    }
}

fn rows() -> impl Iterator<Item = &'static str> {
    TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn entry(row: &str) -> Option<Entry> {
    let cells: Vec<&str> = row.split('|').map(str::trim).collect();
    let [keys, capability, mebibytes, device_id, brand, name] = cells[..] else { return None };
    let model = Model {
        key: keys.split(' ').next()?.into(),
        name: name.into(),
        capability: capability.parse().ok()?,
        memory: Bytes(mebibytes.parse::<u64>().ok()? << 20),
        device_id: u16::from_str_radix(device_id, 16).ok()?,
        brand: match brand {
            "geforce" => Brand::GeForce,
            "titan" => Brand::Titan,
            "tesla" => Brand::Tesla,
            "rtx" => Brand::NvidiaRtx,
            "nvidia" => Brand::Nvidia,
            _ => return None,
        },
    };
    let mut spellings: Vec<String> = keys.split(' ').chain([name]).map(fold).collect();
    if model.brand == Brand::GeForce {
        spellings.push(model.key.trim_start_matches(char::is_alphabetic).into());
    }
    Some(Entry { model, spellings })
}

/// A spelling without its case, its separators and the words that people leave out.
fn fold(spelling: &str) -> String {
    let letters: String = spelling.chars().filter(|c| c.is_alphanumeric()).collect();
    let letters = letters.to_ascii_lowercase();
    let optional = ["nvidia", "geforce", "tesla"];
    optional.iter().fold(&*letters, |rest, word| rest.strip_prefix(word).unwrap_or(rest)).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Architecture;

    #[test]
    fn every_row_is_a_model_that_its_keys_and_name_find() {
        let catalogue = Catalogue::load();
        for row in rows() {
            let model = entry(row).expect(row).model;
            for key in row.split('|').next().unwrap().split_whitespace() {
                assert_eq!(catalogue.find(key), Some(&model), "{key}");
            }
            assert_eq!(catalogue.find(&model.name).map(|found| &found.name), Some(&model.name));
            assert_ne!(Architecture::from(model.capability), Architecture::Unknown, "{row}");
            assert!(model.name.len() < 64 && model.memory >= Bytes(4 << 30), "{row}");
        }
    }
}
