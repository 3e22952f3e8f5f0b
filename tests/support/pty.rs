//! The real binary in a pseudo-terminal, and its screen.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Pty {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    pub parser: vt100::Parser,
    /// All that the program has written.
    pub raw: Vec<u8>,
    output: Receiver<Vec<u8>>,
    input: Box<dyn Write + Send>,
}

impl Pty {
    pub fn open(size: (u16, u16), args: &[&str]) -> Self {
        Self::spawn(size, super::MIRDBG, args, &[])
    }

    pub fn spawn((cols, rows): (u16, u16), program: &str, args: &[&str], variables: &[(&str, &str)]) -> Self {
        let pair = portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(super::in_project(""));
        for (name, value) in super::environment().iter().chain(variables) {
            command.env(name, value);
        }
        let mut reader = pair.master.try_clone_reader().unwrap();
        let input = pair.master.take_writer().unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                _ = sender.send(buffer[..count].to_vec());
            }
        });
        Self {
            child,
            master: pair.master,
            parser: vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0),
            raw: Vec::new(),
            output,
            input,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.input.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Takes in the next output, and says whether any came in time.
    pub fn read(&mut self, patience: Duration) -> bool {
        let Ok(bytes) = self.output.recv_timeout(patience) else { return false };
        self.parser.process(&bytes);
        self.raw.extend(bytes);
        true
    }

    pub fn text(&self) -> String {
        let screen = self.parser.screen();
        screen.rows(0, screen.size().1.get()).map(|row| row.trim_end().to_owned() + "\n").collect()
    }

    #[track_caller]
    pub fn until(&mut self, wanted: &str, holds: impl Fn(&str) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !holds(&self.text()) {
            assert!(
                self.read(deadline.saturating_duration_since(Instant::now())),
                "the screen never showed {wanted}:\n{}",
                self.text()
            );
        }
        self
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| screen.contains(text))
    }

    /// Waits until all work is done and the screen has come to rest.
    #[track_caller]
    pub fn settle(&mut self) -> &mut Self {
        self.sees("● watching");
        while self.read(Duration::from_millis(300)) {}
        // The screen of a program that has died would be at rest too.
        assert!(self.is_running(), "the program has ended:\n{}", self.text());
        self.sees("● watching")
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().is_ok_and(|status| status.is_none())
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if self.is_running() {
            _ = self.child.kill();
        }
    }
}
