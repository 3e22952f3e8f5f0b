//! Expands the `%if` of a RUN line.

use super::{Features, Truth, is_llc};
use crate::text::limits::MAX_NESTING;

pub struct Chosen {
    pub command: String,
    /// The conditions that could not be decided.
    pub guesses: Vec<Guess>,
}

pub struct Guess {
    pub condition: String,
    pub holds: bool,
}

/// `features` is `None` while no llc is known.
pub fn choose_branches(command: &str, features: Option<&Features>) -> Chosen {
    let mut command = command.to_owned();
    let mut guesses = Vec::new();
    for _ in 0..MAX_NESTING {
        let Some(conditional) = Conditional::last_in(&command) else { break };
        let holds = match features.and_then(|features| features.evaluate(conditional.condition)) {
            Some(Truth::True) => true,
            Some(Truth::False) => false,
            Some(Truth::Unknown) | None => {
                let holds = conditional.guess();
                guesses.push(Guess { condition: conditional.condition.into(), holds });
                holds
            }
        };
        let branch = if holds { conditional.then } else { conditional.otherwise };
        command = [conditional.before, branch, conditional.after].concat();
    }
    Chosen { command, guesses }
}

/// `BEFORE %if CONDITION %{ THEN %} %else %{ OTHERWISE %} AFTER`
struct Conditional<'a> {
    before: &'a str,
    condition: &'a str,
    then: &'a str,
    otherwise: &'a str,
    after: &'a str,
}

impl<'a> Conditional<'a> {
    /// The last `%if` holds no other.
    fn last_in(text: &'a str) -> Option<Self> {
        let (before, rest) = text.rsplit_once("%if ")?;
        let (condition, rest) = rest.split_once("%{")?;
        let (then, rest) = rest.split_once("%}")?;
        let (otherwise, after) = split_else(rest).unwrap_or(("", rest));
        Some(Self { before, condition: condition.trim(), then, otherwise, after })
    }

    /// Without the features of the build, one is taken to be there if it is a target or if its branch calls llc.
    fn guess(&self) -> bool {
        let asks_for_a_target = self.condition.ends_with("-registered-target") && !self.condition.starts_with('!');
        asks_for_a_target || self.then.split_whitespace().any(is_llc)
    }
}

fn split_else(text: &str) -> Option<(&str, &str)> {
    text.trim_start().strip_prefix("%else")?.trim_start().strip_prefix("%{")?.split_once("%}")
}
