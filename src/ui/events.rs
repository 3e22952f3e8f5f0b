//! The loop: one channel in from all threads, effects out, and a frame whenever something happened.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{io, thread};

use color_eyre::eyre::{Result, bail};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, Event, KeyEventKind};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use tui_input::InputRequest;

use super::painter::Painter;
use super::screen::{self, Screen};
use super::terminal::{self, Terminal};
use super::theme::{ColorDepth, Theme};
use super::worker::Worker;
use super::{Key, Setup};
use crate::app::{Action, App, Effect, Finish, Overlay, Start, Tone, Typed};
use crate::llc;
use crate::load::Loading;
use crate::review::{ReviewThread, Reviewer};
use crate::watch::Watcher;

/// The terminal is left alone this long, so that a missing file is an error message and not a flash of the screen.
const PATIENCE: Duration = Duration::from_millis(250);
/// A slow scene gets a frame that says so only after this long. A quick one replaces the old without a flicker.
const SCENE_GRACE: Duration = Duration::from_millis(25);

enum Message {
    /// With a line to the reading thread, which waits on it if the key may start an editor.
    Input(Event, Option<Sender<()>>),
    Finish(Finish),
    Changed(Vec<PathBuf>),
    Signal(i32),
}

struct Loop {
    app: App,
    painter: Painter,
    screen: Screen,
    /// Dropping it after a hangup would panic on the failed write.
    terminal: Option<ManuallyDrop<Terminal>>,
    sender: Sender<Message>,
    reviewer: Arc<Reviewer>,
    review_thread: ReviewThread,
    workers: [Worker; 3],
    loads: Vec<Loading>,
    watcher: Option<Watcher>,
    watched: Vec<PathBuf>,
    setup: Setup,
    /// Keys that came while the code that they act on was still being prepared.
    waiting: VecDeque<(Event, Option<Sender<()>>)>,
    ended: Option<Result<()>>,
}

pub fn run(start: Start, reviewer: Reviewer, setup: Setup) -> Result<()> {
    let (sender, messages) = mpsc::channel();
    let (reviewer, theme) = (Arc::new(reviewer), Theme::load(&setup.theme, depth(&setup))?);
    let reviews = sender.clone();
    let review_thread = ReviewThread::new(reviewer.clone(), move |done| {
        _ = reviews.send(Message::Finish(Box::new(|app| app.reviewed(done))))
    });
    let (mut signals, signalled) =
        (signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?, sender.clone());
    thread::spawn(move || signals.forever().try_for_each(|signal| signalled.send(Message::Signal(signal)).ok()));
    let mut this = ManuallyDrop::new(Loop {
        app: App::new(start, screen::is_narrow(crossterm::terminal::size().map_or(80, |size| size.0))),
        painter: Painter::new(theme, setup.keymap.clone()),
        screen: Screen::default(),
        terminal: None,
        sender,
        reviewer,
        review_thread,
        workers: Default::default(),
        loads: Vec::new(),
        watcher: None,
        watched: Vec::new(),
        setup,
        waiting: VecDeque::new(),
        ended: None,
    });
    let result = this.run(&messages);
    this.loads.clear();
    terminal::restore();
    result
}

fn depth(setup: &Setup) -> ColorDepth {
    if setup.color { ColorDepth::detect() } else { ColorDepth::None }
}

impl Loop {
    fn run(&mut self, messages: &Receiver<Message>) -> Result<()> {
        self.carry_out_effects()?;
        self.update_watches();
        self.painter.warm_up();
        if let Ok(first) = messages.recv_timeout(PATIENCE) {
            self.handle(first)?;
        }
        if self.ended.is_none() {
            self.terminal = Some(ManuallyDrop::new(terminal::take()?));
            self.read_keys();
        }
        loop {
            let grace = std::time::Instant::now() + SCENE_GRACE;
            while self.ended.is_none()
                && let Some(left) = grace.checked_duration_since(std::time::Instant::now())
            {
                let next = if self.app.is_busy() { messages.recv_timeout(left).ok() } else { messages.try_recv().ok() };
                let Some(message) = next else { break };
                self.handle(message)?;
            }
            if let Some(result) = self.ended.take() {
                return result;
            }
            if let Some(terminal) = &mut self.terminal {
                terminal.draw(|frame| self.screen.draw(frame, &mut self.app, &self.painter))?;
            }
            self.update_watches();
            self.handle(messages.recv()?)?;
        }
    }

    fn read_keys(&self) {
        let (sender, keymap) = (self.sender.clone(), self.setup.keymap.clone());
        thread::spawn(move || {
            while let Ok(event) = event::read() {
                // While an editor runs, its keys must not be read here.
                let may_edit = event.as_key_event().is_some_and(|key| keymap.action(key.into()) == Some(Action::Edit));
                let (handled, wait) = mpsc::channel();
                _ = sender.send(Message::Input(event, may_edit.then_some(handled)));
                _ = may_edit.then(|| wait.recv());
            }
            _ = sender.send(Message::Signal(SIGHUP));
        });
    }

    fn handle(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Input(Event::Resize(width, _), _) => self.app.resize(screen::is_narrow(width)),
            Message::Input(Event::Key(key), _) if Key::from(key) == Key::INTERRUPT => self.ended = Some(Ok(())),
            Message::Input(event, handled) => self.waiting.push_back((event, handled)),
            Message::Finish(finish) => finish(&mut self.app),
            Message::Changed(paths) => self.changed(paths),
            Message::Signal(signal) => {
                terminal::restore();
                crate::load::shut_down();
                signal_hook::low_level::emulate_default_handler(signal)?;
            }
        }
        self.carry_out_effects()?;
        while self.waiting.front().is_some_and(|(event, _)| !self.must_wait(event))
            && let Some((event, _handled)) = self.waiting.pop_front()
        {
            self.input(&event);
            self.carry_out_effects()?;
        }
        Ok(())
    }

    fn must_wait(&self, event: &Event) -> bool {
        let action = event.as_key_event().and_then(|key| self.setup.keymap.action(key.into()));
        let is_free = |action: Action| {
            matches!(action, Action::Quit | Action::Suspend) || !action.needs_scene() && !self.app.awaits_answer
        };
        self.app.is_busy() && self.app.overlay.is_none() && !action.is_some_and(is_free)
    }

    fn input(&mut self, event: &Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key((*key).into()),
            Event::Mouse(mouse) => self.screen.mouse(*mouse, &mut self.app),
            _ => {}
        }
    }

    fn key(&mut self, key: Key) {
        const PAGE: isize = 10;
        let action = self.setup.keymap.action(key);
        if let Some(keys) = key.as_escaped().filter(|_| action.is_none()) {
            return keys.into_iter().rev().for_each(|key| self.waiting.push_front((key.into(), None)));
        }
        let typed = match (&self.app.overlay, action) {
            (None, Some(action)) | (_, Some(action @ Action::Suspend)) => return self.app.act(action),
            (None, None) => None,
            (Some(overlay), _) if overlay.takes_text() => key.in_field(),
            (Some(Overlay::Command), Some(Action::Copy)) => Some(Typed::Edit(InputRequest::InsertChar('y'))),
            (_, Some(Action::Down)) => Some(Typed::Move(1)),
            (_, Some(Action::Up)) => Some(Typed::Move(-1)),
            (_, Some(Action::PageDown | Action::HalfDown)) => Some(Typed::Move(PAGE)),
            (_, Some(Action::PageUp | Action::HalfUp)) => Some(Typed::Move(-PAGE)),
            (_, Some(Action::Top)) => Some(Typed::Move(isize::MIN)),
            (_, Some(Action::Bottom)) => Some(Typed::Move(isize::MAX)),
            (Some(Overlay::FileCheck { .. }), Some(Action::Edit)) => return self.app.act(Action::Edit),
            (_, Some(Action::Quit | Action::Help | Action::FileCheck | Action::Messages | Action::Command)) => {
                Some(Typed::Cancel)
            }
            _ => key.in_field(),
        };
        typed.into_iter().for_each(|typed| self.app.typed(typed));
    }

    fn carry_out_effects(&mut self) -> Result<()> {
        for effect in self.app.take_effects() {
            match effect {
                Effect::Load(generation, requests) => {
                    self.loads.clear();
                    for (position, request) in requests.into_iter().enumerate() {
                        let sender = self.sender.clone();
                        let tell = move |loaded| {
                            _ = sender
                                .send(Message::Finish(Box::new(move |app| app.snapshot(generation, position, loaded))))
                        };
                        self.loads.push(Loading::start(request, self.app.start.watch, tell));
                    }
                }
                Effect::Review(run, focus) => self.review_thread.review(run, focus),
                Effect::Work(queue, name, job) => {
                    let (reviewer, sender, cancel) = (
                        self.reviewer.clone(),
                        self.sender.clone(),
                        self.loads.first().map(|load| load.cancel().clone()).unwrap_or_default(),
                    );
                    self.workers[queue as usize]
                        .submit(name, move || _ = sender.send(Message::Finish(job(&reviewer, &cancel))));
                }
                Effect::Copy(text) => crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?,
                Effect::Edit(path, line) => self.outside(|| llc::edit(&path, line))?,
                Effect::Suspend => self.outside(|| Ok(signal_hook::low_level::raise(SIGTSTP)?))?,
                Effect::Quit(error) => self.ended = Some(error.map_or(Ok(()), |error| bail!("{error}"))),
            }
        }
        Ok(())
    }

    /// Lends the terminal to something else.
    fn outside(&mut self, borrower: impl FnOnce() -> Result<()>) -> Result<()> {
        terminal::restore();
        let result = borrower();
        self.terminal = Some(ManuallyDrop::new(terminal::take()?));
        self.app.resize(screen::is_narrow(crossterm::terminal::size()?.0));
        result.unwrap_or_else(|error| self.app.say(Tone::Error, format!("{error:#}")));
        Ok(())
    }

    fn changed(&mut self, mut paths: Vec<PathBuf>) {
        let theme = self.painter.theme.path().map(PathBuf::from);
        if paths.iter().any(|path| Some(path) == theme.as_ref()) {
            match Theme::load(&self.setup.theme, depth(&self.setup)) {
                Ok(theme) => self.painter.theme = theme,
                Err(error) => self.app.say(Tone::Error, format!("{error:#}")),
            }
        }
        paths.retain(|path| Some(path) != theme.as_ref() && !self.loads.iter().any(|load| load.reads_on(path)));
        if !paths.is_empty() {
            self.app.files_changed();
        }
    }

    /// The compilers are known only once a load has found them.
    fn update_watches(&mut self) {
        let app = &self.app;
        let inputs = [Some(&app.start.request), app.start.other.as_ref()]
            .into_iter()
            .flatten()
            .filter(|_| self.watched.is_empty())
            .filter_map(|request| request.input.file());
        let own = inputs.chain(self.painter.theme.path()).chain(self.setup.also_watch.iter().map(PathBuf::as_path));
        let compilers = [Some(&app.loaded), app.baseline.loaded.as_ref()]
            .into_iter()
            .flatten()
            .filter_map(|loaded| Some(loaded.info.llc.as_ref()?.path.as_path()));
        let is_new = |path: &&std::path::Path| app.start.watch && !self.watched.iter().any(|known| known == path);
        let with_libraries =
            compilers.filter(is_new).flat_map(|path| llc::shared_libraries(path).into_iter().chain([path.into()]));
        let new: Vec<PathBuf> = own.filter(is_new).map(PathBuf::from).chain(with_libraries).collect();
        if new.is_empty() {
            return;
        }
        self.watched.extend(new);
        let sender = self.sender.clone();
        let watcher =
            self.watcher.take().map_or_else(|| Watcher::new(move |paths| _ = sender.send(Message::Changed(paths))), Ok);
        if let Err(error) = watcher.and_then(|watcher| self.watcher.insert(watcher).set_paths(&self.watched)) {
            self.app.say(Tone::Warning, format!("{error:#}"));
            self.app.start.watch = self.watcher.is_some();
        }
    }
}
