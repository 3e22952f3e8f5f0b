//! How many waves of a function run at once on one SIMD, and what keeps that from being more.

use std::ops::RangeInclusive;

use super::RegisterFile;

/// What a kernel's attributes say about how it is started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// The sizes that its workgroups may have. `None` leaves them open.
    pub workgroup_threads: Option<RangeInclusive<u32>>,
    pub least_waves: Option<u32>,
    pub most_waves: Option<u32>,
    pub may_use_local_memory: bool,
}

impl Launch {
    /// Whether a `.ll` or `.mir` file gives any function local memory.
    pub fn mentions_local_memory(file: &str) -> bool {
        file.lines().map(str::trim_start).any(|line| {
            line.starts_with('@') && line.contains("addrspace(3)")
                || line.strip_prefix("ldsSize:").is_some_and(|bytes| bytes.trim() != "0")
                || line.contains("\"amdgpu-lds-size\"")
        })
    }

    /// `attribute` gives the value of the function's attribute with that key.
    pub fn of<'a>(attribute: impl Fn(&str) -> Option<&'a str>, may_use_local_memory: bool) -> Self {
        let bounds = |key: &str| {
            let (least, most) = attribute(key)?.split_once(',')?;
            Some(least.trim().parse().ok()?..=most.trim().parse().ok()?)
        };
        let is_sound =
            |bounds: &RangeInclusive<u32>| !bounds.is_empty() && *bounds.start() > 0 && *bounds.end() <= 1024;
        Self {
            workgroup_threads: bounds("amdgpu-flat-work-group-size").filter(is_sound),
            least_waves: attribute("amdgpu-waves-per-eu").and_then(|text| text.split(',').next()?.trim().parse().ok()),
            most_waves: bounds("amdgpu-waves-per-eu").filter(is_sound).map(|bounds| *bounds.end()),
            may_use_local_memory,
        }
    }
}

/// What one wave takes.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// For each of the target's register files, in their order.
    pub registers: Vec<u32>,
    /// Whether it names the mask that compares write, which is kept among the scalar registers.
    pub uses_condition: bool,
    /// For each workgroup.
    pub local_bytes: u32,
    pub launch: Launch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// As JSON has it: `vgprs`.
    pub key: &'static str,
    /// As prose has it: `VGPRs`.
    pub name: &'static str,
    /// How much of it the function takes, and the most that would leave room for more waves. `None` for a limit that
    /// is not the function's to change.
    pub amounts: Option<(u32, u32)>,
}

impl Limit {
    pub fn is_of(&self, file: &RegisterFile) -> bool {
        self.key.starts_with(file.key)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    pub waves: u32,
    pub limit: Limit,
    /// Where the registers leave room for no more waves than must fit: what asks for so many.
    pub required_by: Option<&'static str>,
}

/// What llc says of a function in the comments after its assembly. A figure that it gives as a formula is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatedFigures {
    vgprs: Option<u32>,
    /// With those that the hardware keeps for itself.
    sgprs: Option<u32>,
    agprs: Option<u32>,
    pub local_bytes: Option<u32>,
    pub waves: Option<u32>,
}

impl StatedFigures {
    pub fn of(&self, file: &RegisterFile) -> Option<u32> {
        match file.key {
            "vgpr" => self.vgprs,
            "sgpr" => self.sgprs,
            _ => self.agprs,
        }
    }

    pub fn start_at(line: &str) -> bool {
        matches!(line.trim_end(), "; Kernel info:" | "; Function info:")
    }

    /// The rest are fields of the kernel's descriptor.
    pub fn include(line: &str) -> bool {
        line.starts_with("; ") && !line.contains("COMPUTE_PGM")
    }

    /// `lines` are those of the function's assembly, the last first.
    pub fn read<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut figures = Self::default();
        for line in lines.take_while(|line| Self::include(line)) {
            if Self::start_at(line) {
                return Some(figures);
            }
            let Some((name, value)) = line[2..].split_once(": ") else { continue };
            let figure = match name {
                "NumVgprs" => &mut figures.vgprs,
                "NumSgprs" | "TotalNumSgprs" => &mut figures.sgprs,
                "NumAgprs" => &mut figures.agprs,
                "LDSByteSize" => &mut figures.local_bytes,
                "Occupancy" => &mut figures.waves,
                _ => continue,
            };
            *figure = value.split(" bytes").next().and_then(|number| number.parse().ok());
        }
        None
    }
}
