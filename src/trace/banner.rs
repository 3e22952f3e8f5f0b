//! The line that llc prints above each dump.

const OPENING: &str = "*** IR Dump ";
const ON: &str = " on ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Before,
    After,
    /// Before any pass.
    Start,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Banner<'a> {
    pub when: When,
    pub name: &'a str,
    pub title: &'a str,
    pub function: Option<&'a str>,
    /// The pass changed nothing, and no dump follows.
    pub omitted: bool,
    /// The start of the dump, where llc forgot the line break.
    pub rest: &'a str,
}

/// `None` also for banners that announce nothing, such as those of filtered or ignored passes.
pub fn parse(line: &str) -> Option<Banner<'_>> {
    let (text, rest) = split_at_closing_stars(after_opening_stars(line)?)?;
    let (when, text) = match text.split_once(' ')? {
        ("After", text) => (When::After, text),
        ("Before", text) => (When::Before, text),
        // *** IR Dump At Start ***
        ("At", _) => (When::Start, "input"),
        _ => return None,
    };
    if text.ends_with(" filtered out") || text.ends_with(" (invalidated)") {
        return None;
    }
    let unchanged = text.strip_suffix(" omitted because no change");
    let text = unchanged.unwrap_or(text);
    let (pass, function) = match end_of_pass(text) {
        Some(end) => (&text[..end], Some(&text[end + ON.len()..])),
        None => (text, None),
    };
    let (title, id) = title_and_id(pass).unwrap_or((pass, ""));
    let name = if id.is_empty() { title } else { id };
    Some(Banner { when, name, title, function, omitted: unchanged.is_some(), rest: rest.trim_start_matches(':') })
}

// A run prints hundreds of thousands of banners. So these functions search for single characters, which needs no
// set-up, and then compare.

fn after_opening_stars(line: &str) -> Option<&str> {
    let from_first_star = &line[line.find('*')?..];
    match from_first_star.strip_prefix(OPENING) {
        Some(text) => Some(text),
        None => Some(line.split_once(OPENING)?.1),
    }
}

fn split_at_closing_stars(text: &str) -> Option<(&str, &str)> {
    for (at, _) in text.match_indices('*') {
        if let Some(before) = text[..at].strip_suffix(' ')
            && let Some(after) = text[at..].strip_prefix("***")
        {
            return Some((before, after));
        }
    }
    None
}

/// Where ` on FUNCTION` starts, if the banner names a function.
fn end_of_pass(text: &str) -> Option<usize> {
    // Titles hold " on " too, so the id in brackets is the surer divider:
    // Work on loops (work) on f
    for (at, _) in text.match_indices(')') {
        let end = at + 1;
        if text[end..].starts_with(ON) && title_and_id(&text[..end]).is_some() {
            return Some(end);
        }
    }
    let end = text.find(ON)?;
    // Work on loops (work)
    let ends_with_id = title_and_id(text).is_some();
    // InlinerPass on (f)
    let names_call_graph_part = text[end..].starts_with(" on (");
    if ends_with_id && !names_call_graph_part { None } else { Some(end) }
}

/// Splits `TITLE (id)`.
fn title_and_id(pass: &str) -> Option<(&str, &str)> {
    let (title, id) = pass.strip_suffix(')')?.rsplit_once('(')?;
    if id.contains(' ') {
        return None;
    }
    Some((title.strip_suffix(' ')?, id))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_gives_its_pass_and_function() {
        let cases = [
            ("# *** IR Dump After SI Fold Operands (si-fold-operands) ***:", "si-fold-operands", None),
            ("*** IR Dump After SI Fold Operands (si-fold-operands) on a b:c ***", "si-fold-operands", Some("a b:c")),
            ("*** IR Dump After MIR Printing Pass on f omitted because no change ***", "MIR Printing Pass", Some("f")),
            ("*** IR Dump After Some pass () on  ***", "Some pass", Some("")),
            (
                "; *** IR Dump After DeadMachineInstructionElimPass on f ***",
                "DeadMachineInstructionElimPass",
                Some("f"),
            ),
            ("; *** IR Dump After InlinerPass on (f) ***", "InlinerPass", Some("(f)")),
            ("# *** IR Dump After Work on loops (work) ***:", "work", None),
            ("*** IR Dump After Work on loops (work) on f ***", "work", Some("f")),
        ];
        for (line, name, function) in cases {
            let banner = parse(line).unwrap();
            assert_eq!((banner.name, banner.function), (name, function), "{line}");
        }
        assert_eq!(parse("*** IR Dump After Dummy (Dummy) ***define void @k(").unwrap().rest, "define void @k(");
        assert_eq!(parse("*** IR Dump After X on f filtered out ***"), None);
    }
}
