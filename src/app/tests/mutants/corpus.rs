//! The real text that mutants are made from: the project's files, and what llc prints for every target.

#[allow(dead_code, clippy::duplicate_mod, reason = "other tests use the rest of it")]
#[path = "../../../../tests/support/program/mod.rs"]
mod program;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use super::mutation::{Vocabulary, opcode_of};
use crate::llc::testing::real_llc;
use program::{Dialect, Features, Program};

const BANNER: &str = "*** IR Dump ";

/// One run of llc.
pub struct Compilation {
    pub flags: String,
    pub module: String,
    /// Those of the first function, each with its banner.
    pub dumps: Vec<String>,
    pub assembly: String,
}

/// An instruction in a function of its own, behind the few that came before it.
pub struct Excerpt {
    pub flags: String,
    pub above: String,
    pub instruction: String,
    pub below: String,
}

pub struct Corpus {
    pub compilations: Vec<Compilation>,
    /// Each `.mir` file with its flags.
    pub documents: Vec<(String, String)>,
    /// For each opcode, some of its uses.
    pub excerpts: BTreeMap<String, Vec<Excerpt>>,
    pub vocabulary: Vocabulary,
}

/// How one target is compiled for.
struct Plan {
    triple: &'static str,
    /// The flags for each generated program. The first also serve for the files.
    variants: &'static [&'static str],
    files: &'static [&'static str],
}

const PACKED_CPU: &str = "tests/data/packed-cpu.ll";
/// With these, llc prints a warning and goes on where GlobalISel gives up.
const FALLING_BACK: &str = "-global-isel-abort=2";

const PLANS: [Plan; 5] = [
    Plan {
        triple: "amdgcn-amd-amdhsa",
        variants: &["-mcpu=gfx900", "-mcpu=gfx1100", "-mcpu=gfx1030 -global-isel", "-mcpu=gfx1200 -O0"],
        files: &["tests/data/packed-gpu.ll", "tests/cases/alloca-name.ll"],
    },
    Plan {
        triple: "x86_64-linux-gnu",
        variants: &["-mcpu=x86-64", "-mcpu=haswell", "-global-isel"],
        files: &[PACKED_CPU, "samples/x86-spill.ll"],
    },
    Plan {
        triple: "aarch64-linux-gnu",
        variants: &["-O2", "-global-isel"],
        files: &[PACKED_CPU, "samples/aarch64-tuple.ll"],
    },
    Plan {
        triple: "riscv64",
        variants: &["-mattr=+m,+d,+v", "-mattr=+m,+d,+zba,+zbb,+zbs -global-isel"],
        files: &[PACKED_CPU, "samples/riscv-group.ll"],
    },
    Plan {
        triple: "armv7a-none-eabihf",
        variants: &["-mattr=+neon", "-global-isel"],
        files: &[PACKED_CPU, "samples/arm-quad.ll"],
    },
];

/// One for each target.
pub static CORPORA: LazyLock<Vec<Corpus>> = LazyLock::new(|| {
    let llc = real_llc().path;
    let run = |flags: &str, module: &str| {
        let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
        fs::write(&file, module).unwrap();
        let output = Command::new(&llc).args(flags.split(' ')).arg("-o=-").arg(file.path()).output().unwrap();
        let [written, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "llc {flags}: {log}");
        [written, log]
    };
    PLANS.iter().map(|plan| corpus(plan, &run)).collect()
});

/// `llc` gives what it wrote and what it logged, for some flags and a module.
fn corpus(plan: &Plan, llc: &dyn Fn(&str, &str) -> [String; 2]) -> Corpus {
    let is_gpu = plan.triple.starts_with("amdgcn");
    let flags_of = |variant: &str| format!("-mtriple={} {variant} {FALLING_BACK}", plan.triple);
    let mut sources = Vec::new();
    for (seed, variant) in (0..).zip(plan.variants) {
        let features = if variant.contains("-global-isel") { Features::PLAIN } else { Features::ALL };
        let dialect = if is_gpu { Dialect::AMDGPU } else { Dialect::CPU };
        sources.push((flags_of(variant), Program { seed, statements: 8, features }.text(dialect)));
    }
    let with_lines = read("tests/data/line-tables.ll").replace("TRIPLE", plan.triple);
    let with_lines = with_lines.replace(r#" "target-cpu"="PROCESSOR" "target-features"="FEATURES""#, "");
    for module in plan.files.iter().map(|path| read(path)).chain([with_lines]) {
        sources.push((flags_of(plan.variants[0]), module));
    }

    let mut documents = if is_gpu { documents_of_project() } else { Vec::new() };
    for (position, pass) in [(0, "prologepilog"), (plan.variants.len(), "finalize-isel")] {
        let (flags, module) = &sources[position];
        let [written, _] = llc(&format!("{flags} -stop-after={pass}"), module);
        documents.push((flags.clone(), written));
    }

    let mut compilations = Vec::new();
    let mut excerpts = BTreeMap::new();
    let mut vocabulary = Vocabulary::default();
    for (flags, module) in sources {
        let [assembly, log] = llc(&format!("{flags} -print-changed"), &module);
        let dumps = dumps_of_first_function(&log);
        assert!(dumps.len() > 2, "llc {flags}: {log}");
        for dump in &dumps {
            vocabulary.learn(dump);
            add_excerpts(&flags, dump, &mut excerpts);
        }
        compilations.push(Compilation { flags, module, dumps, assembly });
    }
    for (_, document) in &documents {
        vocabulary.learn(document);
    }
    let architecture = plan.triple.split('-').next().unwrap();
    vocabulary.learn_opcodes(&read(&format!("tests/opcodes/{architecture}.txt")));
    vocabulary.learn_opcodes(&read("tests/opcodes/generic.txt"));
    Corpus { compilations, documents, excerpts, vocabulary }
}

fn read(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// Their flags are those of their RUN lines that choose the target.
fn documents_of_project() -> Vec<(String, String)> {
    let mut documents = Vec::new();
    for folder in ["samples", "tests/cases", "tests/faults"] {
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|extension| extension == "mir") {
                let text = fs::read_to_string(path).unwrap();
                let run_line = text.lines().find(|line| line.contains("RUN:")).unwrap_or_default();
                let flags: Vec<&str> = run_line.split(' ').filter(|word| word.starts_with("-m")).collect();
                documents.push((flags.join(" "), text));
            }
        }
    }
    documents
}

fn dumps_of_first_function(log: &str) -> Vec<String> {
    let Some((_, rest)) = log.split_once("# Machine code for function ") else { return Vec::new() };
    let (name, _) = rest.split_once(':').unwrap();
    let last_line = format!("# End machine code for function {name}.");
    log.split(BANNER).filter(|part| part.contains(&last_line)).map(|part| format!("{BANNER}{part}")).collect()
}

/// In a whole function, a mutated instruction is seldom a rare one, and may never be reached.
fn add_excerpts(flags: &str, dump: &str, excerpts: &mut BTreeMap<String, Vec<Excerpt>>) {
    const MOST_OF_AN_OPCODE: usize = 4;
    const LINES_ABOVE: usize = 4;
    let Some(head_length) = dump.find("\nbb.0") else { return };
    let (head, code) = dump.split_at(head_length);
    let last_line = code.lines().find(|line| line.starts_with("# End")).unwrap();
    let instructions: Vec<&str> = code.lines().filter(|line| opcode_of(line).is_some()).collect();
    let the_return = instructions.iter().rfind(|line| line.contains("RET") || line.contains("ENDPGM"));
    let the_return = the_return.copied().unwrap_or_default();
    for (position, &instruction) in instructions.iter().enumerate() {
        let uses = excerpts.entry(opcode_of(instruction).unwrap().into()).or_default();
        if uses.len() == MOST_OF_AN_OPCODE || uses.last().is_some_and(|last| last.flags == flags) {
            continue;
        }
        let mut above = format!("{head}\nbb.0:\n  successors: %bb.1\n");
        for line in &instructions[position.saturating_sub(LINES_ABOVE)..position] {
            if !line.contains("%bb.") {
                above += &format!("{line}\n");
            }
        }
        let below = format!("\nbb.1:\n{the_return}\n\n{last_line}\n");
        uses.push(Excerpt { flags: flags.into(), above, instruction: instruction.into(), below });
    }
}
