//! The `simulate` command.

use std::io::Write;

use color_eyre::eyre::{Result, eyre};
use rayon::prelude::*;

use super::batch::Batch;
use super::loading::{load_and_select, tell_about_run};
use super::{Settings, Status};
use crate::plan::Request;
use crate::report::{self, Selection};
use crate::review::{Reviewer, Work};
use crate::simulate::{Given, Task};
use crate::trace::Timeline;

pub fn run(batch: &mut Batch, request: &Request) -> Result<Status> {
    let settings = batch.settings;
    let reviewer = settings.reviewer();
    let (loaded, selection) = load_and_select(settings, &reviewer, request, Work::default())?;
    check_given(&reviewer, &selection)?;
    let run = |selected: &report::SelectedFunction| {
        Task { model: &reviewer.model, timeline: &selected.timeline, given: &reviewer.given }.runs()
    };
    let runs: Vec<_> = selection.functions.par_iter().map(run).collect();
    let command = |timeline: &Timeline, input: &Given| settings.simulate_command(request, &timeline.name, input);
    let differing = report::simulate(&mut batch.out, &selection, &runs, &command)?;
    batch.out.writer.flush()?;
    Ok(Status::found_if(differing > 0).max(tell_about_run(request, &loaded)))
}

/// Which registers and arguments there are is known only once the functions are.
pub fn check_given(reviewer: &Reviewer, selection: &Selection) -> Result<()> {
    let timelines: Vec<&Timeline> = selection.functions.iter().map(|selected| &*selected.timeline).collect();
    reviewer.given.check(&reviewer.model, &timelines).map_err(|message| eyre!("the inputs do not fit: {message}"))
}

impl Settings {
    /// The command that runs one function of this file on the input given.
    pub fn simulate_command(&self, request: &Request, function: &str, input: &Given) -> String {
        let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| word.into(), String::from);
        let options = &self.options;
        let mut words = vec!["mirdbg simulate".to_owned()];
        if request.input.command.is_none() {
            words.push(quoted(&request.input.path.to_string_lossy()));
        }
        words.push(format!("-f {}", quoted(function)));
        if let Some(llc) = &options.llc {
            words.push(format!("--llc {}", quoted(&llc.to_string_lossy())));
        }
        if let Some(number) = options.run {
            words.push(format!("--run {number}"));
        }
        if options.full {
            words.push("--full".into());
        }
        // A shell needs no quotes for `=` and `,`, which nearly all of these words have.
        let readable = |word: &str| {
            let is_plain = word.split(['=', ',']).all(|piece| quoted(piece) == piece);
            if is_plain { word.to_owned() } else { quoted(word) }
        };
        words.extend(input.flags().iter().map(|(flag, value)| format!("{flag} {}", readable(value))));
        let last_words = request.input.command.as_ref().map_or(request.args.words(), |command| &command.words);
        if !last_words.is_empty() {
            words.push("--".into());
            words.extend(last_words.iter().map(|word| readable(word)));
        }
        words.join(" ")
    }
}
