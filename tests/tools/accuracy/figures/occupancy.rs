//! VGPRs and occupancy against llc's comments, for kernels with seeded needs.

use fastrand::Rng;

use crate::corpus::Corpus;
use crate::harness::run;
use crate::measures::occupancy::{self, Needs};
use crate::report::{Report, percent};
use crate::sample::Omission;
use crate::support::LLC;

const PROCESSORS: [&str; 10] =
    ["gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1102", "gfx1201"];
const KERNELS_PER_PROCESSOR: usize = 12;

pub fn measure(_: &Corpus, report: &mut Report) {
    let known_processors = run(&LLC.path, &["-mtriple=amdgcn", "-mcpu=help"], &[], b"").err;
    let title = "Occupancy";
    let [score] = report.measure(title, &PROCESSORS, |processor| {
        if !known_processors.contains(&format!(" {processor} ")) {
            return Err(Omission::left_out("this llc does not know the processor"));
        }
        let mut rng = Rng::with_seed(PROCESSORS.iter().position(|other| other == processor).unwrap() as u64);
        let kernels: Vec<Needs> = (0..KERNELS_PER_PROCESSOR).map(|_| seeded_needs(&mut rng)).collect();
        Ok([occupancy::score(processor, &kernels)])
    });
    report.row(title, &score, "generated kernels", percent);
}

/// Each need is small half of the time, so that each is now and then the one that limits the waves.
fn seeded_needs(rng: &mut Rng) -> Needs {
    Needs {
        highest_vgpr: if rng.bool() { rng.u32(..24) } else { rng.u32(24..250) },
        highest_sgpr: if rng.bool() { rng.u32(..24) } else { rng.u32(70..96) },
        lds_bytes: if rng.bool() { 0 } else { rng.u32(1..40_000) },
        threads: 64 << rng.u32(..3),
    }
}
