//! Which command compiles a source file, and which of the flags after `--` are the compiler's.

use std::path::Path;

use serde::Deserialize;

use crate::llc::Args;

const DEFAULT_GPU: &str = "gfx900";
const GPU_TRIPLE: &str = "amdgcn-amd-amdhsa";

/// Its name is its key in the config file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    C,
    Cpp,
    Cl,
    Hip,
    Rs,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" | "i" => Some(Self::C),
            "cpp" | "cc" | "cxx" | "c++" | "C" | "ii" => Some(Self::Cpp),
            "cl" => Some(Self::Cl),
            "hip" => Some(Self::Hip),
            "rs" => Some(Self::Rs),
            _ => None,
        }
    }
}

/// A whole command that the user gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileCommand {
    pub words: Vec<String>,
    /// It stood after `--`, so the stages are those of its own back end. Otherwise it only makes the IR for llc.
    pub runs_back_end: bool,
}

/// The word that names the source file.
pub fn source_in(command: &[String]) -> Option<&str> {
    const NAMING_OTHER_FILES: [&str; 4] = ["-o", "-include", "-main-file-name", "-MT"];
    for pair in command.windows(2) {
        let path = Path::new(&pair[1]);
        let is_other_source =
            path.extension().is_some_and(|end| ["cu", "m", "mm", "ll", "bc"].iter().any(|own| end == *own));
        let is_source = Language::of(path).is_some() || is_other_source;
        if is_source && !pair[1].starts_with('-') && !NAMING_OTHER_FILES.contains(&pair[0].as_str()) {
            return Some(&pair[1]);
        }
    }
    None
}

/// The flags that optimise a file and keep its line tables. `users_flags` are the flags after `--`.
pub fn usual_flags(language: Language, path: &Path, text: &str, users_flags: &Args) -> Vec<String> {
    if language == Language::Rs {
        usual_rustc_flags(path, text, users_flags)
    } else {
        usual_clang_flags(language, users_flags)
    }
}

fn usual_rustc_flags(path: &Path, text: &str, users_flags: &Args) -> Vec<String> {
    let mut flags = Vec::new();
    if !users_flags.has("O") {
        flags.push("-Copt-level=3".into());
    }
    flags.extend(["-Cdebuginfo=line-tables-only", "--edition=2021", "-Ccodegen-units=1"].map(String::from));
    // Without this, rustc leaves a small function to the crates that call it, and makes no code for it.
    flags.push("-Cincremental=cache".into());
    let has_main = text.lines().any(|line| line.trim_start_matches("pub ").starts_with("fn main("));
    if !has_main {
        flags.push("--crate-type=lib".into());
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|symbol: char| !symbol.is_alphanumeric(), "_");
    if name != stem.replace('-', "_") {
        flags.push(format!("--crate-name={name}"));
    }
    flags
}

fn usual_clang_flags(language: Language, users_flags: &Args) -> Vec<String> {
    let mut flags = Vec::new();
    if !users_flags.has("O") {
        flags.push("-O2".into());
    }
    flags.push("-gline-tables-only".into());
    let names_triple = users_flags.has("mtriple") || users_flags.has("target");
    let names_gpu = users_flags.has("mcpu") || users_flags.has("offload-arch");
    if language == Language::Hip && !names_gpu {
        flags.push(format!("--offload-arch={DEFAULT_GPU}"));
    }
    if language == Language::Cl {
        flags.push("-cl-std=CL2.0".into());
        if !names_triple && !names_gpu {
            flags.push(format!("--target={GPU_TRIPLE}"));
            flags.push(format!("-mcpu={DEFAULT_GPU}"));
        }
    }
    flags
}

/// The IR of a source file is for one target and one level of optimisation, so the compiler must hear of those.
fn is_for_compiler(word: &str) -> bool {
    const NAMES: [&str; 7] = ["-mtriple=", "-target=", "-mcpu=", "-march=", "-mattr=", "-offload-arch=", "-std="];
    const DEBUG_LEVELS: [&str; 6] = ["-g", "-g0", "-g1", "-g2", "-g3", "-gline-tables-only"];
    let has_short_name = ["-O", "-D", "-U", "-I", "-C"].iter().any(|start| word.starts_with(start));
    has_short_name || NAMES.iter().any(|name| word.starts_with(name)) || DEBUG_LEVELS.contains(&word)
}

/// The flags after `--` that are left for llc.
pub fn without_compiler_flags(users_flags: &Args) -> Args {
    Args::parse(users_flags.words().iter().filter(|word| !is_for_compiler(word)))
}

/// The others, as the compiler spells them.
pub fn compiler_flags(language: Language, users_flags: &Args) -> Vec<String> {
    let triple = users_flags.value("mtriple").or(users_flags.value("target"));
    let mut flags = Vec::new();
    for word in users_flags.words().iter().filter(|word| is_for_compiler(word)) {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        if language == Language::Rs {
            flags.push(rustc_flag(word, name, value));
        } else {
            flags.extend(clang_flags(language, triple, word, name, value));
        }
    }
    flags
}

fn rustc_flag(word: &str, name: &str, value: &str) -> String {
    match name {
        "-mtriple" | "-target" => format!("--target={value}"),
        "-mcpu" | "-march" => format!("-Ctarget-cpu={value}"),
        "-mattr" => format!("-Ctarget-feature={value}"),
        "-C" => format!("-C{value}"),
        "-g0" => "-Cdebuginfo=0".into(),
        "-g1" | "-gline-tables-only" => "-Cdebuginfo=line-tables-only".into(),
        "-g" | "-g2" | "-g3" => "-Cdebuginfo=2".into(),
        _ => word.replacen("-O", "-Copt-level=", 1),
    }
}

fn clang_flags(language: Language, triple: Option<&str>, word: &str, name: &str, value: &str) -> Vec<String> {
    let is_x86 = |triple: &str| triple.starts_with("x86") || ["i386", "i686"].iter().any(|own| triple.starts_with(own));
    match name {
        // The triple of a HIP command is that of the host.
        "-mtriple" if language == Language::Hip && value.starts_with("amdgcn") => Vec::new(),
        "-mtriple" | "-target" => vec![format!("--target={value}")],
        "-mcpu" | "-offload-arch" if language == Language::Hip => vec![format!("--offload-arch={value}")],
        "-mcpu" if triple.is_none() && value.starts_with("gfx") => vec![format!("--target={GPU_TRIPLE}"), word.into()],
        "-mcpu" if is_x86(triple.unwrap_or(std::env::consts::ARCH)) => vec![format!("-march={value}")],
        "-mattr" => {
            let mut flags = Vec::new();
            for feature in value.split(',') {
                let sign = if feature.starts_with(['+', '-']) { "" } else { "+" };
                flags.extend([
                    "-Xclang".into(),
                    "-target-feature".into(),
                    "-Xclang".into(),
                    format!("{sign}{feature}"),
                ]);
            }
            flags
        }
        "-D" | "-U" | "-I" => vec![format!("{name}{value}")],
        _ => vec![word.into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_goes_to_the_compiler_in_its_own_words() {
        let cases = [
            (Language::Hip, "-mcpu gfx1100 -global-isel", "--offload-arch=gfx1100", "-global-isel"),
            (Language::C, "-mcpu=gfx90a", "--target=amdgcn-amd-amdhsa -mcpu=gfx90a", ""),
            (Language::C, "-mtriple=x86_64-- -mcpu=znver4", "--target=x86_64-- -march=znver4", ""),
            (Language::Cpp, "-Iinc -DN=4 -D M -O3 -fast-isel", "-Iinc -DN=4 -DM -O3", "-fast-isel"),
            (Language::Rs, "-O1 -g0 -mattr=+avx2", "-Copt-level=1 -Cdebuginfo=0 -Ctarget-feature=+avx2", ""),
        ];
        for (language, users_flags, for_compiler, for_llc) in cases {
            let users_flags = Args::parse(users_flags.split(' '));
            assert_eq!(compiler_flags(language, &users_flags).join(" "), for_compiler);
            assert_eq!(without_compiler_flags(&users_flags).words().join(" "), for_llc);
        }
    }

    #[test]
    fn the_source_is_the_file_that_no_flag_names() {
        let command = shlex::split("clang -include x.c -o y.c -DA=b.c -c src/a.cpp b.c").unwrap();
        assert_eq!(source_in(&command), Some("src/a.cpp"));
    }
}
