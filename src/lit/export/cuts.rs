//! The parts of a test that can be left out. Whether one may go is for llc to say, in `simplify.rs`.

use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cut {
    /// Whatever in the IR module the functions do not reach.
    Unused,
    /// Another function than the one under test. It becomes a declaration if it is called.
    Function(String),

    /// Debug instructions and locations, and the tables that go with them.
    DebugInfo,
    /// `bb.1.loop` and `bb.1 (%ir-block.4)` become `bb.1`.
    BlockNames,
    /// `%stack.0.buffer` becomes `%stack.0`.
    StackNames,
    /// `successors: %bb.1(0x7c000000)` becomes `successors: %bb.1`.
    BranchWeights,
    /// `(load (s32) from %ir.p + 4)` becomes `(load (s32))`.
    Pointers,
    /// One kind of metadata, such as `!tbaa`, on memory operands and in the IR.
    Attachment(String),
    /// `implicit $vcc_lo` becomes the `implicit $vcc` that llc asks for on reading, which is held here.
    PartOfImplicit(String),

    /// All of a function's IR but the addresses that its MIR still names.
    IrBody,
    /// The file's name, the data layout, the triple, which moves to the RUN line, and module-level assembly.
    Preamble,
    /// The processor and its features move from the attributes to the RUN line.
    Subtarget,
    /// The `-name` entries among those features.
    DisabledFeatures,
    /// One of a long list of `+name` entries, which the processor may well imply.
    Feature(String),
    /// Global variables become declarations.
    Initializers,
    /// Callees become `declare void @g()`.
    Prototypes,
    /// The attributes of calls and declarations.
    OtherAttributes,
    /// One function attribute.
    Attribute(String),
    /// A linkage, a calling convention, a section or the like.
    Qualifier(String),
    /// The function's result, and the parameters that nothing names.
    Signature,
    /// The attributes of a stub's parameters, but for `noalias`.
    ParameterAttributes,
    /// Such as `!llvm.ident`.
    NamedMetadata(String),
    /// The node of one entry in `!llvm.module.flags`.
    ModuleFlag(String),

    /// Such as `alignment` or `frameInfo.hasCalls`.
    Field(String),
    /// The entries of `registers:` that the code does not name.
    UnusedRegisters,
    /// One of [`REGISTER_TABLE_PARTS`] stretches of the other entries.
    Registers(usize),
    /// The gaps between the numbers of the virtual registers.
    Numbering,
}

/// The table fixes the order in which llc creates the registers, and an allocator breaks ties by that order. Often only
/// a few registers are concerned, but trying them one by one would take too many runs.
pub const REGISTER_TABLE_PARTS: usize = 8;

pub type Cuts = BTreeSet<Cut>;
