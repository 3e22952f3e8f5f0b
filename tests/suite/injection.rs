//! Puts faults of known kinds into llc's real output, at seeded places, and counts how many `check` finds.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use crate::harness::*;
use crate::support::kernel;

/// An instruction, with its line in the file and its neighbours' facts.
struct Site<'a> {
    line: usize,
    text: &'a str,
    live_before: &'a Value,
    live_after: &'a Value,
    depth: u64,
}

impl Site<'_> {
    /// A VGPR that is live across it.
    fn vgpr(&self, rng: &mut Rng) -> Option<&String> {
        let across = self
            .live_after
            .as_object()?
            .keys()
            .filter(|name| name.starts_with("$vgpr") && !self.live_before[name].is_null());
        rng.choice(across.collect::<Vec<_>>())
    }

    /// The mask that it restores exec from.
    fn restored(&self) -> Option<&str> {
        self.text.strip_prefix("$exec = S_OR_B64 $exec, ")?.split([' ', ',']).find(|word| word.starts_with("$sgpr"))
    }

    /// For `%5.sub2 = …`: the register and the lane.
    fn partial_def(&self) -> Option<(&str, u64)> {
        let (register, lane) = self.text.split([':', ' ']).next()?.split_once(".sub")?;
        Some((register, lane.parse().ok()?))
    }
}

fn spill(register: &str) -> String {
    format!("SI_SPILL_V32_SAVE {register}, %stack.90, $sgpr32, 0, implicit $exec")
}

fn reload(register: &str) -> String {
    format!("{register} = SI_SPILL_V32_RESTORE %stack.90, $sgpr32, 0, implicit $exec")
}

/// Gives the lines that replace the site's, if the fault fits there.
type Injector = fn(&Site, &mut Rng) -> Option<Vec<String>>;

const AFTER_ALLOCATION: [(&str, Injector); 7] = [
    ("spill above a restore", |site, rng| {
        site.restored().and(site.vgpr(rng)).map(|reg| vec![spill(reg), site.text.into(), reload(reg)])
    }),
    ("copy above a restore", |site, rng| {
        site.restored().and(site.vgpr(rng)).map(|reg| {
            vec![
                format!("$vgpr200 = COPY {reg}"),
                site.text.into(),
                format!("{reg} = V_NOT_B32_e32 $vgpr200, implicit $exec"),
            ]
        })
    }),
    ("outermost restore dropped", |site, _| site.restored().filter(|_| site.depth == 1).map(|_| Vec::new())),
    ("half of a mask overwritten", |site, rng| {
        let half = rng.choice(site.restored()?[1..].split('_').collect::<Vec<_>>())?;
        Some(vec![format!("${half} = S_MOV_B32 {}", rng.u32(0..1000)), site.text.into()])
    }),
    ("mask never saved", |site, _| Some(vec![site.text.replace(site.restored()?, "$sgpr90_sgpr91")])),
    ("store for the whole wave", |site, rng| {
        let (save, restore) = (
            "$sgpr90_sgpr91 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit $exec",
            "$exec = S_MOV_B64 $sgpr90_sgpr91",
        );
        let store = format!(
            "DS_WRITE_B32_gfx9 {0}, {0}, 0, 0, implicit $exec",
            site.vgpr(rng).filter(|_| site.text.contains(" = V_"))?
        );
        Some(vec![save.into(), store, restore.into(), site.text.into()])
    }),
    ("whole-wave register moved", |site, _| {
        let lines = [
            "$vgpr200 = V_WRITELANE_B32 $sgpr32, 7, undef $vgpr200",
            "$vgpr201 = COPY $vgpr200",
            "$sgpr90 = V_READLANE_B32 $vgpr201, 7",
            site.text,
        ];
        (site.depth > 0 && site.text.contains(" = V_")).then(|| lines.map(String::from).into())
    }),
];

const BEFORE_ALLOCATION: [(&str, Injector); 4] = [
    ("stray undef", |site, _| {
        let (register, _) = site.partial_def()?;
        (site.live_after[register].as_array()?.len() > 1).then(|| vec![format!("undef {}", site.text)])
    }),
    ("partial def dropped", |site, _| {
        let (register, lane) = site.partial_def()?;
        let is_live = |live: &Value| live[register].as_array().is_some_and(|lanes| lanes.contains(&lane.into()));
        // The lane's old value must go too, or the fault would be a wrong value and not a missing one.
        let others: Vec<String> = (0..8)
            .filter(|&other| other != lane)
            .map(|other| format!("%900.sub{other}:vreg_256 = COPY {register}.sub{other}"))
            .collect();
        let copy = [format!("undef {}", others[0])]
            .into_iter()
            .chain(others[1..].iter().cloned())
            .chain([format!("{register}:vreg_256 = COPY %900")]);
        (is_live(site.live_after) && site.text.contains(":vreg_256")).then(|| copy.collect())
    }),
    ("undef flag dropped", |site, _| {
        let (result, rest) = site.text.split_once(":vgpr_32 = V_")?;
        Some(vec![format!("%900.sub1:vreg_64 = V_{rest}"), format!("{result}:vgpr_32 = COPY %900.sub1")])
    }),
    ("stale kill", |site, _| {
        let (result, sources) = site.text.split_once(" = V_")?;
        let register = sources
            .split([' ', ',', '.'])
            .find(|word| word.starts_with('%') && !site.live_after[word].is_null() && !result.contains(word))?;
        Some(vec![format!("{result} = V_{}", sources.replacen(register, &format!("killed {register}"), 1))])
    }),
];

fn inject(stop: &str, injectors: &[(&'static str, Injector)], tally: &mut BTreeMap<&str, (usize, usize)>) {
    const TRIES: usize = 3;
    let folder = Folder::new();
    for seed in 0..12 {
        let (mut rng, text) = (Rng::with_seed(seed), llc(&[stop], &kernel::module(seed, 1, 14)).out);
        let is_flagged =
            |text: &str| mirdbg(&["check", "--strict", "--no-llc", &folder.write("a.mir", text)]).status == 1;
        assert!(!is_flagged(&text), "seed {seed}: {}", mirdbg(&["check", "--no-llc", &folder.path("a.mir")]).out);
        let (stage, lines) = (
            mirdbg(&["show", "--json", "--no-llc", &folder.path("a.mir")]).records().remove(0),
            text.lines().collect::<Vec<_>>(),
        );
        let (rows, mut line) = (instructions(&stage), lines.iter().position(|line| line.starts_with("body:")).unwrap());
        let site = |at: usize| {
            let text = rows[at]["text"].as_str().unwrap();
            line += 1 + lines[line + 1..].iter().position(|line| line.trim() == text).unwrap();
            Site {
                line,
                text,
                live_before: &rows[at.saturating_sub(1)]["live"],
                live_after: &rows[at]["live"],
                depth: rows[at]["exec"]["depth"].as_u64().unwrap(),
            }
        };
        let mut sites: Vec<Site> = (0..rows.len()).map(site).collect();
        for (name, injector) in injectors {
            rng.shuffle(&mut sites);
            for (site, new) in sites.iter().filter_map(|site| Some((site, injector(site, &mut rng)?))).take(TRIES) {
                let new = new.iter().map(|line| format!("    {line}\n")).collect::<String>();
                let faulty = format!("{}\n{new}{}\n", lines[..site.line].join("\n"), lines[site.line + 1..].join("\n"));
                let (counts, found) = (tally.entry(name).or_default(), is_flagged(&faulty));
                *counts = (counts.0 + usize::from(found), counts.1 + 1);
                if !found {
                    println!("missed: {name}, seed {seed}, at {}", site.text);
                }
            }
        }
    }
}

#[test]
fn at_least_95_percent_of_injected_faults_are_found() {
    let mut tally = BTreeMap::new();
    inject("-stop-before=prologepilog", &AFTER_ALLOCATION, &mut tally);
    inject("-stop-before=machine-scheduler", &BEFORE_ALLOCATION, &mut tally);
    let (found, all) = tally.values().fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
    println!("found {found} of {all}: {tally:#?}");
    assert!(
        tally.len() == AFTER_ALLOCATION.len() + BEFORE_ALLOCATION.len()
            && tally.values().all(|counts| counts.1 >= 10 && 5 * counts.0 >= 4 * counts.1)
    );
    assert!(100 * found >= 95 * all);
}
