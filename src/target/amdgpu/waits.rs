//! AMDGPU's counters: which operations count on which, in what order they return, and how a wait is encoded.

use smallvec::smallvec;

use super::processors::generation;
use super::{Amdgpu, contains_any, starts_with_any};
use crate::target::counters::{Counted, Counter, Counters, Counting, Limits, Queue, Traffic};
use crate::target::{Effects, MemoryAccess, MemoryKind, Opcode, Subtarget};

const FLAT_SPACE: u32 = 0;
const LOCAL_SPACE: u32 = 3;

const VECTOR_QUEUE: Queue = 0;
const LOCAL_QUEUE: Queue = 1;
const GLOBAL_SHARE_QUEUE: Queue = 2;
const MESSAGE_QUEUE: Queue = 3;
const SAMPLER_QUEUE: Queue = 4;
const RAY_QUEUE: Queue = 5;

const fn counter(name: &'static str, capacity: u8) -> Counter {
    Counter { name, capacity, is_drained_by_calls: true }
}

const fn store_counter(name: &'static str) -> Counter {
    Counter { name, capacity: 63, is_drained_by_calls: false }
}

const EXPORTS: Counter = counter("expcnt", 7);
static UP_TO_GFX8: [Counter; 3] = [counter("vmcnt", 15), EXPORTS, counter("lgkmcnt", 15)];
static GFX9: [Counter; 3] = [counter("vmcnt", 63), EXPORTS, counter("lgkmcnt", 15)];
static GFX10: [Counter; 4] = [counter("vmcnt", 63), EXPORTS, counter("lgkmcnt", 63), store_counter("vscnt")];
static GFX12: [Counter; 7] = [
    counter("loadcnt", 63),
    EXPORTS,
    counter("dscnt", 63),
    store_counter("storecnt"),
    counter("samplecnt", 63),
    counter("bvhcnt", 7),
    counter("kmcnt", 31),
];

/// What a counter counts.
#[derive(Clone, Copy)]
enum Role {
    Load,
    Export,
    Local,
    Store,
    Sample,
    Ray,
    Scalar,
}

fn counter_for(role: Role, subtarget: Subtarget) -> Counter {
    let all = Amdgpu.all(subtarget);
    // A generation whose list is too short for a role counts it on an older counter.
    let counter = match role {
        Role::Load => &all[0],
        Role::Export => &all[1],
        Role::Local => &all[2],
        Role::Store => all.get(3).unwrap_or(&all[0]),
        Role::Sample => all.get(4).unwrap_or(&all[0]),
        Role::Ray => all.get(5).unwrap_or(&all[0]),
        Role::Scalar => all.get(6).unwrap_or(&all[2]),
    };
    *counter
}

/// The others that start so wait for the ALU, for events, or for counters that are not followed.
pub(super) fn is_wait(name: &str) -> bool {
    let others = ["DEPCTR", "_ALU", "_EVENT", "_XCNT", "_ASYNCCNT", "_TENSORCNT", "_lds_direct", "_ASYNCMARK"];
    name.starts_with("S_WAIT") && !contains_any(name, &others)
}

/// `None` if the processor is not known, or the opcode not one of its waits.
fn decode_limits(name: &str, word: i64, subtarget: Subtarget) -> Option<Limits> {
    let generation = generation(subtarget)?;
    let fields: &[(Role, i64)] = match name.trim_end_matches("_soft") {
        "S_WAITCNT" if generation >= 11 => &[(Role::Load, word >> 10), (Role::Export, word), (Role::Local, word >> 4)],
        "S_WAITCNT" => {
            &[(Role::Load, word & 15 | word >> 14 << 4), (Role::Export, word >> 4), (Role::Local, word >> 8)]
        }
        "S_WAITCNT_VMCNT" | "S_WAIT_LOADCNT" => &[(Role::Load, word)],
        "S_WAITCNT_EXPCNT" | "S_WAIT_EXPCNT" => &[(Role::Export, word)],
        "S_WAITCNT_LGKMCNT" | "S_WAIT_DSCNT" => &[(Role::Local, word)],
        "S_WAITCNT_VSCNT" | "S_WAIT_STORECNT" => &[(Role::Store, word)],
        "S_WAIT_SAMPLECNT" => &[(Role::Sample, word)],
        "S_WAIT_BVHCNT" => &[(Role::Ray, word)],
        "S_WAIT_KMCNT" => &[(Role::Scalar, word)],
        "S_WAIT_LOADCNT_DSCNT" => &[(Role::Load, word >> 8), (Role::Local, word)],
        "S_WAIT_STORECNT_DSCNT" => &[(Role::Store, word >> 8), (Role::Local, word)],
        _ => return None,
    };
    // On gfx12, the old instruction waits until the wave is idle.
    if generation >= 12 && name.trim_end_matches("_soft") == "S_WAITCNT" {
        return None;
    }
    let mut limits = Limits::new();
    for &(role, field) in fields {
        let counter = counter_for(role, subtarget);
        let left = field as u8 & counter.capacity;
        if left < counter.capacity {
            limits.push((counter, left));
        }
    }
    Some(limits)
}

/// `vmcnt(0) lgkmcnt(1)`, for a word that packs several counts.
pub(super) fn counts_text(name: &str, word: i64, subtarget: Subtarget) -> Option<String> {
    if !matches!(name, "S_WAITCNT" | "S_WAITCNT_soft") && !name.ends_with("CNT_DSCNT") {
        return None;
    }
    let limits = decode_limits(name, word, subtarget)?;
    let counts: Vec<String> = limits.iter().map(|(counter, left)| format!("{}({left})", counter.name)).collect();
    if counts.is_empty() { None } else { Some(counts.join(" ")) }
}

fn is_parameter_load(name: &str) -> bool {
    matches!(name, "LDS_DIRECT_LOAD" | "LDS_PARAM_LOAD" | "DS_DIRECT_LOAD" | "DS_PARAM_LOAD")
}

fn is_scalar_request(opcode: &Opcode) -> bool {
    opcode.memory.is_some_and(|memory| memory.kind == MemoryKind::Scalar)
        || starts_with_any(
            opcode.name,
            &["S_MEMTIME", "S_MEMREALTIME", "S_DCACHE_", "S_GET_BARRIER_STATE", "S_GET_WAVEID"],
        )
}

fn is_vector_request(name: &str) -> bool {
    starts_with_any(name, &["GLOBAL_", "FLAT_", "SCRATCH_", "BUFFER_", "TBUFFER_", "IMAGE_"])
        && !contains_any(name, &["_ASYNC", "_PREFETCH"])
}

fn counted(role: Role, queue: Option<Queue>, instr: &Counting) -> Counted {
    Counted { counter: counter_for(role, instr.subtarget), queue, takes_time: true, is_for_sources: false }
}

/// Some operations read their data after they have begun.
fn counted_for_sources(queue: Queue, instr: &Counting) -> Counted {
    Counted { is_for_sources: true, ..counted(Role::Export, Some(queue), instr) }
}

fn vector_traffic(instr: &Counting) -> Traffic {
    let name = instr.opcode.name;
    let generation = generation(instr.subtarget).unwrap_or(0);
    let fills_local_memory = name.contains("_LOAD_") && name.contains("_LDS");
    let only_invalidates = contains_any(name, &["_INV", "_WBINVL1"]);
    let (role, result_queue) = if name.starts_with("IMAGE_BVH") {
        (Role::Ray, RAY_QUEUE)
    } else if starts_with_any(name, &["IMAGE_SAMPLE", "IMAGE_GATHER", "IMAGE_GET_LOD", "IMAGE_MSAA"]) {
        (Role::Sample, SAMPLER_QUEUE)
    } else if instr.has_result || fills_local_memory || only_invalidates {
        (Role::Load, VECTOR_QUEUE)
    } else {
        (Role::Store, VECTOR_QUEUE)
    };
    let mut traffic = Traffic {
        counts: smallvec![counted(role, Some(VECTOR_QUEUE), instr)],
        result_queue: if generation < 12 { Some(result_queue) } else { None },
        other_way: None,
        fills_local_memory,
        only_invalidates,
        only_writes_back: matches!(name, "BUFFER_WBL2" | "GLOBAL_WB"),
    };
    if name.starts_with("FLAT_") {
        add_local_side(&mut traffic, instr, generation);
    }
    let stores = instr.opcode.memory.is_some_and(|memory| memory.access != MemoryAccess::Load);
    if generation == 6 && stores {
        traffic.counts.push(counted_for_sources(VECTOR_QUEUE, instr));
    }
    traffic
}

/// A flat access counts twice, since only its address tells which memory it goes to.
fn add_local_side(traffic: &mut Traffic, instr: &Counting, generation: u8) {
    let spaces = instr.address_spaces;
    let is_split = instr.subtarget.enables("tgsplit");
    let may_be_local = !is_split && (spaces.is_empty() || spaces.iter().any(|&own| Amdgpu.may_be_local(own)));
    traffic.counts[0].takes_time = spaces.is_empty() || spaces.iter().any(|&own| own != LOCAL_SPACE);
    traffic.counts.push(Counted { takes_time: may_be_local, ..counted(Role::Local, Some(LOCAL_QUEUE), instr) });
    if may_be_local {
        traffic.other_way = Some(counter_for(Role::Local, instr.subtarget));
    }
    // Before gfx10, the side that it does not take is counted off at once, out of turn.
    if generation < 10 {
        traffic.counts.retain(|own| own.takes_time);
        if traffic.counts.len() == 2 {
            for count in &mut traffic.counts {
                count.queue = None;
            }
        }
    }
}

fn local_traffic(instr: &Counting) -> Traffic {
    let names = instr.opcode.layouts.iter().find(|names| names.len() == instr.numbers.len());
    let flag = names.and_then(|names| names.iter().position(|&name| name == "gds"));
    let is_global_share = flag.is_some_and(|position| instr.numbers[position] != Some(0))
        || contains_any(instr.opcode.name, &["DS_GWS_", "DS_ORDERED", "_GS_REG"]);
    let queue = if is_global_share { GLOBAL_SHARE_QUEUE } else { LOCAL_QUEUE };
    let mut traffic = Traffic { result_queue: Some(queue), ..Traffic::default() };
    traffic.counts.push(counted(Role::Local, Some(queue), instr));
    if is_global_share {
        traffic.counts.push(counted_for_sources(queue, instr));
    }
    traffic
}

impl Counters for Amdgpu {
    fn all(&self, subtarget: Subtarget) -> &'static [Counter] {
        match generation(subtarget) {
            None | Some(..=8) => &UP_TO_GFX8,
            Some(9) => &GFX9,
            Some(10 | 11) => &GFX10,
            Some(12..) => &GFX12,
        }
    }

    fn are_known(&self, subtarget: Subtarget) -> bool {
        generation(subtarget).is_some()
    }

    fn traffic(&self, instr: &Counting) -> Traffic {
        let name = instr.opcode.name;
        let only = |role, queue| Traffic { counts: smallvec![counted(role, queue, instr)], ..Traffic::default() };
        if is_vector_request(name) {
            vector_traffic(instr)
        } else if is_parameter_load(name) {
            only(Role::Export, Some(LOCAL_QUEUE))
        } else if name.starts_with("DS_") && name != "DS_NOP" && !name.contains("_ASYNC") {
            local_traffic(instr)
        } else if is_scalar_request(instr.opcode) {
            only(Role::Scalar, None)
        } else if name.starts_with("S_SENDMSG") {
            only(Role::Scalar, Some(MESSAGE_QUEUE))
        } else if name.starts_with("EXP") {
            only(Role::Export, Some(VECTOR_QUEUE))
        } else {
            Traffic::default()
        }
    }

    fn limits(&self, instr: &Counting) -> Option<Limits> {
        let name = instr.opcode.name;
        let word = instr.numbers.last().copied().flatten();
        let everything = || self.all(instr.subtarget).iter().map(|&counter| (counter, 0)).collect();
        if is_wait(name) {
            Some(word.and_then(|word| decode_limits(name, word, instr.subtarget)).unwrap_or_else(everything))
        } else if name.starts_with("V_INTERP_") && name.contains("_inreg") {
            let left = u8::try_from(word?).ok().filter(|&left| left < EXPORTS.capacity)?;
            Some(smallvec![(EXPORTS, left)])
        } else if instr.opcode.has(Effects::INLINE_ASSEMBLY) && instr.text.contains("s_wait") {
            Some(everything())
        } else {
            None
        }
    }

    fn are_inserted_by(&self, pass: &str) -> bool {
        matches!(pass, "si-insert-waitcnts" | "SIInsertWaitcntsPass")
    }

    fn may_be_local(&self, address_space: u32) -> bool {
        [FLAT_SPACE, LOCAL_SPACE].contains(&address_space)
    }
}

/// For [`Effects::COUNTS`].
pub(super) fn counts(opcode: &Opcode) -> bool {
    let name = opcode.name;
    is_wait(name)
        || is_vector_request(name)
        || is_scalar_request(opcode)
        || starts_with_any(name, &["DS_", "LDS_", "S_SENDMSG", "EXP", "V_INTERP_"])
}
