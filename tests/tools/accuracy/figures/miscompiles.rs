//! The real miscompiles of `tests/miscompiles`, each with the version of llc that has the bug and one that has the fix.

use std::fmt;

use crate::corpus::Corpus;
use crate::measures::Score;
use crate::measures::miscompiles::Miscompile;
use crate::report::{Report, miss_count, right_of_total};
use crate::sample::Omission;
use crate::support::{LLC, Llc};

pub fn measure(_: &Corpus, report: &mut Report) {
    // `$LLC` comes first, so it stands for its version.
    let mut installed = vec![LLC.clone()];
    installed.extend(Llc::installed());
    let llc_of = |major: u32| match installed.iter().find(|llc| llc.major == major) {
        Some(llc) => Ok(llc),
        None => Err(Omission::LeftOut(format!("llc {major} is not installed"))),
    };

    let mut named = Score::default();
    let mut shares = Vec::new();
    let mut case_count = 0;
    let mut fixed_cases = Vec::new();
    for (folder, targets) in [("amdgpu", "AMDGPU"), ("cpu", "CPUs")] {
        let cases = Miscompile::all_in(folder);
        let [score] = report.measure(&format!("Real miscompiles, {targets}"), &cases, |case| {
            Ok([case.score_with_bug(llc_of(case.version_with_bug())?)])
        });
        shares.push(format!("{} for {targets}", score.total));
        named.add(score);
        case_count += cases.len();
        fixed_cases.extend(cases.into_iter().filter(|case| case.version_with_fix().is_some()));
    }
    let mut cases = format!("inputs, {}", shares.join(" and "));
    if named.total < case_count {
        cases += &format!("; {} more are not measured", case_count - named.total);
    }
    report.row("Real miscompiles that are named at the right pass", &named, &cases, right_of_total);

    let [silent] = report.measure("Real miscompiles, once fixed", &fixed_cases, |case| {
        Ok([case.score_with_fix(llc_of(case.version_with_fix().unwrap())?)])
    });
    report.row("False alarms on those, with an llc that has the fix", &silent, "inputs", miss_count);
}

impl fmt::Display for Miscompile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.file)
    }
}
