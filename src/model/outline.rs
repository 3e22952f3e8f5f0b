//! The blocks of a function, nested by the loops and divergent regions that they are in.

use crate::analysis::Analysed;
use crate::analysis::exec::{Exec, Kind, Mark, Role};
use crate::mir::{BlockIdx, LineIdx};

use super::instr_above;

/// A loop or a region around some code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Enclosure {
    /// With the number of its header. Threads leave a divergent one at different times.
    Loop { header: u32, is_divergent: bool },
    /// One arm of a divergent branch, with its term in the exec mask's label: `%2`, or `~%2` for the else arm.
    Region(String),
}

pub enum OutlineItem {
    Block(BlockIdx),
    Enclosure(Enclosure),
}

pub struct OutlineEntry {
    pub item: OutlineItem,
    pub depth: usize,
    /// The block itself, or all that are listed under the enclosure.
    pub blocks: Vec<BlockIdx>,
}

/// From the outermost inwards. An instruction that changes exec is where it runs, before its change.
pub fn enclosures_on_line(stage: &Analysed, line: LineIdx) -> Vec<Enclosure> {
    let function = &*stage.function;
    let Some(block) = function.block_on_line(line) else { return Vec::new() };
    let mut regions = Vec::new();
    if let Some(exec) = stage.exec() {
        let mark = match function.instr_on_line(line).or_else(|| instr_above(function, block, line)) {
            Some(at) => exec.before(at),
            None => exec.at_start(block),
        };
        // A spill sets exec to a constant for a moment, and is still inside the regions of its block.
        regions = regions_of_mark(stage, exec, mark).unwrap_or_else(|| regions_of_block(stage, block));
    }
    with_loops(stage, block, regions)
}

/// `None` for a mask that does not tell which regions are open.
fn regions_of_mark(stage: &Analysed, exec: &Exec, mark: Mark) -> Option<Vec<String>> {
    if !matches!(mark.kind, Kind::Entry | Kind::Partial | Kind::Wqm) {
        return None;
    }
    let mut terms = exec.label_terms(stage, mark);
    // The first term is the mask that was started from. Loops come from the CFG, which has the uniform ones too.
    terms.remove(0);
    terms.retain(|term| !term.starts_with("loop") && !matches!(term.as_str(), "live" | "same"));
    if exec.depth(mark) == 0 {
        terms.clear();
    }
    Some(terms)
}

/// Those that hold all of the block. One that opens or closes a region thus stands outside it.
fn regions_of_block(stage: &Analysed, block: BlockIdx) -> Vec<String> {
    let Some(exec) = stage.exec() else { return Vec::new() };
    let function = &*stage.function;
    let mut marks = vec![exec.at_start(block)];
    marks.extend(function.instrs_of(block).map(|at| exec.before(at)));
    // What the last instruction does to exec shows only in the next block.
    if let Some(last) = function.instrs_of(block).next_back()
        && matches!(exec.role(last), Some(Role::Restore | Role::Else))
        && let Some(&next) = function.block(block).successors.first()
    {
        marks.push(exec.at_start(next));
    }
    marks.dedup();
    let mut common: Option<Vec<String>> = None;
    for mark in marks {
        let Some(mut regions) = regions_of_mark(stage, exec, mark) else { continue };
        if let Some(so_far) = &common {
            let shared = so_far.iter().zip(&regions).take_while(|(known, own)| known == own).count();
            regions.truncate(shared);
        }
        common = Some(regions);
    }
    common.unwrap_or_default()
}

/// A loop lies inside the regions that hold its header, and around the others.
fn with_loops(stage: &Analysed, block: BlockIdx, regions: Vec<String>) -> Vec<Enclosure> {
    let cfg = stage.cfg();
    let inner_first: Vec<_> = cfg.loops_around(block).collect();
    let mut regions = regions.into_iter();
    let mut regions_placed = 0;
    let mut enclosures = Vec::new();
    for own in inner_first.into_iter().rev() {
        let header = cfg.header(own);
        // Finding the header's regions walks the header, which is needless without any.
        if regions.len() > 0 {
            let outside = regions_of_block(stage, header).len().saturating_sub(regions_placed);
            enclosures.extend(regions.by_ref().take(outside).map(Enclosure::Region));
            regions_placed += outside;
        }
        let is_divergent = stage.exec().is_some_and(|exec| exec.divergent_loops().any(|other| other == own));
        enclosures.push(Enclosure::Loop { header: stage.function.block(header).number, is_divergent });
    }
    enclosures.extend(regions.map(Enclosure::Region));
    enclosures
}

/// The blocks keep their order, so an enclosure whose blocks do not stand together has several entries.
pub fn outline(stage: &Analysed) -> Vec<OutlineEntry> {
    let mut entries: Vec<OutlineEntry> = Vec::new();
    // The enclosures of the block before, each with the position of its entry.
    let mut open: Vec<(Enclosure, usize)> = Vec::new();
    for block in stage.function.block_indices() {
        let enclosures = with_loops(stage, block, regions_of_block(stage, block));
        let shared = open.iter().zip(&enclosures).take_while(|((known, _), own)| known == *own).count();
        open.truncate(shared);
        for enclosure in enclosures.into_iter().skip(shared) {
            let item = OutlineItem::Enclosure(enclosure.clone());
            entries.push(OutlineEntry { item, depth: open.len(), blocks: Vec::new() });
            open.push((enclosure, entries.len() - 1));
        }
        for &(_, position) in &open {
            entries[position].blocks.push(block);
        }
        entries.push(OutlineEntry { item: OutlineItem::Block(block), depth: open.len(), blocks: vec![block] });
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::analysed;

    fn drawn(body: &str) -> Vec<String> {
        let stage = analysed(body);
        let mut rows = Vec::new();
        for entry in outline(&stage) {
            let name = match entry.item {
                OutlineItem::Block(block) => format!("bb.{}", stage.function.block(block).number),
                OutlineItem::Enclosure(Enclosure::Loop { header, .. }) => format!("loop {header}"),
                OutlineItem::Enclosure(Enclosure::Region(term)) => term,
            };
            rows.push(format!("{}{name}", " ".repeat(entry.depth)));
        }
        rows
    }

    #[test]
    fn a_uniform_loop_stands_between_the_regions_around_it_and_those_inside() {
        let body = "bb.0:\nsuccessors: %bb.1, %bb.5\n%0:sreg_64 = SI_IF undef %1:sreg_64, %bb.5, implicit-def $exec\n\
            bb.1:\nsuccessors: %bb.2, %bb.3\n%2:sreg_64 = SI_IF undef %3:sreg_64, %bb.3, implicit-def $exec\n\
            bb.2:\nsuccessors: %bb.3\nS_NOP 0\n\
            bb.3:\nsuccessors: %bb.1, %bb.4\nSI_END_CF %2, implicit-def $exec\nS_CBRANCH_SCC1 %bb.1, implicit undef $scc\n\
            bb.4:\nsuccessors: %bb.5\nS_NOP 0\n\
            bb.5:\nsuccessors: %bb.6\nSI_END_CF %0, implicit-def $exec\nbb.6:\nS_ENDPGM 0";
        let expected = ["bb.0", "%1", " loop 1", "  bb.1", "  %3", "   bb.2", "  bb.3", " bb.4", "bb.5", "bb.6"];
        assert_eq!(drawn(body), expected);
    }
}
