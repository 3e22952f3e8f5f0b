//! What reaches outside the view: llc's command and messages, exporting, copying and editing.

use std::path::PathBuf;

use super::overlay::{Question, Text};
use super::{App, Effect, Overlay, Queue, Tone};
use crate::lit::Replay;
use crate::llc::{Args, shell_words};

impl App {
    /// What lit would say of the RUN line in use, once that is known.
    pub fn outcome(&self) -> Option<&crate::lit::Outcome> {
        self.outcomes.get(&self.loaded.info.run_line?)
    }

    pub fn awaits_outcome(&self) -> bool {
        self.loaded.info.run_line.is_some() && self.loaded.info.llc.is_some() && self.judged != self.generation
    }

    pub(super) fn show_command(&mut self) {
        if self.loaded.info.commands.is_empty() {
            self.say(Tone::Dim, "llc was not run")
        } else {
            self.overlay = Some(Overlay::Command)
        }
    }

    pub(super) fn ask_flags(&mut self) {
        self.ask(Question::Flags, shell_words(self.loaded.info.args.words()));
    }

    pub(super) fn set_flags(&mut self, text: &str) {
        match shlex::split(text) {
            Some(words) => self.rerun(|request| {
                (request.args, request.args_replace_run_line, request.verify) = (Args::parse(words), true, false)
            }),
            None => self.say(Tone::Warning, "the flags have an open quote"),
        }
    }

    pub(super) fn show_messages(&mut self) {
        let loaded = self.broken.as_ref().unwrap_or(&self.loaded);
        let mut lines: Vec<Text> = loaded.error.iter().map(|error| Text::new(Tone::Error, error)).collect();
        for diagnostic in loaded.run.all_diagnostics() {
            let function = diagnostic.function.as_ref().map(|name| format!(" (@{name})")).unwrap_or_default();
            lines.push(Text::new(
                if diagnostic.expected { Tone::Note } else { Tone::Error },
                format!("llc: {}{function}", diagnostic.message),
            ));
            lines.extend(diagnostic.detail.iter().map(|line| Text::new(Tone::Dim, line)));
        }
        lines.extend(loaded.info.notices.iter().map(|notice| Text::new(Tone::Note, "note: ").and(Tone::Plain, notice)));
        if lines.is_empty() {
            self.say(Tone::Dim, "there are no messages")
        } else {
            self.overlay = Some(Overlay::Page { title: "messages", lines, scroll: 0 })
        }
    }

    pub(super) fn ask_export(&mut self) {
        let Some(timeline) = self.timeline() else { return };
        let plain = |name: &str| {
            name.chars()
                .take(40)
                .map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' })
                .collect::<String>()
        };
        self.ask(
            Question::Export,
            format!("{}-{}.mir", plain(&timeline.name), plain(&timeline.stages[self.stage].label())),
        );
    }

    pub(super) fn export(&mut self, path: &str) {
        let Some(timeline) = self.timeline().cloned() else { return };
        let (path, force) = path.strip_suffix("--force").map_or((path, false), |path| (path.trim_end(), true));
        let (request, loaded, stage, path) =
            (self.start.request.clone(), self.loaded.clone(), self.stage, PathBuf::from(path));
        self.say(Tone::Dim, "writing the test and replaying it…");
        self.work(Queue::Llc, "export", move |reviewer, _| {
            let (tone, text) =
                match crate::lit::export(&request, &loaded, &reviewer.model, (&timeline, stage), &path, force) {
                    Ok(exported) => {
                        (if exported.replay == Replay::Same { Tone::Good } else { Tone::Warning }, exported.message)
                    }
                    Err(error) => (Tone::Error, format!("{error:#}")),
                };
            move |app: &mut App| app.say(tone, text)
        });
    }

    pub(super) fn copy_line(&mut self) {
        if let Some(line) = self.cursor_side().and_then(|side| side.line(self.cursor.line)) {
            self.effects.push(Effect::Copy(line.text().trim().into()));
            self.say(Tone::Good, "copied the line");
        }
    }

    /// At what most needs an edit: the line that llc refuses, the CHECK line in view, else the instruction under the cursor.
    pub(super) fn edit(&mut self) {
        let Some(path) = self.start.request.input.file().map(PathBuf::from) else {
            return self.say(Tone::Dim, "the input is no file");
        };
        let refused = self
            .broken
            .as_ref()
            .unwrap_or(&self.loaded)
            .run
            .all_diagnostics()
            .find_map(|diagnostic| diagnostic.file_line);
        let function = self
            .timeline()
            .and_then(|timeline| timeline.source.as_ref().map(|source| source.first_line).or(timeline.defined_at));
        let failing = match (&self.overlay, self.outcome()) {
            (Some(Overlay::FileCheck { .. }), Some(crate::lit::Outcome::Failed(mismatch, _))) => mismatch.check_line,
            _ => None,
        };
        self.effects.push(Effect::Edit(path, refused.or(failing).or(self.detail.file_line).or(function).unwrap_or(1)));
    }
}
