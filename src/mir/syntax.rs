//! What the grammar yields: names and numbers, with no meaning on any target.

use std::ops::Range;

use super::literal::Literal;
use super::{InstrFlags, RegFlags};
use crate::target::{GenericType, Reg, RegMask};

/// Byte offsets in a line's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn of(self, text: &str) -> &str {
        &text[self.range()]
    }
}

#[derive(Debug)]
pub enum LineSyntax<'a> {
    /// `bb.3.name:`, with its number.
    Header(u32),
    Successors(Vec<u32>),
    LiveIns(Vec<LiveIn<'a>>),
    Instr(InstrSyntax<'a>),
    BundleEnd,
    Comment,
    NotUnderstood,
}

/// `$vgpr0_vgpr1:0x000000000000000C`
#[derive(Debug)]
pub struct LiveIn<'a> {
    pub register: &'a str,
    pub lane_mask: Option<u64>,
}

#[derive(Debug)]
pub struct InstrSyntax<'a> {
    pub flags: InstrFlags,
    pub opcode: Span,
    /// The results first.
    pub operands: Vec<OperandSyntax<'a>>,
    /// The memory operands, from `::` on.
    pub memory: Span,
    /// What follows `;`.
    pub comment: &'a str,
}

#[derive(Debug)]
pub struct OperandSyntax<'a> {
    pub span: Span,
    pub value: ValueSyntax<'a>,
}

#[derive(Debug, PartialEq)]
pub enum ValueSyntax<'a> {
    Register(RegisterSyntax<'a>),
    Immediate(i64),
    Block(u32),
    Slot(Reg),
    /// `%subreg.sub0`
    SubregIndex(&'a str),
    /// A bare word may name a mask, and only the target knows.
    RegMask(RegMask<'a>),
    Literal(Literal),
}

/// `undef %1.sub2:vreg_128(s128)`
#[derive(Debug, PartialEq)]
pub struct RegisterSyntax<'a> {
    pub flags: RegFlags,
    pub name: RegisterName<'a>,
    /// The register with its index.
    pub name_span: Span,
    /// A class or a bank. Empty if there is none.
    pub class: &'a str,
    pub generic_type: Option<GenericType>,
    /// The position of the result that it shares a register with.
    pub tied_to: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RegisterName<'a> {
    Physical(&'a str),
    Virtual { name: &'a str, index: Option<&'a str> },
}
