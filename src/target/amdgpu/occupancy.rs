//! The register files and the local memory of each processor, and how waves share them.

use super::processors::{generation, has_scope_bits};
use super::starts_with_any;
use crate::target::{Demand, Launch, Limit, Occupancy, Target};

const MOST_WORKGROUP_THREADS: u32 = 1024;

struct Processor {
    generation: u8,
    wave_threads: u32,
    most_waves: u32,
    /// For each thread, on one SIMD.
    vgprs: u32,
    /// A wave gets a multiple of this many.
    vgpr_granule: u32,
    /// AGPRs follow the VGPRs in one file. Otherwise they have a file of their own, or there are none.
    has_one_vector_file: bool,
    /// Those that the hardware keeps after a wave's own, whether or not it uses VCC.
    hidden_sgprs: u32,
    has_fixed_sgpr_count: bool,
    /// The rest is for the unit that a workgroup runs on: a CU, or a pair of them.
    simds: u32,
    local_bytes: u32,
    barriers: u32,
}

impl Processor {
    fn of(target: Target) -> Option<Self> {
        let name = target.subtarget.processor()?;
        let generation = generation(target.subtarget)?;
        // Its files and its local memory are laid out in another way.
        if name.starts_with("gfx125") || generation > 12 {
            return None;
        }
        let wave_threads = target.wave?.threads();
        let has_one_vector_file = name == "gfx90a" || has_scope_bits(target.subtarget);
        let has_large_file = matches!(name, "gfx1100" | "gfx1101" | "gfx1151") || generation == 12;
        let (most_waves, vgprs, vgpr_granule) = match generation {
            _ if has_one_vector_file => (8, 512, 8),
            ..=9 => (10, 256, 4),
            _ if starts_with_any(name, &["gfx101", "gfx10-1"]) => (20, 512, 4),
            _ if has_large_file => (16, 768, 12),
            _ => (16, 512, 8),
        };
        // A wave of half the width gets twice as many.
        let scale = if generation >= 10 { 64 / wave_threads } else { 1 };
        let may_replay = (generation == 9 || matches!(name, "gfx801" | "gfx810" | "carrizo" | "stoney"))
            && !target.subtarget.disables("xnack");
        let is_pair = generation >= 10 && !target.subtarget.enables("cumode");
        Some(Self {
            generation,
            wave_threads,
            most_waves,
            vgprs: vgprs * scale,
            vgpr_granule: vgpr_granule * scale,
            has_one_vector_file,
            hidden_sgprs: if has_scope_bits(target.subtarget) { 6 } else { 4 * u32::from(may_replay) },
            has_fixed_sgpr_count: matches!(name, "gfx802" | "gfx805" | "iceland" | "tonga" | "tongapro"),
            simds: if generation >= 10 && !is_pair { 2 } else { 4 },
            local_bytes: 1024
                * match name {
                    "gfx950" => 160,
                    _ if generation == 6 => 32,
                    _ if is_pair => 128,
                    _ => 64,
                },
            barriers: if is_pair { 32 } else { 16 },
        })
    }

    fn waves_with_vgprs(&self, count: u32) -> u32 {
        (self.vgprs / count.max(1).next_multiple_of(self.vgpr_granule)).clamp(1, self.most_waves)
    }

    fn waves_with_sgprs(&self, count: u32) -> u32 {
        // The most registers with which there are 10 waves, 9, and so on.
        let steps: &[u32] = match self.generation {
            ..=7 => &[48, 56, 64, 72, 80],
            8 | 9 => &[80, 88, 100],
            _ => return self.most_waves,
        };
        let count = if self.has_fixed_sgpr_count { 96 } else { count };
        (10 - steps.partition_point(|&most| most < count) as u32).min(self.most_waves)
    }

    /// The allocator spills rather than leave room for fewer. All waves of a workgroup run on one unit.
    fn required_waves(&self, launch: &Launch) -> (u32, &'static str) {
        let threads = launch.workgroup_threads.as_ref().map_or(MOST_WORKGROUP_THREADS, |threads| *threads.end());
        let for_workgroup = threads.div_ceil(self.wave_threads).div_ceil(self.simds);
        match launch.least_waves {
            Some(least) if least > for_workgroup => (least, "amdgpu-waves-per-eu asks for so many"),
            _ if launch.workgroup_threads.is_some() => (for_workgroup, "amdgpu-flat-work-group-size needs so many"),
            _ => (for_workgroup, "without amdgpu-flat-work-group-size, a workgroup may have 1024 threads"),
        }
    }

    /// With the smallest or the largest workgroup that is allowed, whichever gives more. llc reckons so too.
    fn waves_with_local_bytes(&self, bytes: u32, demand: &Demand) -> u32 {
        let threads = demand.launch.workgroup_threads.clone().unwrap_or(1..=MOST_WORKGROUP_THREADS);
        let mut most = 0;
        for waves in [threads.start(), threads.end()].map(|threads| threads.div_ceil(self.wave_threads)) {
            // A workgroup of one wave needs no barrier.
            let by_barriers = if waves == 1 { u32::MAX } else { self.barriers };
            let groups = (self.most_waves * self.simds / waves).min(by_barriers).min(self.local_bytes / bytes.max(1));
            most = most.max(groups * waves);
        }
        most.div_ceil(self.simds).clamp(1, self.most_waves)
    }
}

/// The waves that `amount` of something allows, and the most of it that allows more.
fn limited(key: &'static str, name: &'static str, amount: u32, waves_with: impl Fn(u32) -> u32) -> Occupancy {
    let waves = waves_with(amount);
    let mut enough = 0;
    let mut too_much = amount;
    while enough + 1 < too_much {
        let middle = enough.midpoint(too_much);
        if waves_with(middle) > waves { enough = middle } else { too_much = middle }
    }
    let amounts = if waves_with(enough) > waves { Some((amount, enough)) } else { None };
    Occupancy { waves, limit: Limit { key, name, amounts }, required_by: None }
}

fn fixed(key: &'static str, name: &'static str, waves: u32) -> Occupancy {
    Occupancy { waves, limit: Limit { key, name, amounts: None }, required_by: None }
}

pub(super) fn of(target: Target, demand: &Demand) -> Option<Occupancy> {
    let processor = Processor::of(target)?;
    let [sgprs, vgprs, agprs] = demand.registers[..] else { return None };
    let by_vgprs = |count| processor.waves_with_vgprs(count);
    let by_vector_file = if processor.has_one_vector_file && agprs > 0 {
        limited("vgprs", "VGPRs and AGPRs", vgprs.next_multiple_of(4) + agprs, by_vgprs)
    } else if agprs > vgprs {
        limited("agprs", "AGPRs", agprs, by_vgprs)
    } else {
        limited("vgprs", "VGPRs", vgprs, by_vgprs)
    };
    let hidden_sgprs = processor.hidden_sgprs.max(2 * u32::from(demand.uses_condition));
    // Of limits that allow as many waves, the first is named. It is of no use to lift a later one alone.
    let limits = [
        fixed("hardware", "the processor", processor.most_waves),
        fixed("waves-per-eu", "the attribute amdgpu-waves-per-eu", demand.launch.most_waves.unwrap_or(u32::MAX)),
        fixed("workgroup", "the size of its workgroups", processor.waves_with_local_bytes(0, demand)),
        limited("lds", "bytes of LDS", demand.local_bytes, |bytes| processor.waves_with_local_bytes(bytes, demand)),
        by_vector_file,
        limited("sgprs", "SGPRs", sgprs, |count| processor.waves_with_sgprs(count + hidden_sgprs)),
    ];
    let lowest = limits.into_iter().min_by_key(|occupancy| occupancy.waves)?;
    let (required, reason) = processor.required_waves(&demand.launch);
    let is_at_bound = required > 1 && by_vector_file.waves == required && lowest.waves == required;
    Some(Occupancy { required_by: if is_at_bound { Some(reason) } else { None }, ..lowest })
}
