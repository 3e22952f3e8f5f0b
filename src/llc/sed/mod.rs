//! sed's `s` command, done without starting sed.
//!
//! The result is that of GNU sed in the C locale, which is how lit runs it. Whatever else a line asks of sed is refused.
//! Each error is a phrase that follows "the RUN line ".

mod matcher;
mod pattern;
mod script;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::{Duration, Instant};

use super::lit::{self, Paths};
use super::process::Cancel;
use crate::text::limits::{MAX_LINE_BYTES, MAX_SOURCE_BYTES};
use matcher::Matcher;
use script::{Piece, Substitution};

/// Bytes beyond ASCII stand this far up, among Unicode's private characters. There each is one character, which is no
/// letter and has no other case, as in the C locale.
const HIGH_BYTES: u32 = 0xe000;

/// How often a pattern may be tried on one input. Ordinary scripts need a few tries for each line.
const MOST_TRIES: u64 = 50_000_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sed {
    /// With lit's `%s` and `%p` still in them.
    scripts: Vec<String>,
    /// `-E`
    is_extended: bool,
}

impl Sed {
    /// Also gives the file that sed reads in place of standard input.
    pub(super) fn parse(args: &[String]) -> Result<(Self, Option<&str>), String> {
        let mut sed = Self::default();
        let mut operands = Vec::new();
        let mut words = args.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "-" || !word.starts_with('-') {
                operands.push(word);
            } else {
                sed.take_flag(word, &mut words)?;
            }
        }
        if sed.scripts.is_empty() {
            if operands.is_empty() {
                return Err("gives sed no script".into());
            }
            sed.scripts.push(operands.remove(0).into());
        }
        if operands.len() > 1 {
            return Err("gives sed several files, and mirdbg's sed reads one".into());
        }
        if let Some(script) = sed.scripts.iter().find(|script| lit::has_configured_substitution(script)) {
            return Err(format!("needs lit to fill in `{script}`"));
        }
        // The real paths are not known yet, and any will do to find what is refused.
        sed.substitutions(Paths::new(Path::new("/test"), Path::new("/scratch")))?;
        Ok((sed, operands.pop()))
    }

    fn take_flag<'a>(&mut self, word: &'a str, later_words: &mut impl Iterator<Item = &'a str>) -> Result<(), String> {
        let short_form = match word {
            "--regexp-extended" => "-E".to_owned(),
            "--expression" => "-e".to_owned(),
            _ => match word.strip_prefix("--expression=") {
                Some(script) => format!("-e{script}"),
                None => word.to_owned(),
            },
        };
        // Letters may be grouped, as in `-Ee`.
        let letters = &short_form[1..];
        let rest = letters.trim_start_matches(['E', 'r']);
        self.is_extended |= rest.len() < letters.len();
        match rest.strip_prefix('e') {
            Some("") => self.scripts.push(later_words.next().ok_or("gives sed `-e` without a script")?.into()),
            Some(script) => self.scripts.push(script.into()),
            None if rest.is_empty() => {}
            None => return Err(format!("gives sed `{word}`, and mirdbg's sed takes only -e and -E")),
        }
        Ok(())
    }

    fn substitutions(&self, paths: Paths) -> Result<Vec<Substitution>, String> {
        let mut substitutions = Vec::new();
        for written in &self.scripts {
            match script::parse(&widen(paths.substitute(written).as_bytes()), self.is_extended) {
                Ok(parsed) => substitutions.extend(parsed),
                Err(what) => return Err(format!("gives sed `{written}`, and mirdbg's sed refuses {what}")),
            }
        }
        Ok(substitutions)
    }

    /// The words that make a real sed do the same.
    pub fn words(&self, paths: Paths) -> Vec<String> {
        let mut words = vec!["sed".to_owned()];
        if self.is_extended {
            words.push("-E".into());
        }
        for script in &self.scripts {
            words.extend(["-e".into(), paths.substitute(script)]);
        }
        words
    }

    pub fn run(
        &self,
        input: &[u8],
        paths: Paths,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Vec<u8>, String> {
        let mut commands = Vec::new();
        for substitution in self.substitutions(paths)? {
            commands.push((Matcher::new(&substitution.pattern)?, substitution));
        }
        let mut budget = Budget { tries: 0, started: Instant::now(), timeout, cancel };
        let mut output = Vec::with_capacity(input.len());
        for whole_line in input.split_inclusive(|&byte| byte == b'\n') {
            let content = whole_line.strip_suffix(b"\n").unwrap_or(whole_line);
            let mut line = widen(content);
            for (matcher, substitution) in &commands {
                if let Some(changed) = substitute(&line, matcher, substitution, &mut budget)? {
                    line = changed;
                }
            }
            output.extend(line.chars().map(narrow));
            output.extend(&whole_line[content.len()..]);
            if output.len() as u64 > MAX_SOURCE_BYTES {
                return Err(format!("makes sed write more than the limit of {} GiB", MAX_SOURCE_BYTES >> 30));
            }
        }
        Ok(output)
    }
}

/// Ends a run that takes too long. No process does the work, so there is none to kill.
struct Budget<'a> {
    tries: u64,
    started: Instant,
    timeout: Option<Duration>,
    cancel: &'a Cancel,
}

impl Budget<'_> {
    fn spend_a_try(&mut self) -> Result<(), String> {
        self.tries += 1;
        let is_late = self.timeout.is_some_and(|timeout| self.started.elapsed() > timeout);
        if is_late || self.tries > MOST_TRIES || self.cancel.is_cancelled() {
            return Err("gives sed a script that takes too long".into());
        }
        Ok(())
    }
}

/// `None` if nothing is replaced.
fn substitute(
    line: &str,
    matcher: &Matcher,
    substitution: &Substitution,
    budget: &mut Budget,
) -> Result<Option<String>, String> {
    let mut result = String::new();
    let mut copied_up_to = 0;
    let mut count = 0;
    let mut previous_end = None;
    let mut from = 0;
    while let Some(found) = matcher.find(line, from, budget)? {
        // `s/a*/x/g` makes `xbx` of `ab`: nothing is found right after a match.
        if !found.range.is_empty() || previous_end != Some(found.range.start) {
            count += 1;
            if count >= substitution.first_match {
                result += &line[copied_up_to..found.range.start];
                copied_up_to = found.range.end;
                for piece in &substitution.replacement {
                    match *piece {
                        Piece::Literal(c) => result.push(c),
                        Piece::Group(number) => result += found.groups[number],
                    }
                    if result.len() > MAX_LINE_BYTES {
                        return Err(format!("makes sed write a line over the limit of {} MiB", MAX_LINE_BYTES >> 20));
                    }
                }
                if !substitution.is_global {
                    break;
                }
            }
        }
        previous_end = Some(found.range.end);
        from = found.range.end;
        if found.range.is_empty() {
            let Some(next) = line[from..].chars().next() else { break };
            from += next.len_utf8();
        }
    }
    if count < substitution.first_match {
        return Ok(None);
    }
    Ok(Some(result + &line[copied_up_to..]))
}

/// One character for each byte.
fn widen(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        if byte.is_ascii() {
            text.push(char::from(byte));
        } else {
            text.extend(char::from_u32(HIGH_BYTES + u32::from(byte)));
        }
    }
    text
}

/// The byte that [`widen`] made this character of. It is the low byte either way.
fn narrow(c: char) -> u8 {
    u32::from(c) as u8
}
