//! Says in words what two runs do not agree on.

use super::compare::Difference;
use super::outcome::{Seen, What};
use super::word::{Grounds, hex};
use crate::mir::Function;
use crate::target::Name;
use crate::target::meaning::{Site, Space};

/// Gives the rest of a sentence that starts "With these inputs, ".
pub fn describe(difference: Difference, pass: &str, function: &Function) -> String {
    let who = match (difference.thread(), function.target.wave) {
        (Some(thread), Some(_)) => format!("thread {thread}"),
        _ => "the function".into(),
    };
    let (key, before, after) = match difference {
        Difference::NeverEnds { is_proved: true } => {
            return format!("the function ends before {pass} and never ends after it");
        }
        Difference::NeverEnds { is_proved: false } => {
            return format!("the function ends before {pass}, and after it still runs many times as long");
        }
        Difference::Order { key, before, after } => {
            let deed = match key.what {
                What::Event { name, .. } => format!("reaches {}", name.text()),
                _ => format!("stores {}", hex(after.word.bits)),
            };
            let way = if after.barriers < before.barriers { "earlier" } else { "later" };
            return format!("{who} {deed} on the other side of a call or inline assembly, {way} than before {pass}");
        }
        Difference::Seen { key, before, after } => (key, before, after),
    };
    let value = |seen: Option<Seen>| match seen {
        None => "nothing".into(),
        Some(Seen { word, .. }) if word.undefined != 0 && word.bits & !word.undefined == 0 => {
            "an undefined value".into()
        }
        Some(Seen { word, .. }) if word.grounds.any_of(Grounds::OPAQUE) => "an unmodelled value".into(),
        Some(Seen { word, .. }) => hex(word.bits),
    };
    let (old, new) = (value(before), value(after));
    let new = if new == old { "another".into() } else { new };
    let values = format!("{old} before {pass} and {new} after it");
    match key.what {
        What::Memory { space, address } | What::Overwritten { space, address, .. }
            if before.is_none() || after.is_none() =>
        {
            let memory = if space == Space::Global { String::new() } else { format!(" of {} memory", space.name()) };
            format!("at address {}{memory}, {who} stores {values}", hex(address))
        }
        What::Memory { .. } | What::Overwritten { .. } => format!("{who} stores {values}"),
        What::Somewhere(_) | What::StoresAnywhere => {
            format!("{who} stores the byte {old} before {pass}, and not after it")
        }
        What::Argument { offset, .. } => {
            format!("{who}'s argument to a call at offset {offset} on the stack is {values}")
        }
        What::Pointee { label, offset, .. } => {
            format!("byte {offset} of the variable that a call gets in {} is {values}", label.text())
        }
        What::UnmodelledStore { name, .. } => {
            format!("{} stores something else, or elsewhere, after {pass}", name.text())
        }
        What::Lost(reg) if function.target.wave.is_none() => {
            format!(
                "the caller no longer gets {} back as it was after {pass}",
                function.named_register(reg).short_name()
            )
        }
        What::Lost(reg) => format!("{who} no longer gets {reg} back as it was after {pass}"),
        What::Event { name, label, .. } if label == Name::default() => {
            let order = if before.is_some() {
                format!("before {pass}, and not after it")
            } else {
                format!("after {pass}, and not before it")
            };
            format!("{who} reaches {} {order}", name.text())
        }
        What::Event { name, label, .. } if name.text() == Site::RETURN => {
            format!("{who}'s result in {} is {values}", label.text())
        }
        What::Event { name, label, .. } => {
            format!("{who} reaches {} with {} as {values}", name.text(), label.text())
        }
    }
}
