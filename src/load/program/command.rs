//! Finds the command that compiles the input: the user's, that of the config file, or the usual one.

use std::path::Path;

use color_eyre::eyre::{Result, bail};

use crate::llc::{self, Bounds, FrontEnd, Llc};
use crate::plan::{self, Language, Request};

/// clang's error names those of these that it needs for want of ROCm.
const WITHOUT_ROCM: [&str; 2] = ["-nogpuinc", "-nogpulib"];

/// `command` gets the words, also if they turn out to be wrong.
pub fn resolve(request: &Request, llc: Option<&Llc>, bounds: Bounds, command: &mut Vec<String>) -> Result<FrontEnd> {
    if let Some(given) = &request.input.command {
        command.clone_from(&given.words);
        return FrontEnd::resolve(command, bounds);
    }
    *command = chosen_command(request, llc)?;
    let error = match FrontEnd::resolve(command, bounds) {
        Ok(front_end) => return Ok(front_end),
        Err(error) => error,
    };
    let message = error.to_string();
    let needed: Vec<String> =
        WITHOUT_ROCM.into_iter().filter(|flag| message.contains(flag)).map(String::from).collect();
    if needed.is_empty() {
        return Err(error);
    }
    // They go before `-c FILE`.
    let end = command.len() - 2;
    command.splice(end..end, needed);
    FrontEnd::resolve(command, bounds)
}

fn chosen_command(request: &Request, llc: Option<&Llc>) -> Result<Vec<String>> {
    let path = &request.input.path;
    let (Some(language), Some(name)) = (Language::of(path), path.to_str()) else {
        bail!("{}: a compiler cannot be given this name; rename the file", request.input.name());
    };
    let mut words = match request.compile_commands.get(&language) {
        Some(words) => words.clone(),
        None => {
            let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
            let mut words = vec![usual_compiler(language, llc)?];
            words.extend(plan::usual_flags(language, path, &text, &request.args));
            words
        }
    };
    words.extend(plan::compiler_flags(language, &request.args));
    if language != Language::Rs {
        words.push("-c".into());
    }
    words.push(if name.starts_with(['-', '@']) { format!("./{name}") } else { name.into() });
    Ok(words)
}

fn usual_compiler(language: Language, llc: Option<&Llc>) -> Result<String> {
    const OR_NAME_IT: &str = "or name yours under [compile] in the config file";
    if language == Language::Rs {
        if llc::find_program(Path::new("rustc")).is_none() {
            bail!("no rustc was found. Install Rust with rustup, {OR_NAME_IT}");
        }
        return Ok("rustc".into());
    }
    let Some(clang) = llc::find_clang(llc) else {
        let package = llc.map_or("clang".into(), |llc| format!("clang-{}", llc.major));
        bail!("no clang was found. Install it (`sudo apt-get install {package}` or `brew install llvm`), {OR_NAME_IT}");
    };
    Ok(clang.to_string_lossy().into())
}
