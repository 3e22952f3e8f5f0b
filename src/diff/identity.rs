//! Finds which line of one stage became which line of the next. MIR has no instruction ids.
//!
//! Pairs are made in rounds, from the surest evidence to the weakest. Each round works in the gaps that the earlier
//! ones left, and those pairs teach how registers were renamed, which tells look-alike copies apart.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::Numbering;
use super::pairs::{MOST_CELLS, Pairs, best_alignment, common_subsequence, increasing};
use super::renaming::Renaming;
use crate::mir::{BlockIdx, Function, Instr, Operand, Syntax};
use crate::target::Op;

#[derive(Clone, Copy)]
struct Item<'a> {
    text: &'a str,
    instr: Option<&'a Instr>,
    exact: u64,
    shape: u64,
    block: Option<BlockIdx>,
}

impl Item<'_> {
    /// The shape with its subregister indices. `None` if it has none.
    fn indexed_shape(&self) -> Option<u64> {
        let indices = self.instr?.regs().map(|reg| reg.lanes.filter(|_| reg.has_index));
        let mut hasher = FxHasher::default();
        indices.clone().any(|index| index.is_some()).then(|| {
            indices.for_each(|index| index.hash(&mut hasher));
            hasher.finish() ^ self.shape
        })
    }

    fn is_copy(&self) -> bool {
        self.instr.is_some_and(|instr| matches!(instr.opcode.name, "COPY" | "IMPLICIT_DEF" | "KILL"))
    }
}

fn items(function: &Function) -> Vec<Item<'_>> {
    let (start, mut block) = (function.body.code_start(), None);
    let item = |(at, line): (usize, &'_ crate::mir::Line)| -> (Option<BlockIdx>, u64) {
        let kind = match (at >= start).then(|| line.syntax()) {
            None => 0,
            Some(Syntax::Header(_)) => {
                block = function.block_on_line(at);
                1
            }
            Some(Syntax::Successors(_)) => 2,
            Some(Syntax::LiveIns(_)) => 3,
            Some(Syntax::BundleEnd) => 4,
            Some(Syntax::Comment | Syntax::Instr(_)) => 5,
        };
        (block, kind)
    };
    let lines = function.body.lines.iter();
    let placed = lines.clone().enumerate().map(item).zip(lines);
    placed
        .map(|((block, kind), line)| {
            let instr = (kind == 5).then(|| line.instr()).flatten();
            let (exact, shape) = instr.map_or((line.key().short(), kind), |instr| (instr.exact_key, instr.shape_key));
            Item { text: line.text(), instr, exact, shape, block }
        })
        .collect()
}

struct Matcher<'a> {
    functions: [&'a Function; 2],
    old: Vec<Item<'a>>,
    new: Vec<Item<'a>>,
    pairs: Pairs,
    /// The old lines, with their blocks in the order of the new side.
    order: Vec<usize>,
    /// For each old block.
    new_block: Vec<Option<BlockIdx>>,
    renaming: Renaming,
    numbering: Numbering,
    guesses: Vec<usize>,
}

/// The pairs, and the new lines whose pair is a guess.
pub fn pair_lines(old: &Function, new: &Function, numbering: Numbering) -> (Pairs, Vec<usize>) {
    let mut matcher = Matcher {
        functions: [old, new],
        old: items(old),
        new: items(new),
        pairs: Pairs::new(old.body.lines.len(), new.body.lines.len()),
        order: (0..old.body.lines.len()).collect(),
        new_block: vec![None; old.block_count()],
        renaming: Renaming::default(),
        numbering,
        guesses: Vec::new(),
    };
    matcher.run();
    (matcher.pairs, matcher.guesses)
}

/// The free lines of both sides between two neighbouring pairs.
type Gap = (Vec<usize>, Vec<usize>);

type Lines = SmallVec<[usize; 1]>;

impl Matcher<'_> {
    fn run(&mut self) {
        if self.numbering == Numbering::Shared {
            self.unique_lines();
            self.blocks();
            self.retarget();
            self.in_gaps(|item| item.instr.map(|_| item.exact));
            self.repeated_lines();
            self.moved_results();
        } else {
            self.same_opcodes();
        }
        self.likeness(|item| !item.is_copy());
        self.renaming = Renaming::learn(self.functions[0], self.functions[1], &self.pairs);
        self.renamed_lines();
        self.likeness(|_| true);
        self.equal_leftovers();
        self.rewritten();
    }

    /// Coalescing deletes copies and gives the rest other indices. Splitting adds copies, and keeps the indices.
    fn keeps_indices(&self) -> bool {
        self.functions[1].instr_count() >= self.functions[0].instr_count()
    }

    fn free_old(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied().filter(|&at| self.pairs.new_of(at).is_none())
    }

    fn free_new(&self) -> impl Iterator<Item = usize> {
        (0..self.new.len()).filter(|&at| self.pairs.old_of(at).is_none())
    }

    /// The free lines of both sides, grouped by key. Lines without a key are left out.
    fn groups<K: Hash + Eq>(
        &self,
        old_key: impl Fn(&Item) -> Option<K>,
        new_key: impl Fn(&Item) -> Option<K>,
    ) -> Vec<(Lines, Lines)> {
        let (mut numbers, mut groups) = (FxHashMap::default(), Vec::<(Lines, Lines)>::new());
        for (at, key) in self.free_old().filter_map(|at| Some((at, old_key(&self.old[at])?))) {
            let number = *numbers.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(number + 1), Default::default);
            groups[number].0.push(at);
        }
        for (at, &number) in self.free_new().filter_map(|at| Some((at, numbers.get(&new_key(&self.new[at])?)?))) {
            groups[number].1.push(at);
        }
        groups
    }

    fn join_unique(&mut self, groups: Vec<(Lines, Lines)>) {
        for (old, new) in groups {
            if let ([old], [new]) = (&old[..], &new[..]) {
                self.pairs.join(*old, *new);
            }
        }
    }

    fn join_in_order(&mut self, groups: Vec<(Lines, Lines)>) {
        for (old, new) in groups.into_iter().flat_map(|(old, new)| old.into_iter().zip(new)) {
            self.pairs.join(old, new);
        }
    }

    /// Code that was only read back or renumbered lines up one to one.
    fn same_opcodes(&mut self) {
        let [old, new] = self.functions;
        let both = || old.instr_indices().zip(new.instr_indices());
        if old.instr_count() == new.instr_count()
            && both().all(|(a, b)| old.instr(a).opcode.name == new.instr(b).opcode.name)
        {
            both().for_each(|(a, b)| _ = self.pairs.join(old.line_of(a), new.line_of(b)));
        }
    }

    /// A branch is left out: once blocks are renumbered, its text may be another branch's.
    fn unique_lines(&mut self) {
        let key = |item: &Item| {
            item.instr.filter(|instr| instr.branch_targets().next().is_none()).map(|instr| instr.exact_key)
        };
        self.join_unique(self.groups(key, key));
    }

    /// Pairs the blocks that share most instructions, then those that kept their header.
    fn blocks(&mut self) {
        let [old, new] = self.functions;
        let mut votes = FxHashMap::<(BlockIdx, BlockIdx), (u32, usize)>::default();
        for (a, b) in self.pairs.iter() {
            if let (Some(from), Some(to)) = (self.old[a].block, self.new[b].block) {
                votes.entry((from, to)).or_insert((0, a + b)).0 += 1;
            }
        }
        let header = |function: &Function, block| function.block(block).lines.start as usize;
        let same_header = |(from, to)| self.old[header(old, from)].exact == self.new[header(new, to)].exact;
        let mut ranked: Vec<_> = votes
            .into_iter()
            .map(|(pair, (count, first))| (!same_header(pair), u32::MAX - count, first, pair))
            .collect();
        ranked.sort_unstable();
        let renumbered = ranked.iter().filter(|vote| vote.0).count() * 2 > ranked.len();
        let numbered = old.block_indices().filter_map(|from| Some((from, new.block_numbered(old.block(from).number)?)));
        let numbered: Vec<_> = numbered.filter(|&pair| !renumbered && same_header(pair)).collect();
        for (from, to) in ranked.into_iter().map(|vote| vote.3).chain(numbered) {
            if self.pairs.join(header(old, from), header(new, to)) {
                self.new_block[from.index()] = Some(to);
            }
        }
        let mut place = None;
        let mut places = |block: &Option<BlockIdx>| {
            place = block.or(place);
            place
        };
        let places: Vec<_> = self.new_block.iter().map(&mut places).collect();
        self.order.sort_by_key(|&at| self.old[at].block.and_then(|block| places[block.index()]));
    }

    /// Makes the keys of branches and PHIs name blocks by what they became, whatever their numbers.
    fn retarget(&mut self) {
        let [old, new] = self.functions;
        let rekey = |item: &mut Item, target: &dyn Fn(u32) -> Option<BlockIdx>| {
            let Some(instr) = item.instr.filter(|instr| instr.operands.iter().any(|operand| operand.block().is_some()))
            else {
                return;
            };
            let mut hasher = FxHasher::default();
            instr.shape_key.hash(&mut hasher);
            for operand in &instr.operands {
                (operand.block().map(target), operand.reg().map(|reg| (reg.reg, reg.lanes))).hash(&mut hasher);
            }
            item.exact = hasher.finish();
        };
        self.old.iter_mut().for_each(|item| rekey(item, &|number| self.new_block[old.block_numbered(number)?.index()]));
        self.new.iter_mut().for_each(|item| rekey(item, &|number| new.block_numbered(number)));
    }

    fn gaps(&self) -> Vec<Gap> {
        let mut rank = vec![0; self.old.len()];
        self.order.iter().enumerate().for_each(|(position, &at)| rank[at] = position);
        let anchors = increasing(self.pairs.iter().map(|(old, new)| (rank[old], new)));
        let (mut gaps, mut from) = (Vec::new(), (0, 0));
        for to in anchors.into_iter().chain([(self.old.len(), self.new.len())]) {
            if from.0 < to.0 && from.1 < to.1 {
                let old = self.order[from.0..to.0].iter().copied().filter(|&at| self.pairs.new_of(at).is_none());
                gaps.push((old.collect(), (from.1..to.1).filter(|&at| self.pairs.old_of(at).is_none()).collect()));
            }
            from = (to.0 + 1, to.1 + 1);
        }
        gaps
    }

    fn in_gaps(&mut self, key: impl Fn(&Item) -> Option<u64>) {
        self.gaps().into_iter().for_each(|gap| self.in_gap(gap, &key));
    }

    fn in_gap(&mut self, (mut old, mut new): Gap, key: impl Fn(&Item) -> Option<u64>) {
        old.retain(|&at| key(&self.old[at]).is_some());
        new.retain(|&at| key(&self.new[at]).is_some());
        if !old.is_empty() && !new.is_empty() {
            for (a, b) in
                common_subsequence(old.iter().map(|&at| key(&self.old[at])), new.iter().map(|&at| key(&self.new[at])))
            {
                self.pairs.join(old[a], new[b]);
            }
        }
    }

    /// Equal lines that moved within their block keep their order.
    fn repeated_lines(&mut self) {
        let old_key = |item: &Item| Some((item.instr.map(|_| item.exact)?, self.new_block[item.block?.index()]?));
        let groups = self.groups(old_key, |item| Some((item.instr.map(|_| item.exact)?, item.block?)));
        self.join_in_order(groups.into_iter().filter(|(old, new)| old.len() == new.len()).collect());
    }

    /// The one instruction with this opcode that writes this virtual register, wherever it went.
    fn moved_results(&mut self) {
        let key = |item: &Item| {
            let (instr, result) = (item.instr?, item.instr?.result()?);
            (result.reg.is_virtual() && !item.is_copy()).then_some((instr.opcode.name, result.reg, result.lanes))
        };
        self.join_unique(self.groups(key, key));
    }

    fn renamed_lines(&mut self) {
        let [old, new] = self.functions;
        let old_key =
            |item: &Item| Some((self.renaming.key_after(old, item.instr?)?, self.new_block[item.block?.index()]));
        let known = |block: BlockIdx| Some(block).filter(|_| self.numbering == Numbering::Shared);
        let groups =
            self.groups(old_key, |item| Some((Renaming::default().key_after(new, item.instr?)?, known(item.block?))));
        self.join_unique(groups);
    }

    /// Pairs lines of equal opcode in each gap, so that as many operands as possible agree.
    fn likeness(&mut self, wanted: impl Fn(&Item) -> bool) {
        let is_large = |gap: &Gap| gap.0.len() * gap.1.len() > MOST_CELLS;
        let keeps_indices = self.keeps_indices();
        // Splits a large gap at its surest lines, and failing that at lines of any equal shape.
        for surest in [true, false] {
            for gap in self.gaps().into_iter().filter(is_large).filter(|_| !surest && keeps_indices) {
                self.in_gap(gap, |item| item.indexed_shape().filter(|_| wanted(item)));
            }
            let sure = |item: &Item| !item.is_copy() && item.instr.is_none_or(|instr| instr.op == Op::Other);
            for gap in self.gaps().into_iter().filter(is_large) {
                self.in_gap(gap, |item| (wanted(item) && (sure(item) || !surest)).then_some(item.shape));
            }
        }
        for (mut old, mut new) in self.gaps().into_iter().filter(|gap| !is_large(gap)) {
            old.retain(|&at| wanted(&self.old[at]));
            new.retain(|&at| wanted(&self.new[at]));
            for (a, b) in best_alignment(old.len(), new.len(), |a, b| self.score(&self.old[old[a]], &self.new[new[b]]))
            {
                self.pairs.join(old[a], new[b]);
                let (before, after) = (&self.old[old[a]], &self.new[new[b]]);
                let same_indices = before.indexed_shape().is_some() && before.indexed_shape() == after.indexed_shape();
                let unexplained = old.len() != new.len()
                    && !same_indices
                    && before.instr.is_some()
                    && self.agreement(before, after).0 == 0;
                self.guesses
                    .extend((unexplained && (before.is_copy() || before.shape != after.shape)).then_some(new[b]));
            }
        }
    }

    fn score(&self, old: &Item, new: &Item) -> u32 {
        match (old.instr, new.instr) {
            (None, None) if old.exact == new.exact => 12,
            (None, None) if old.shape == new.shape => 8,
            (Some(a), Some(b)) if std::ptr::eq(a.opcode, b.opcode) => {
                let (agreeing, total) = self.agreement(old, new);
                let vanishes = self.renaming.is_identity_copy(self.functions[0], a);
                let same_indices =
                    self.keeps_indices() && old.indexed_shape().is_some() && old.indexed_shape() == new.indexed_shape();
                (if vanishes { 1 } else { 4 })
                    + 8 * u32::from(old.shape == new.shape)
                    + 16 * u32::from(same_indices)
                    + 24 * agreeing / total.max(1)
            }
            _ => 0,
        }
    }

    /// How many of the explicit register operands are the same or a known renaming, and how many there are.
    fn agreement(&self, old: &Item, new: &Item) -> (u32, u32) {
        let (Some(a), Some(b)) = (old.instr, new.instr) else { return (0, 0) };
        let explicit = |operand: &&Operand| operand.reg().is_some_and(|reg| !reg.is_implicit());
        let agrees = |(x, y): &(&Operand, &Operand)| {
            let same = self.numbering == Numbering::Shared
                && x.reg().map(|reg| reg.name.of(old.text)) == y.reg().map(|reg| reg.name.of(new.text));
            same || self.renaming.maps(self.functions, x, y)
        };
        let operands = a.operands.iter().zip(&b.operands).filter(|(x, _)| explicit(x));
        (operands.clone().filter(agrees).count() as u32, operands.count() as u32)
    }

    /// Equal instructions anywhere, as after hoisting, sinking or tail merging.
    fn equal_leftovers(&mut self) {
        let key = |item: &Item| item.instr.map(|_| item.exact);
        let groups = self.groups(key, key);
        self.guesses.extend(
            groups
                .iter()
                .filter(|(old, new)| old.len() + new.len() > 2)
                .flat_map(|(old, new)| new.iter().take(old.len())),
        );
        self.join_in_order(groups);
    }

    /// An instruction that got another opcode in place: the same result, or the same stem such as `V_ADD_U32`.
    fn rewritten(&mut self) {
        let stem = |instr: &Instr| {
            ["_term", "_e32", "_e64"]
                .iter()
                .find_map(|suffix| instr.opcode.name.strip_suffix(suffix))
                .unwrap_or(instr.opcode.name)
        };
        for (old, new) in self.gaps().into_iter().filter(|gap| gap.0.len() * gap.1.len() <= MOST_CELLS) {
            let score = |a: usize, b: usize| {
                let (Some(x), Some(y)) = (self.old[old[a]].instr, self.new[new[b]].instr) else { return 0 };
                let result = |instr: &Instr| instr.result().map(|result| (result.reg, result.lanes));
                let same_result = result(x).is_some() && result(x) == result(y) && self.numbering == Numbering::Shared;
                // A control-flow pseudo is expanded, and no one of its parts is it.
                let is_whole =
                    y.op != Op::Bundle && !matches!(x.op, Op::Bundle | Op::If | Op::Else | Op::IfBreak) || x.op == y.op;
                2 * u32::from(same_result && is_whole) + u32::from(stem(x) == stem(y))
            };
            for (a, b) in best_alignment(old.len(), new.len(), score) {
                self.pairs.join(old[a], new[b]);
            }
        }
    }
}
