//! Finds the match that POSIX asks for: of those that start first, the longest.
//!
//! fancy-regex gives the first that it comes upon, so `a|ab` finds only the `a` of `ab`. Where a pattern has such choices,
//! each later end is tried too.

use std::ops::Range;

use fancy_regex::{Captures, Regex, RegexBuilder};

use super::Budget;
use super::pattern::Pattern;

const MOST_BACKTRACKING: usize = 1_000_000;

pub struct Matcher {
    first: Regex,
    /// Empty unless the pattern has choices.
    exact: Vec<Exact>,
}

/// Matches one whole stretch of a line. Anchors need to see its neighbours, so it takes those along where there are any.
struct Exact {
    regex: Regex,
    has_left_neighbour: bool,
    has_right_neighbour: bool,
}

pub struct Match<'a> {
    pub range: Range<usize>,
    /// The first is the whole match. A group that took no part is empty.
    pub groups: Vec<&'a str>,
}

impl Matcher {
    pub fn new(pattern: &Pattern) -> Result<Self, String> {
        let case = if pattern.ignores_case { "i" } else { "" };
        let core = format!("(?{case}:{})", pattern.translated);
        let mut matcher = Self { first: compile(&core)?, exact: Vec::new() };
        if pattern.has_choices {
            let neighbour = |is_there| if is_there { "(?s:.)" } else { "" };
            for has_left_neighbour in [false, true] {
                for has_right_neighbour in [false, true] {
                    let (left, right) = (neighbour(has_left_neighbour), neighbour(has_right_neighbour));
                    let regex = compile(&format!(r"\A{left}{core}{right}\z"))?;
                    matcher.exact.push(Exact { regex, has_left_neighbour, has_right_neighbour });
                }
            }
        }
        Ok(matcher)
    }

    pub fn find<'a>(&self, line: &'a str, from: usize, budget: &mut Budget) -> Result<Option<Match<'a>>, String> {
        budget.spend_a_try()?;
        let Some(captures) = self.first.captures_from_pos(line, from).map_err(too_hard)? else { return Ok(None) };
        let Some(first) = captures.get(0) else { return Ok(None) };
        let mut end = if self.exact.is_empty() { first.end() } else { line.len() };
        while end > first.end() {
            budget.spend_a_try()?;
            if let Some(longer) = self.exactly(line, first.start()..end)? {
                return Ok(Some(longer));
            }
            end = line.floor_char_boundary(end - 1);
        }
        Ok(Some(Match::new(line, first.range(), &captures)))
    }

    fn exactly<'a>(&self, line: &'a str, range: Range<usize>) -> Result<Option<Match<'a>>, String> {
        let start = line.floor_char_boundary(range.start.saturating_sub(1));
        let end = line.ceil_char_boundary(range.end + 1);
        for exact in &self.exact {
            if exact.has_left_neighbour == (start < range.start)
                && exact.has_right_neighbour == (end > range.end)
                && let Some(captures) = exact.regex.captures(&line[start..end]).map_err(too_hard)?
            {
                return Ok(Some(Match::new(line, range, &captures)));
            }
        }
        Ok(None)
    }
}

impl<'a> Match<'a> {
    fn new(line: &'a str, range: Range<usize>, captures: &Captures<'a>) -> Self {
        let mut groups = vec![&line[range.clone()]];
        for group in captures.iter().skip(1) {
            groups.push(group.map_or("", |group| group.as_str()));
        }
        Self { range, groups }
    }
}

fn compile(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern).backtrack_limit(MOST_BACKTRACKING).build().map_err(too_hard)
}

fn too_hard(error: fancy_regex::Error) -> String {
    format!("gives sed a pattern that is too hard for mirdbg's sed ({error})")
}
