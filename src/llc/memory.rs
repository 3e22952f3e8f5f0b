//! How much memory the machine has, and how much a process group holds.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use rustix::process::Pid;

const KILOBYTE: u64 = 1024;

/// The resident bytes past which a job is stopped: most of what the machine, or our container, has.
pub(super) fn limit() -> u64 {
    static TOTAL: LazyLock<Option<u64>> = LazyLock::new(total);
    match *TOTAL {
        Some(total) => total / 4 * 3,
        None => u64::MAX,
    }
}

fn total() -> Option<u64> {
    if !cfg!(target_os = "linux") {
        return output("/usr/sbin/sysctl", &["-n", "hw.memsize"]).trim().parse().ok();
    }
    let machine = kilobyte_field("/proc/meminfo", "MemTotal:");
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let container = cgroup_limit(Path::new("/sys/fs/cgroup"), &memberships);
    machine.into_iter().chain(container).min()
}

/// The tightest limit on our control groups, of which `memberships` has one to a line.
fn cgroup_limit(root: &Path, memberships: &str) -> Option<u64> {
    memberships.lines().filter_map(|membership| limit_of_membership(root, membership)).min()
}

/// The tightest limit on a group or one above it. Version 2 writes `0::/group`, and version 1 `4:memory:/group`.
fn limit_of_membership(root: &Path, membership: &str) -> Option<u64> {
    let (_hierarchy, rest) = membership.split_once(':')?;
    let (controllers, group) = rest.split_once(":/")?;
    let (mount, file) = if controllers.is_empty() {
        (root.to_owned(), "memory.max")
    } else if controllers.contains("memory") {
        (root.join("memory"), "memory.limit_in_bytes")
    } else {
        return None;
    };
    let limit_of = |group: &Path| fs::read_to_string(mount.join(group).join(file)).ok()?.trim().parse::<u64>().ok();
    Path::new(group).ancestors().filter_map(limit_of).min()
}

/// The resident bytes of a whole group, since a wrapper script's own size says nothing.
pub(super) fn resident(group: Pid) -> u64 {
    let group = group.as_raw_nonzero().get();
    if cfg!(target_os = "linux") { resident_by_proc(group) } else { resident_by_ps(group) }
}

fn resident_by_proc(group: i32) -> u64 {
    let Ok(entries) = fs::read_dir("/proc") else { return 0 };
    let mut bytes = 0;
    for entry in entries.flatten() {
        let Ok(process) = entry.file_name().to_string_lossy().parse::<i32>() else { continue };
        if group_of(process) == Some(group) {
            bytes += kilobyte_field(&format!("/proc/{process}/status"), "VmRSS:").unwrap_or(0);
        }
    }
    bytes
}

/// Reads `ID (NAME) STATE PARENT GROUP …`, where the name may hold anything.
fn group_of(process: i32) -> Option<i32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (_, after_name) = stat.rsplit_once(") ")?;
    after_name.split(' ').nth(2)?.parse().ok()
}

fn resident_by_ps(group: i32) -> u64 {
    let mut bytes = 0;
    for row in output("/bin/ps", &["-A", "-o", "pgid=", "-o", "rss="]).lines() {
        if let Some((its_group, kilobytes)) = row.trim().split_once(' ')
            && its_group.parse() == Ok(group)
            && let Ok(kilobytes) = kilobytes.trim().parse::<u64>()
        {
            bytes += kilobytes * KILOBYTE;
        }
    }
    bytes
}

/// The bytes of a line such as `VmRSS:  1024 kB`.
fn kilobyte_field(file: &str, name: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let (_, after_name) = text.split_once(name)?;
    let kilobytes: u64 = after_name.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes * KILOBYTE)
}

/// Empty if the program cannot run.
fn output(program: &str, args: &[&str]) -> String {
    match Command::new(program).args(args).stdin(Stdio::null()).output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(_) => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_tightest_cgroup_limit() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("a/b")).unwrap();
        for (group, limit) in [("", "9000\n"), ("a", "4096\n"), ("a/b", "max\n")] {
            fs::write(root.path().join(group).join("memory.max"), limit).unwrap();
        }
        assert_eq!(cgroup_limit(root.path(), "3:cpu:/x\n0::/a/b\n"), Some(4096));
        assert_eq!(cgroup_limit(root.path(), "0::/\n"), Some(9000));
        assert!((1 << 26..u64::MAX).contains(&limit()));
    }
}
