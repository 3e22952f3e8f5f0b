//! The line that llc prints above each dump.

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
    // A run prints hundreds of thousands of banners, and these searches need no set-up.
    let text =
        line[line.find('*')?..].strip_prefix("*** IR Dump ").or_else(|| Some(line.split_once("*** IR Dump ")?.1))?;
    let end = text
        .match_indices('*')
        .map(|(at, _)| at)
        .find(|&at| text[at..].starts_with("***") && text[..at].ends_with(' '))?;
    let (text, rest) = (&text[..end - 1], &text[end + "***".len()..]);
    let (when, text) = match text.split_once(' ')? {
        ("After", text) => (When::After, text),
        ("Before", text) => (When::Before, text),
        ("At", _) => (When::Start, "input"),
        _ => return None,
    };
    if text.ends_with(" filtered out") || text.ends_with(" (invalidated)") {
        return None;
    }
    let unchanged = text.strip_suffix(" omitted because no change");
    let text = unchanged.unwrap_or(text);
    // Titles hold " on " too ("Fixup Statepoint … on …"), so the id in brackets is the surer divider.
    let with_id = text
        .match_indices(')')
        .map(|(at, _)| at + 1)
        .find(|&at| text[at..].starts_with(" on ") && id(&text[..at]).is_some());
    let divider =
        with_id.or_else(|| text.find(" on ").filter(|&at| id(text).is_none() || text[at..].starts_with(" on (")));
    let (pass, function) = divider.map_or((text, None), |at| (&text[..at], Some(&text[at + " on ".len()..])));
    let (title, name) = id(pass).unwrap_or((pass, ""));
    let name = if name.is_empty() { title } else { name };
    Some(Banner { when, name, title, function, omitted: unchanged.is_some(), rest: rest.trim_start_matches(':') })
}

/// Splits `TITLE (id)`.
fn id(pass: &str) -> Option<(&str, &str)> {
    let (title, id) = pass.strip_suffix(')')?.rsplit_once('(')?;
    Some((title.strip_suffix(' ')?, id)).filter(|_| !id.contains(' '))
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
