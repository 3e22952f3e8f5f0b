//! The `simulate` command.

use std::io::Write;
use std::path::Path;

use color_eyre::eyre::{Result, eyre};
use rayon::prelude::*;

use super::batch::Batch;
use super::loading::{load_and_select, tell_about_run};
use super::{Settings, Status};
use crate::report::{self, Selection};
use crate::review::{Reviewer, Work};
use crate::trace::Timeline;

pub fn run(batch: &mut Batch, file: &Path) -> Result<Status> {
    let settings = batch.settings;
    let (request, reviewer) = (settings.request(file), settings.reviewer());
    let (loaded, selection) = load_and_select(settings, &reviewer, &request, Work::default())?;
    settings.check_given(&reviewer, &selection)?;
    let run = |selected: &report::SelectedFunction| reviewer.simulator().runs(&reviewer.model, &selected.timeline);
    let runs: Vec<_> = selection.functions.par_iter().map(run).collect();
    let command = |timeline: &Timeline, flags: &[String]| settings.simulate_command(file, &timeline.name, flags);
    let differing = report::simulate(&mut batch.out, &selection, &runs, &command)?;
    batch.out.writer.flush()?;
    Ok(Status::found_if(differing > 0).max(tell_about_run(&request, &loaded)))
}

impl Settings {
    /// Which registers there are is known only once the target is.
    pub fn check_given(&self, reviewer: &Reviewer, selection: &Selection) -> Result<()> {
        let mut stages = selection.functions.iter().flat_map(|selected| &selected.timeline.stages);
        match stages.find_map(|stage| reviewer.model.function(stage)) {
            Some(function) => self.given().check(function.target.architecture).map_err(|message| eyre!(message)),
            None => Ok(()),
        }
    }

    /// The command that runs one function of this file on the input that `flags` give.
    pub fn simulate_command(&self, file: &Path, function: &str, flags: &[String]) -> String {
        let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| word.into(), String::from);
        let options = &self.options;
        let mut words =
            vec!["mirdbg simulate".into(), quoted(&file.to_string_lossy()), format!("-f {}", quoted(function))];
        words.extend(options.llc.iter().map(|llc| format!("--llc {}", quoted(&llc.to_string_lossy()))));
        words.extend(options.run.map(|number| format!("--run {number}")));
        words.extend(options.full.then(|| "--full".into()));
        words.extend(options.memory.iter().map(|(text, _)| format!("--memory {}", quoted(text))));
        words.extend_from_slice(flags);
        let llc_words = std::env::args_os().skip_while(|word| word != "--");
        words.extend(llc_words.map(|word| word.to_string_lossy().split('=').map(quoted).collect::<Vec<_>>().join("=")));
        words.join(" ")
    }
}
