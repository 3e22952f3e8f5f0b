//! The panels. Each has its state, its keys and its drawing in one file, or in one folder if it is large.

mod banner;
mod chart;
mod code;
mod command;
mod def_use;
mod editor;
mod export;
mod file_check;
mod findings;
mod functions;
mod header;
mod help;
mod history;
mod inspector;
mod mask;
mod messages;
mod outline;
mod pass_list;
mod peak;
mod pins;
mod refusals;
mod resources;
mod run_lines;
mod search;
mod source;
mod update_checks;
mod values;
mod waits;

pub use code::{PaneView, ShownSide};

use super::panel::{Panel, Undocked};

/// Those that take room get it in this order, from the edges of the screen inwards.
pub fn all() -> Vec<Box<dyn Panel>> {
    vec![
        Box::new(header::Header),
        Box::new(values::Values::default()),
        Box::new(inspector::Inspector::default()),
        Box::new(banner::Banner::default()),
        Box::new(source::Source::default()),
        Box::new(pass_list::PassList::default()),
        Box::new(code::Code::default()),
        Box::new(Undocked(chart::act)),
        Box::new(Undocked(command::act)),
        Box::new(Undocked(def_use::act)),
        Box::new(Undocked(editor::act)),
        Box::new(Undocked(export::act)),
        Box::new(Undocked(file_check::act)),
        Box::new(Undocked(findings::act)),
        Box::new(Undocked(functions::act)),
        Box::new(Undocked(help::act)),
        Box::new(Undocked(history::act)),
        Box::new(Undocked(mask::act)),
        Box::new(Undocked(messages::act)),
        Box::new(Undocked(outline::act)),
        Box::new(Undocked(peak::act)),
        Box::new(Undocked(pins::act)),
        Box::new(Undocked(resources::act)),
        Box::new(Undocked(run_lines::act)),
        Box::new(Undocked(search::act)),
        Box::new(Undocked(update_checks::act)),
        Box::new(Undocked(waits::act)),
    ]
}
