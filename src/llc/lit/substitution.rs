//! lit's `%s`, `%t` and their like.

use std::path::Path;

/// Names from LLVM's lit configuration that start as `%t` does.
const LIKE_TEMPORARY_FILES: [&str; 2] = ["target", "triple"];

/// How the other substitutions of lit and of LLVM's configuration start.
const CONFIGURED: [&str; 22] = [
    "{",
    "/",
    ":",
    "basename_t",
    "errc_",
    "exeext",
    "gold",
    "host_",
    "itanium_",
    "ld64",
    "llc_",
    "lli",
    "llvm",
    "load",
    "ms_abi",
    "ocaml",
    "pluginext",
    "ptxas",
    "python",
    "shlib",
    "target_",
    "triple",
];

/// What the substitutions stand for.
#[derive(Clone, Copy)]
pub struct Paths<'a> {
    pub source: &'a Path,
    /// The folder of the test, which is not that of `source` if that is a copy.
    pub folder: &'a Path,
    /// It holds the `%t` files.
    pub scratch: &'a Path,
}

impl<'a> Paths<'a> {
    pub fn new(source: &'a Path, scratch: &'a Path) -> Self {
        let folder = source.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self { source, folder, scratch }
    }

    /// Replaces `%s`, `%S`, `%p`, `%t` and `%T` in one pass, since the paths may hold a `%` themselves.
    pub fn substitute(&self, word: &str) -> String {
        let mut result = String::new();
        let mut chars = word.chars().peekable();
        while let Some(c) = chars.next() {
            if c != '%' {
                result.push(c);
                continue;
            }
            match chars.next_if(|&next| "sSptT%".contains(next)) {
                Some('s') => result += &self.source.to_string_lossy(),
                Some('S' | 'p') => result += &self.folder.to_string_lossy(),
                Some('t') => result += &self.scratch.join("tmp").to_string_lossy(),
                Some('T') => result += &self.scratch.to_string_lossy(),
                // `%%`, or a `%` that starts no substitution.
                _ => result.push('%'),
            }
        }
        result
    }
}

/// Fills in the substitutions that are no paths. The result may still hold those that are.
pub fn fill_in_names(word: &str, file_name: &str) -> String {
    let file_name = file_name.replace('%', "%%");
    let fill_in =
        |part: &str| part.replace("%{pathsep}", ":").replace("%{fs-sep}", "/").replace("%{s:basename}", &file_name);
    word.split("%%").map(fill_in).collect::<Vec<_>>().join("%%")
}

/// Whether `word` holds a substitution that [`Paths::substitute`] does not know.
pub fn has_unknown_substitution(word: &str) -> bool {
    word.replace("%%", "").split('%').skip(1).any(is_unknown)
}

/// As [`has_unknown_substitution`], for a word in which `%name` is more likely a value of LLVM IR.
pub fn has_configured_substitution(word: &str) -> bool {
    word.replace("%%", "").split('%').skip(1).any(|name| CONFIGURED.iter().any(|start| name.starts_with(start)))
}

/// `name` is what follows a `%`.
fn is_unknown(name: &str) -> bool {
    let mut chars = name.chars();
    match chars.next() {
        Some('t') => LIKE_TEMPORARY_FILES.iter().any(|known| name.starts_with(known)),
        // `%shlibext`, `%python`
        Some('s' | 'S' | 'p' | 'T') => chars.next().is_some_and(|next| next.is_ascii_alphabetic()),
        Some(first) => first.is_ascii_alphabetic() || "{/:".contains(first),
        None => false,
    }
}
