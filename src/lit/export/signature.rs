//! The first line of an IR function, and the line of a global variable.

use super::cuts::{Cut, Cuts};
use super::tokens;

const LOCAL_LINKAGES: [&str; 2] = ["internal", "private"];
const SHARED_LINKAGES: [&str; 5] = ["linkonce", "linkonce_odr", "weak", "weak_odr", "available_externally"];
/// These start a clause after the parameters, and take the words that follow.
const CLAUSES: [&str; 8] = ["section", "partition", "comdat", "align", "gc", "prefix", "prologue", "personality"];

/// `define internal fastcc noundef i32 @f(i32 %a) unnamed_addr #0 section "s" !dbg !3 {`
pub struct Signature {
    /// Those before the result's type.
    qualifiers: Vec<String>,
    pub result: String,
    /// With its sigil and quotes.
    pub name: String,
    pub parameters: Vec<String>,
    /// Those after the parameters, with attribute groups and attachments.
    clauses: Vec<String>,
}

impl Signature {
    pub fn read(line: &str) -> Option<Self> {
        let words = tokens::split(line.trim_end_matches([' ', '{']), ' ');
        let name_at = words.iter().position(|word| word.starts_with('@'))?;
        let result_at = words[..name_at].iter().position(|word| starts_a_type(word))?;
        let (range, name) = tokens::names(words[name_at]).into_iter().next()?;
        let parameters = words[name_at][range.end..].strip_prefix('(')?.strip_suffix(')')?;
        Some(Self {
            qualifiers: grouped(words.get(1..result_at)?, |word| !tokens::is_number(word)),
            result: words[result_at..name_at].join(" "),
            name: name.into(),
            parameters: tokens::split(parameters, ',').into_iter().map(String::from).collect(),
            clauses: grouped(&words[name_at + 1..], starts_a_clause),
        })
    }

    pub fn qualifier_cuts(&self) -> Vec<Cut> {
        let clauses = self.clauses.iter().filter(|clause| !clause.starts_with(['#', '!']));
        self.qualifiers.iter().chain(clauses).map(|qualifier| Cut::Qualifier(qualifier.clone())).collect()
    }

    pub fn cut_qualifiers(&mut self, cuts: &Cuts) {
        self.qualifiers.retain(|qualifier| !cuts.contains(&Cut::Qualifier(qualifier.clone())));
        self.clauses.retain(|clause| !cuts.contains(&Cut::Qualifier(clause.clone())));
    }

    pub fn as_definition(&self) -> String {
        format!("{} {{", self.print("define"))
    }

    /// Without what only a definition may have.
    pub fn into_declaration(mut self) -> String {
        self.qualifiers.retain(|qualifier| !SHARED_LINKAGES.contains(&qualifier.as_str()));
        for qualifier in &mut self.qualifiers {
            if LOCAL_LINKAGES.contains(&qualifier.as_str()) {
                *qualifier = "dso_local".into();
            }
        }
        self.clauses.retain(|clause| clause.starts_with('#') || clause.starts_with("addrspace("));
        self.print("declare")
    }

    fn print(&self, keyword: &str) -> String {
        let mut words = vec![keyword.to_owned()];
        words.extend_from_slice(&self.qualifiers);
        words.push(format!("{} {}({})", self.result, self.name, self.parameters.join(", ")));
        words.extend_from_slice(&self.clauses);
        words.join(" ")
    }
}

fn starts_a_type(word: &str) -> bool {
    const NAMED: [&str; 12] = [
        "void",
        "ptr",
        "half",
        "bfloat",
        "float",
        "double",
        "fp128",
        "x86_fp80",
        "ppc_fp128",
        "x86_mmx",
        "x86_amx",
        "token",
    ];
    let word = word.trim_end_matches('*');
    let is_integer = word.strip_prefix('i').is_some_and(tokens::is_number);
    is_integer || NAMED.contains(&word) || word.starts_with(['%', '{', '<', '[']) || word.starts_with("target(")
}

fn starts_a_clause(word: &str) -> bool {
    let is_attachment = word.strip_prefix('!').is_some_and(|kind| !tokens::is_number(kind));
    is_attachment || word.starts_with('#') || word.starts_with("comdat(") || CLAUSES.contains(&word)
}

/// Joins each word that starts no group to the one before it.
fn grouped(words: &[&str], starts_group: impl Fn(&str) -> bool) -> Vec<String> {
    words.chunk_by(|_, next| !starts_group(next)).map(|group| group.join(" ")).collect()
}

/// Makes `@t = external dso_local constant [2 x i8], align 1` of `@t = private constant [2 x i8] c"a\00", align 1`.
pub fn global_as_declaration(line: &str) -> Option<String> {
    let pieces = tokens::split(line, ',');
    let words = tokens::split(pieces.first()?, ' ');
    let keyword_at = words.iter().position(|word| matches!(*word, "global" | "constant" | "alias" | "ifunc"))?;
    let mut kept = vec![words[0], "=", "external"];
    for &word in &words[..keyword_at] {
        if word == "dso_local" || LOCAL_LINKAGES.contains(&word) {
            kept.push("dso_local");
        } else if word == "hidden" || word.starts_with("thread_local") || word.starts_with("addrspace(") {
            kept.push(word);
        }
    }
    if matches!(words[keyword_at], "alias" | "ifunc") {
        return Some(format!("{} global i8", kept.join(" ")));
    }
    kept.extend(words.get(keyword_at..keyword_at + 2)?);
    // The type goes on in `ptr addrspace(1)` and in `void (i32)*`.
    kept.extend(
        words[keyword_at + 2..].iter().take_while(|word| word.starts_with('(') || word.starts_with("addrspace(")),
    );

    let mut declaration = kept.join(" ");
    for piece in &pieces[1..] {
        if piece.starts_with("align ") || piece.starts_with("!absolute_symbol ") {
            declaration += &format!(", {piece}");
        }
    }
    Some(declaration)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_prints_as_it_was_read_and_can_be_declared() {
        let line = "define internal fastcc align 4 ptr addrspace(1) @\"a b\"({ i8, i8 } %0, ...) unnamed_addr #1 comdat \
                    personality ptr @p !dbg !3 {";
        let signature = Signature::read(line).unwrap();
        assert_eq!(signature.as_definition(), line);
        assert_eq!(signature.qualifier_cuts().len(), 6);
        let declaration = "declare dso_local fastcc align 4 ptr addrspace(1) @\"a b\"({ i8, i8 } %0, ...) #1";
        assert_eq!(signature.into_declaration(), declaration);
    }

    #[test]
    fn a_global_loses_its_value() {
        let line = "@t = private unnamed_addr addrspace(4) constant [2 x i8] c\", \", section \"s\", align 1, !dbg !0";
        let declaration = "@t = external dso_local addrspace(4) constant [2 x i8], align 1";
        assert_eq!(global_as_declaration(line).as_deref(), Some(declaration));
    }
}
