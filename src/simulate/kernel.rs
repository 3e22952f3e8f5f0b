//! How a kernel starts: each thread knows its number, and a register points to the arguments.

use super::definition::definition;
use super::given::ArgumentSetting;
use crate::mir::{Function, InstrIdx, RegOperand};
use crate::model::Model;
use crate::target::meaning::KernelConvention;
use crate::target::{Op, Reg, RegPart};
use crate::trace::parameters::{Parameter, Types};
use crate::trace::{Timeline, ir};

/// A selector copies an incoming register only a few times.
const MOST_COPIES: usize = 8;
const REQUIRED_SIZE: &str = "!reqd_work_group_size ";

#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    /// `None` in a `.mir` file, whose author may have put anything in that register.
    pub thread_number: Option<Reg>,
    /// `None` if no stage loads an argument.
    pub argument_pointer: Option<RegPart>,
    /// Passes count on it that no thread's number is as high as this.
    pub most_threads: Option<u32>,
}

impl Kernel {
    /// `None` for another kind of function, and where no IR says what it is.
    pub fn of(model: &Model, timeline: &Timeline) -> Option<Self> {
        let convention = timeline.hint.likely_architecture().semantics.kernel_convention()?;
        let head = definition(timeline)?.split('@').next()?;
        let is_kernel = head.split(' ').any(|word| convention.names.contains(&word));
        if !is_kernel {
            return None;
        }
        let mut functions = timeline.changed_stages().filter_map(|stage| model.function(&timeline.stages[stage]));
        Some(Self {
            thread_number: if timeline.source.is_none() { Some(convention.thread_number) } else { None },
            argument_pointer: functions.find_map(|function| argument_pointer(&function, &convention)),
            most_threads: most_threads(timeline),
        })
    }

    /// The bytes that a setting gives, and how far from the start of the arguments they go.
    pub fn place(timeline: &Timeline, setting: &ArgumentSetting) -> Result<(u64, Vec<u8>), String> {
        let name = timeline.display_name();
        let semantics = timeline.hint.likely_architecture().semantics;
        let (Some(module), Some(convention)) = (&timeline.module, semantics.kernel_convention()) else {
            return Err(format!("only a .ll or .mir file says where the arguments of @{name} lie; set that memory"));
        };
        let definitions = ir::definitions(&module.text);
        let lines = definitions.iter().find(|own| own.name == timeline.name).map(|own| &own.lines[..]);
        let code: Vec<&str> = lines.unwrap_or_default().iter().filter_map(|line| line.split(';').next()).collect();
        let definition = code.join(" ");
        let types = Types { module: &module.text, pointer_bits: &|space| semantics.pointer_bits(space) };
        let parameters = types.parameters(&definition);
        let number = setting.position;
        match parameters.get(number) {
            None => Err(format!("@{name} has no argument {number}: it has {}, counted from 0", parameters.len())),
            Some(Err(text)) => Err(format!("cannot tell where argument {number} of @{name} lies, because of `{text}`")),
            Some(Ok(Parameter { is_in_register: true, .. })) => {
                Err(format!("argument {number} of @{name} comes in a register; set that register"))
            }
            Some(Ok(parameter)) => {
                let bytes = setting.bytes(parameter).map_err(|why| format!("argument {number} of @{name} {why}"))?;
                Ok(((convention.first_offset)(&module.triple) + parameter.offset, bytes))
            }
        }
    }
}

fn most_threads(timeline: &Timeline) -> Option<u32> {
    let flat = timeline.launch.as_ref().and_then(|launch| Some(*launch.workgroup_threads.as_ref()?.end()));
    if !definition(timeline)?.contains(REQUIRED_SIZE) {
        return flat;
    }
    // A log has the name of the node and not the node, and every workgroup has one thread.
    Some(required_width(timeline).unwrap_or(1).min(flat.unwrap_or(u32::MAX)))
}

/// The 32 of `!reqd_work_group_size !0` and `!0 = !{i32 32, i32 4, i32 1}`. llc's own dump numbers the nodes anew.
fn required_width(timeline: &Timeline) -> Option<u32> {
    let mut lines = timeline.module.as_ref()?.text.lines().map(str::trim_start);
    let head = lines.clone().find(|line| ir::defined_name(line).as_ref() == Some(&timeline.name))?;
    let node = head.split_once(REQUIRED_SIZE)?.1.split([' ', '{']).next()?;
    let sizes = lines.find_map(|line| line.strip_prefix(node)?.trim_start().strip_prefix('='))?;
    sizes.split(',').next()?.rsplit(' ').next()?.parse().ok()
}

/// The dump does not say what a live-in means, but the loads of arguments show it.
fn argument_pointer(function: &Function, convention: &KernelConvention) -> Option<RegPart> {
    for at in function.instr_indices() {
        let instr = function.instr(at);
        if !instr.memory_operands.is_empty()
            && (convention.loads_argument)(instr.memory_span.of(function.text(at)))
            && let Some(base) = instr.source_regs().next()
            && let Some(part) = incoming_register(function, at, base)
            && part.lane_count() == 2
        {
            return Some(part);
        }
    }
    None
}

/// The register whose value on entry an operand holds, if only copies lie between them.
fn incoming_register<'a>(function: &'a Function, mut at: InstrIdx, mut operand: &'a RegOperand) -> Option<RegPart> {
    for _ in 0..MOST_COPIES {
        let part = function.part(operand)?;
        let writes = |earlier: &InstrIdx| function.parts(function.instr(*earlier).defs()).any(|def| def.overlaps(part));
        match function.instr_indices().take_while(|&earlier| earlier < at).filter(writes).last() {
            None => return operand.physical(),
            Some(copy) if function.op(copy) == Op::Move => {
                at = copy;
                operand = function.instr(copy).source_regs().next()?;
            }
            Some(_) => return None,
        }
    }
    None
}
