//! Reads a script of `s` commands. Each error names what is refused.

use std::iter::Peekable;
use std::str::Chars;

use super::pattern::Pattern;

pub type Text<'a> = Peekable<Chars<'a>>;

pub const UNFINISHED: &str = "an `s` command that does not end";

/// `s/pattern/replacement/flags`
pub struct Substitution {
    pub pattern: Pattern,
    pub replacement: Vec<Piece>,
    /// The first match on a line that is replaced, from 1.
    pub first_match: usize,
    /// All later ones are replaced too.
    pub is_global: bool,
}

pub enum Piece {
    Literal(char),
    /// `\1`. Group 0 is `&`.
    Group(usize),
}

pub fn parse(script: &str, is_extended: bool) -> Result<Vec<Substitution>, String> {
    let mut text = script.chars().peekable();
    let mut substitutions = Vec::new();
    while let Some(c) = text.next() {
        match c {
            ';' | ' ' | '\t' => {}
            's' => substitutions.push(substitution(&mut text, is_extended)?),
            '/' | '\\' | '$' | '0'..='9' => return Err("addresses".into()),
            _ => return Err("all commands but `s`".into()),
        }
    }
    Ok(substitutions)
}

fn substitution(text: &mut Text, is_extended: bool) -> Result<Substitution, String> {
    let delimiter = text.next().ok_or(UNFINISHED)?;
    if !delimiter.is_ascii_punctuation() || delimiter == '\\' {
        return Err("a delimiter that is no punctuation mark".into());
    }
    let pattern = Pattern::read(text, delimiter, is_extended)?;
    let replacement = replacement(text, delimiter, &pattern)?;
    let mut substitution = Substitution { pattern, replacement, first_match: 1, is_global: false };
    let mut has_number = false;
    while let Some(flag) = text.next_if(|&c| c != ';') {
        match flag {
            ' ' | '\t' => {}
            'g' if !substitution.is_global => substitution.is_global = true,
            'i' | 'I' => substitution.pattern.ignores_case = true,
            '1'..='9' if !has_number => {
                let mut digits = String::from(flag);
                while let Some(digit) = text.next_if(char::is_ascii_digit) {
                    digits.push(digit);
                }
                substitution.first_match = digits.parse().map_err(|_| format!("the count {digits}"))?;
                has_number = true;
            }
            _ => return Err(format!("the flag `{flag}` there")),
        }
    }
    Ok(substitution)
}

/// Reads past the closing delimiter.
fn replacement(text: &mut Text, delimiter: char, pattern: &Pattern) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    loop {
        pieces.push(match text.next().ok_or(UNFINISHED)? {
            c if c == delimiter => return Ok(pieces),
            '&' => Piece::Group(0),
            '\\' => escaped_piece(text.next().ok_or(UNFINISHED)?, pattern)?,
            c => Piece::Literal(c),
        });
    }
}

fn escaped_piece(c: char, pattern: &Pattern) -> Result<Piece, String> {
    if let Some(number) = c.to_digit(10) {
        pattern.check_reference(number as usize)?;
        return Ok(Piece::Group(number as usize));
    }
    match c {
        'n' => Ok(Piece::Literal('\n')),
        't' => Ok(Piece::Literal('\t')),
        _ if c.is_ascii_alphabetic() => Err(format!("`\\{c}` in a replacement")),
        _ => Ok(Piece::Literal(c)),
    }
}
