//! How much memory the machine has, and how much a process group holds.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use rustix::process::Pid;

/// The resident bytes past which a job is stopped: most of what the machine, or our container, has.
pub(super) fn limit() -> u64 {
    static TOTAL: LazyLock<Option<u64>> = LazyLock::new(total);
    TOTAL.map_or(u64::MAX, |total| total / 4 * 3)
}

fn total() -> Option<u64> {
    if !cfg!(target_os = "linux") {
        return output("/usr/sbin/sysctl", &["-n", "hw.memsize"]).trim().parse().ok();
    }
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    [kilobyte_field("/proc/meminfo", "MemTotal:"), cgroup_limit(Path::new("/sys/fs/cgroup"), &groups)]
        .into_iter()
        .flatten()
        .min()
}

/// The tightest limit on our control group or one above it, in version 1 or 2.
fn cgroup_limit(root: &Path, groups: &str) -> Option<u64> {
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.contains("memory") => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(mount.join(group).join(file)).ok()?.trim().parse::<u64>().ok();
        Path::new(group).ancestors().filter_map(read).min()
    });
    limits.min()
}

/// The resident bytes of a whole group, since a wrapper script's own size says nothing.
pub(super) fn resident(group: Pid) -> u64 {
    if !cfg!(target_os = "linux") {
        let id = group.as_raw_nonzero().to_string();
        let table = output("/bin/ps", &["-A", "-o", "pgid=", "-o", "rss="]);
        let rows = table.lines().filter_map(|row| row.trim().split_once(' ')).filter(|row| row.0 == id);
        return rows.filter_map(|row| row.1.trim().parse::<u64>().ok()).sum::<u64>() << 10;
    }
    let members = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let id: i32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let its_group: i32 = stat.rsplit_once(") ")?.1.split(' ').nth(2)?.parse().ok()?;
        (its_group == group.as_raw_nonzero().get()).then(|| kilobyte_field(&format!("/proc/{id}/status"), "VmRSS:"))?
    });
    members.sum()
}

fn kilobyte_field(file: &str, name: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    Some(text.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

fn output(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).stdin(Stdio::null()).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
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
