//! The loop: one channel in from all threads, effects out, and a frame whenever something happened.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use color_eyre::eyre::{Result, eyre};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::Event;
use signal_hook::consts::SIGHUP;

use super::input::{self, Input, TypeAhead};
use super::painter::Painter;
use super::screen::Screen;
use super::terminal::{self, Terminal};
use super::theme::{ColorDepth, Theme};
use super::watches::Watches;
use super::worker::Workers;
use super::{Key, Setup};
use crate::app::{App, Effect, Message, Start, Ticket, WhichRun};
use crate::llc;
use crate::load::Loading;
use crate::plan::Request;
use crate::review::{ReviewThread, Reviewer};
use crate::view::{Room, Tone};

/// The terminal is left alone this long, so that a missing file is an error message and not a flash of the screen.
const PATIENCE: Duration = Duration::from_millis(250);
/// A slow scene gets a frame that says so only after this long. A quick one replaces the old without a flicker.
const SCENE_GRACE: Duration = Duration::from_millis(25);
const ASSUMED_SIZE: (u16, u16) = (80, 24);

/// Why the loop wakes up.
enum Wakeup {
    Input(Input),
    Message(Message),
    FilesChanged(Vec<PathBuf>),
    /// A file changed before it was watched.
    ChangeMissed,
    Signal(i32),
}

/// How other threads reach the loop.
#[derive(Clone)]
struct Waker(Sender<Wakeup>);

impl Waker {
    fn wake(&self, wakeup: Wakeup) {
        // The loop is gone only while the program ends.
        _ = self.0.send(wakeup);
    }

    fn tell(&self, message: Message) {
        self.wake(Wakeup::Message(message));
    }
}

struct EventLoop {
    app: App,
    screen: Screen,
    painter: Painter,
    setup: Setup,
    /// Dropping it after a hangup would panic on the failed write.
    terminal: Option<ManuallyDrop<Terminal>>,
    type_ahead: TypeAhead,
    waker: Waker,
    review_thread: ReviewThread,
    workers: Workers,
    /// That of the session's own run comes first.
    loads: Vec<Loading>,
    watches: Watches,
    ending: Option<Result<()>>,
}

pub fn run(start: Start, reviewer: Reviewer, setup: Setup) -> Result<()> {
    let (sender, wakeups) = mpsc::channel();
    // Freeing millions of lines one by one would only delay the exit.
    let mut event_loop = ManuallyDrop::new(EventLoop::new(start, reviewer, setup, Waker(sender))?);
    let result = event_loop.run(&wakeups);
    event_loop.loads.clear();
    terminal::restore();
    result
}

fn load_theme(setup: &Setup) -> Result<Theme> {
    let depth = if setup.color { ColorDepth::detect() } else { ColorDepth::None };
    Theme::load(&setup.theme, depth)
}

/// Going round.
impl EventLoop {
    fn new(start: Start, reviewer: Reviewer, setup: Setup, waker: Waker) -> Result<Self> {
        let theme = load_theme(&setup)?;
        let for_signals = waker.clone();
        llc::on_ending_signal(move |signal| for_signals.wake(Wakeup::Signal(signal)))?;
        let reviewer = Arc::new(reviewer);
        let for_reviews = waker.clone();
        let review_thread = ReviewThread::new(reviewer.clone(), move |done| for_reviews.tell(Message::Reviewed(done)));
        let for_jobs = waker.clone();
        let workers = Workers::start(&reviewer, move |message| for_jobs.tell(message));
        let (width, height) = crossterm::terminal::size().unwrap_or(ASSUMED_SIZE);
        let app = App::new(start, Room { width: width.into(), rows: height.into() });
        Ok(Self {
            watches: Watches::new(app.session(), theme.path(), &setup.also_watch),
            app,
            screen: Screen::new(),
            painter: Painter::new(theme, setup.keymap.clone()),
            setup,
            terminal: None,
            type_ahead: TypeAhead::default(),
            waker,
            review_thread,
            workers,
            loads: Vec::new(),
            ending: None,
        })
    }

    fn run(&mut self, wakeups: &Receiver<Wakeup>) -> Result<()> {
        self.carry_out_effects()?;
        self.update_watches();
        self.painter.warm_up();
        if let Ok(first) = wakeups.recv_timeout(PATIENCE) {
            self.handle(first)?;
        }
        if self.ending.is_none() {
            self.terminal = Some(ManuallyDrop::new(terminal::take()?));
            self.start_reading_keys();
        }
        loop {
            self.catch_up(wakeups)?;
            // Laying out may ask for a scene of another size, and the frame had better wait for that.
            if self.lay_out()? {
                self.catch_up(wakeups)?;
                self.lay_out()?;
            }
            if let Some(result) = self.ending.take() {
                return result;
            }
            self.show_frame()?;
            self.update_watches();
            self.handle(wakeups.recv()?)?;
        }
    }

    /// Handles what has piled up, so that one frame shows it all.
    fn catch_up(&mut self, wakeups: &Receiver<Wakeup>) -> Result<()> {
        let deadline = Instant::now() + SCENE_GRACE;
        while self.ending.is_none() {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
            let next = if self.app.is_busy() { wakeups.recv_timeout(left).ok() } else { wakeups.try_recv().ok() };
            let Some(wakeup) = next else { break };
            self.handle(wakeup)?;
        }
        Ok(())
    }

    /// Says whether that started work on a new scene.
    fn lay_out(&mut self) -> Result<bool> {
        let Some(terminal) = &mut self.terminal else { return Ok(false) };
        terminal.autoresize()?;
        self.screen.lay_out(terminal.get_frame().area(), &mut self.app, &self.painter);
        let has_asked = self.app.has_effects();
        self.carry_out_effects()?;
        Ok(has_asked)
    }

    fn show_frame(&mut self) -> Result<()> {
        let Some(terminal) = &mut self.terminal else { return Ok(()) };
        terminal.draw(|frame| {
            // The terminal may have changed its size this very moment.
            if frame.area() != self.screen.area() {
                self.screen.lay_out(frame.area(), &mut self.app, &self.painter);
            }
            self.screen.draw(frame.buffer_mut(), &self.app, &self.painter);
            if let Some(caret) = self.screen.caret() {
                frame.set_cursor_position(caret);
            }
        })?;
        self.carry_out_effects()
    }

    fn start_reading_keys(&self) {
        let waker = self.waker.clone();
        let keymap = self.setup.keymap.clone();
        thread::spawn(move || {
            input::read(&keymap, |input| waker.wake(Wakeup::Input(input)));
            waker.wake(Wakeup::Signal(SIGHUP));
        });
    }

    fn update_watches(&mut self) {
        if !self.app.session().is_watching() {
            return;
        }
        let waker = self.waker.clone();
        match self.watches.update(self.app.session(), move |paths| waker.wake(Wakeup::FilesChanged(paths))) {
            Ok(false) => {}
            Ok(true) => self.waker.wake(Wakeup::ChangeMissed),
            Err(error) => {
                self.app.say(Tone::Warning, format!("{error:#}"));
                if !self.watches.has_watcher() {
                    self.app.stop_watching();
                }
            }
        }
    }
}

/// What comes in.
impl EventLoop {
    fn handle(&mut self, wakeup: Wakeup) -> Result<()> {
        match wakeup {
            Wakeup::Input(input) => self.take_input(input),
            Wakeup::Message(message) => self.app.receive(message),
            Wakeup::FilesChanged(paths) => self.files_changed(&paths),
            Wakeup::ChangeMissed => self.app.files_changed(),
            Wakeup::Signal(signal) => {
                terminal::restore();
                crate::llc::shut_down();
                signal_hook::low_level::emulate_default_handler(signal)?;
            }
        }
        self.carry_out_effects()?;
        while let Some(_delivered) = self.type_ahead.deliver_next(&mut self.screen, &mut self.app, &self.setup.keymap) {
            self.carry_out_effects()?;
        }
        Ok(())
    }

    /// Ctrl-c does not wait its turn, and a new size needs only the frame that follows.
    fn take_input(&mut self, input: Input) {
        if input.key() == Some(Key::INTERRUPT) {
            self.ending = Some(Ok(()));
        } else if !matches!(input.event, Event::Resize(..)) {
            self.type_ahead.push(input);
        }
    }

    fn files_changed(&mut self, paths: &[PathBuf]) {
        tracing::debug!(?paths, "files changed");
        self.watches.reenter_folder();
        let mut needs_reload = false;
        for path in paths {
            if Some(path.as_path()) == self.painter.theme.path() {
                self.reload_theme();
            } else if !self.loads.iter().any(|load| load.reads_on(path)) {
                needs_reload = true;
            }
        }
        if needs_reload {
            self.app.files_changed();
        }
    }

    fn reload_theme(&mut self) {
        match load_theme(&self.setup) {
            Ok(theme) => self.painter.theme = theme,
            Err(error) => self.app.say(Tone::Error, format!("{error:#}")),
        }
    }
}

/// What goes out.
impl EventLoop {
    fn carry_out_effects(&mut self) -> Result<()> {
        for effect in self.app.take_effects() {
            match effect {
                Effect::Load { ticket, requests } => self.start_loads(ticket, requests),
                Effect::Review(assignment) => self.review_thread.review(assignment),
                Effect::Work(job) => {
                    // A reload ends the llc of a job, as it ends its own.
                    let cancel = self.loads.first().map(|load| load.cancel().clone()).unwrap_or_default();
                    self.workers.submit(job, cancel);
                }
                Effect::Offer(list) => self.screen.offer(list),
                Effect::Copy(text) => crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?,
                Effect::Edit { path, line } => self.lend_terminal(|| llc::edit(&path, line))?,
                Effect::Suspend => self.lend_terminal(|| Ok(llc::suspend_job()?))?,
                Effect::Quit => self.ending = Some(Ok(())),
                Effect::Fail(error) => self.ending = Some(Err(eyre!("{error}"))),
            }
        }
        Ok(())
    }

    fn start_loads(&mut self, ticket: Ticket, requests: Vec<(WhichRun, Request)>) {
        self.loads.clear();
        self.watches.reenter_folder();
        for (run, request) in requests {
            let waker = self.waker.clone();
            let on_snapshot = move |loaded| waker.tell(Message::Snapshot { ticket, run, loaded: Box::new(loaded) });
            self.loads.push(Loading::start(request, self.app.session().is_watching(), on_snapshot));
        }
    }

    fn lend_terminal(&mut self, borrower: impl FnOnce() -> Result<()>) -> Result<()> {
        terminal::restore();
        let result = borrower();
        self.terminal = Some(ManuallyDrop::new(terminal::take()?));
        if let Err(error) = result {
            self.app.say(Tone::Error, format!("{error:#}"));
        }
        Ok(())
    }
}
