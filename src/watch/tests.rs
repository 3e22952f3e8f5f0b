use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::Watcher;

struct Fixture {
    watcher: Watcher,
    changes: Receiver<Vec<PathBuf>>,
    root: tempfile::TempDir,
}

impl Fixture {
    /// Starts with the files `a/f` and `b/f`, and the links `link` to `hop` to `a/f`.
    fn watching(path: &str) -> Fixture {
        let (sender, changes) = mpsc::channel();
        let watcher = Watcher::new(None, move |paths| sender.send(paths).unwrap()).unwrap();
        let mut it = Fixture { watcher, changes, root: tempfile::tempdir().unwrap() };
        it.write("a/f");
        it.write("b/f");
        symlink("b/../a/f", it.at("hop")).unwrap();
        symlink(it.at("hop"), it.at("link")).unwrap();
        it.watcher.set_paths(&[it.at(path)]).unwrap();
        it.settle();
        it
    }

    fn at(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    fn write(&self, path: &str) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), "text").unwrap();
    }

    /// Waits for quiet, and returns the number of calls.
    fn settle(&self) -> usize {
        std::iter::from_fn(|| self.changes.recv_timeout(Duration::from_millis(150)).ok()).count()
    }

    #[track_caller]
    fn expect(&self, path: &str) {
        assert_eq!(self.changes.recv_timeout(Duration::from_secs(5)), Ok(vec![self.at(path)]));
        self.settle();
    }
}

#[test]
fn sees_every_way_of_saving() {
    let it = Fixture::watching("a/f");
    for _ in 0..2 {
        it.write("a/new");
        fs::rename(it.at("a/new"), it.at("a/f")).unwrap();
        it.expect("a/f");
        fs::remove_file(it.at("a/f")).unwrap();
        it.expect("a/f");
        it.write("a/f");
        it.expect("a/f");
        fs::set_permissions(it.at("a/f"), fs::Permissions::from_mode(0o755)).unwrap();
        it.expect("a/f");
    }
}

#[test]
fn survives_the_loss_of_the_folder() {
    let it = Fixture::watching("a/f");
    let remove = || fs::remove_dir_all(it.at("a")).unwrap();
    let rename = || fs::rename(it.at("a"), it.at("old")).unwrap();
    for (lose, slowly) in [(&remove as &dyn Fn(), true), (&remove, false), (&rename, false)] {
        lose();
        if slowly {
            it.expect("a/f");
        }
        for _ in 0..2 {
            it.write("a/f");
            it.expect("a/f");
        }
    }
}

#[test]
fn follows_links_and_their_new_targets() {
    let it = Fixture::watching("link");
    it.write("a/f");
    it.expect("link");
    fs::remove_file(it.at("hop")).unwrap();
    symlink("b/f", it.at("hop")).unwrap();
    it.expect("link");
    it.write("b/f");
    it.expect("link");
    it.write("a/f");
    assert_eq!(it.settle(), 0);
}

#[test]
fn ignores_reads_neighbours_and_replaced_paths() {
    let mut it = Fixture::watching("b");
    it.write("b/deep/g");
    it.expect("b");
    it.watcher.set_paths(&[it.at("a/f")]).unwrap();
    fs::read(it.at("a/f")).unwrap();
    it.write("a/other");
    it.write("b/f");
    assert_eq!(it.settle(), 0);
    drop(it.watcher);
    assert_eq!(it.changes.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[test]
fn reports_during_constant_writes() {
    let it = Fixture::watching("a/f");
    let started = Instant::now();
    while it.changes.recv_timeout(Duration::from_millis(2)).is_err() {
        it.write("a/f");
        assert!(started.elapsed() < Duration::from_secs(5));
    }
}

#[test]
fn survives_the_renaming_of_a_higher_folder() {
    let mut it = Fixture::watching("a/f");
    it.write("build/deep/bin/llc");
    it.watcher.set_paths(&[it.at("build/deep/bin/llc")]).unwrap();
    fs::rename(it.at("build"), it.at("build.old")).unwrap();
    it.expect("build/deep/bin/llc");
    for _ in 0..2 {
        it.write("build/deep/bin/llc");
        it.expect("build/deep/bin/llc");
    }
}

#[test]
fn closing_a_file_counts_only_for_a_program() {
    let it = Fixture::watching("a/f");
    let open_and_close = || drop(fs::File::options().append(true).open(it.at("a/f")).unwrap());
    open_and_close();
    assert_eq!(it.settle(), 0);
    fs::set_permissions(it.at("a/f"), fs::Permissions::from_mode(0o755)).unwrap();
    it.expect("a/f");
    open_and_close();
    it.expect("a/f");
}
