//! Which function, and which of its lines, a failing CHECK line is about.

use std::sync::Arc;

use crate::diff::words;
use crate::mir::LineIdx;
use crate::trace::{Run, Stage, Timeline};

/// `check_line` counts from 1. `None` unless the test says, since a wrong function would be worse than none.
pub fn function_of_check<'a>(run: &'a Run, test: &str, check_line: usize) -> Option<&'a Arc<Timeline>> {
    if let [only] = &run.functions[..] {
        return Some(only);
    }
    let up_to_check: Vec<&str> = test.lines().take(check_line).collect();
    // FileCheck itself cuts the output up at the labels, wherever in the test they stand.
    if let Some((_, label)) = up_to_check.iter().rev().find_map(|line| line.split_once("-LABEL:")) {
        // From the right, since `name: f` may be in a test that has a function called `name`.
        let names: Vec<&str> = words(label).map(|(_, word)| word.trim_start_matches('@')).collect();
        for name in names.into_iter().rev() {
            // Darwin's assembly has an underscore before each name.
            if let Some(timeline) = run.function(name).or_else(|| run.function(name.strip_prefix('_')?)) {
                return Some(timeline);
            }
        }
    }
    function_around(run, &up_to_check)
}

/// The function in whose body the last of these lines stands.
fn function_around<'a>(run: &'a Run, lines: &[&str]) -> Option<&'a Arc<Timeline>> {
    let start_of = |timeline: &Timeline| timeline.defined_at;
    let started = run.functions.iter().filter(|timeline| start_of(timeline).is_some_and(|start| start <= lines.len()));
    let latest = started.max_by_key(|timeline| start_of(timeline))?;
    let has_ended = lines[start_of(latest)?..].iter().any(|line| line.starts_with('}') || line.starts_with("..."));
    if has_ended { None } else { Some(latest) }
}

/// The one line of a stage that reads as a line of llc's output does.
pub fn line_like(stage: &Stage, output_line: &str) -> Option<LineIdx> {
    let wanted = comparable_words(output_line);
    let mut equal =
        stage.body.lines.indices().filter(|&line| comparable_words(stage.body.lines[line].text()) == wanted);
    let first = equal.next()?;
    if equal.next().is_none() { Some(first) } else { None }
}

/// A dump repeats the class of each register where it is used, and a `.mir` file does not.
fn comparable_words(line: &str) -> Vec<&str> {
    let code = line.split(" :: ").next().unwrap_or(line);
    let mut comparable = Vec::new();
    for (range, word) in words(code) {
        if !code[..range.start].ends_with(':') {
            comparable.push(word);
        }
    }
    comparable
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function_named_by(test: &str) -> Option<String> {
        let mut run = Run::default();
        for (number, line) in (1..).zip(test.lines()) {
            if let Some(name) = line.strip_prefix("define @") {
                run.functions.push(Arc::new(Timeline {
                    name: name.into(),
                    defined_at: Some(number),
                    ..Default::default()
                }));
            }
        }
        let check_line = 1 + test.lines().position(|line| line.contains("fails")).unwrap();
        function_of_check(&run, test, check_line).map(|timeline| timeline.name.clone())
    }

    #[test]
    fn a_label_names_the_function_and_else_the_body_around_the_check_does() {
        let above = "define @f\n}\n; A-LABEL: {{^}}g:\n; A: fails\ndefine @g\n}";
        assert_eq!(function_named_by(above).as_deref(), Some("g"));
        assert_eq!(function_named_by("define @f\n; A: fails\n}\ndefine @g\n}").as_deref(), Some("f"));
        assert_eq!(function_named_by("define @f\n}\n; A: fails\ndefine @g\n}"), None);
    }
}
