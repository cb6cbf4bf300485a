//! Divides a GPU's load among the processes whose work the kernel does not time.

use crate::gpu::Occupant;

/// Whole parts of `total`, in the ratios of `weights`. They add up to it, unless all weights are 0.
pub fn split(total: u32, weights: &[f64]) -> Vec<u32> {
    let sum: f64 = weights.iter().sum();
    if sum == 0.0 {
        return vec![0; weights.len()];
    }
    // Rounding the running sum keeps the errors from adding up.
    let (mut parts, mut running, mut given) = (Vec::new(), 0.0, 0);
    for weight in weights {
        running += weight;
        let due = (running / sum * f64::from(total)).round() as u32;
        parts.push(due - given);
        given = due;
    }
    parts
}

/// Each pid's part of `load`. A lone occupant has it all, and several have it by the cores that they
/// hold. Without those figures none has a part.
pub fn among(occupants: &[Occupant], load: u32) -> Vec<(u32, u32)> {
    let weights: Vec<f64> = match occupants {
        [_] => vec![1.0],
        _ => occupants.iter().map(|occupant| occupant.cores.unwrap_or(0.0)).collect(),
    };
    let parts = occupants.iter().zip(split(load, &weights));
    parts.filter_map(|(occupant, part)| Some((occupant.pid?, part))).collect()
}

/// For a GPU that measures no load: the percentage of the cores that each pid holds, up to `most` in all.
pub fn cores_held(occupants: &[Occupant], most: u32) -> Vec<(u32, u32)> {
    let held: f64 = occupants.iter().filter_map(|occupant| occupant.cores).sum();
    among(occupants, most.min((held * 100.0).round() as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_add_up_to_the_whole() {
        assert_eq!(split(100, &[1.0; 3]), [33, 34, 33]);
        assert_eq!(split(1, &[0.5, 0.0, 0.5]), [1, 0, 0]);
        assert_eq!(split(97, &[0.0; 2]), [0, 0]);
    }
}
