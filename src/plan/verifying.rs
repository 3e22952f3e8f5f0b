//! The flags and sources for the runs in which mirdbg asks for LLVM's machine verifier.

use super::pass_flags::{with_passes, without, without_stop};
use super::{Course, InputKind, Source};
use crate::llc::{Args, Llc};
use crate::mir::{Document, Interner};
use crate::trace::ir;

/// These print much, and change no code.
const REPORTING_FLAGS: [&str; 4] = ["debug", "debug-only", "stats", "time-passes"];

/// Before this version, the new pass manager verifies after each pass unasked.
const FIRST_VERSION_WITH_VERIFY_EACH: u32 = 20;

/// The flags that verify the passes of `course` which the source is meant for. `None` if there are no such passes, or
/// if `args` already turn the verifier on or off.
pub fn verifier_flags(args: &Args, course: Course, kind: InputKind, llc: &Llc) -> Option<Args> {
    if args.has("verify-machineinstrs") && !uses_new_pass_manager(args) {
        return None;
    }
    let is_turned_off = args.has("verify-machineinstrs") && !args.is_on("verify-machineinstrs");
    if is_turned_off || args.is_on("disable-verify") || args.has("verify-each") {
        return None;
    }
    let mut flags = match course {
        // Where the start is a guess, a failure says nothing about the passes.
        Course::FromWhereItStands => return None,
        // Any IR should compile. Hand-written MIR is often fit only for the passes that it tests.
        Course::PastTheStop if kind != InputKind::Mir => quiet(&without_stop(args)),
        Course::AsRequested | Course::PastTheStop | Course::PastListedPasses => quiet(args),
    };
    if !uses_new_pass_manager(args) {
        flags.push("-verify-machineinstrs");
    } else if llc.major >= FIRST_VERSION_WITH_VERIFY_EACH {
        // There `-verify-machineinstrs` does nothing, and llc verifies only after the last pass.
        flags.push("-verify-each");
    } else {
        return None;
    }
    Some(flags)
}

fn uses_new_pass_manager(args: &Args) -> bool {
    args.has("passes") || args.is_on("enable-new-pm")
}

/// The flags less all that they would write.
fn quiet(args: &Args) -> Args {
    let mut flags = without(args, &REPORTING_FLAGS);
    flags.remove_outputs();
    flags.push("-o=/dev/null");
    flags
}

/// The flags that verify MIR as it stands. llc does so on reading, but checks live ranges only once it has some.
pub fn input_verifier_flags(args: &Args) -> Args {
    let others = without(args, &["verify-machineinstrs"]);
    with_passes(&others, &["-run-pass=liveintervals", "-verify-machineinstrs"])
}

/// A copy of the source in which the verifier has nothing to say of `function`, and so gets to the others.
pub fn with_function_exempt(source: &Source, function: &str) -> Option<Source> {
    match source.kind {
        InputKind::Mir => Some(Source::mir(&with_failure_declared(&source.text, function)?)),
        InputKind::Ir => Some(Source::ir(&with_body_emptied(&source.text, function)?)),
        InputKind::Bitcode | InputKind::Log => None,
    }
}

/// The verifier skips a machine function that says `failsVerification: true`, and the passes treat it as before.
fn with_failure_declared(mir: &str, function: &str) -> Option<String> {
    let functions = Document::parse(mir, &mut Interner::default()).functions;
    let position = functions.iter().position(|written| written.name == function)?;
    let next_start = functions.get(position + 1).map_or(usize::MAX, |next| next.first_line);
    let own_lines = functions[position].first_line..next_start;

    let mut text = String::new();
    for (number, line) in (1..).zip(mir.lines()) {
        let content = line.trim_start();
        if own_lines.contains(&number) && content.starts_with("failsVerification:") {
            continue;
        }
        if own_lines.contains(&number) && content.starts_with("body:") {
            text += &line[..line.len() - content.len()];
            text += "failsVerification: true\n";
        }
        text += line;
        text.push('\n');
    }
    Some(text)
}

/// IR has no such mark. The signature stays, so that calls, aliases and comdats are as valid as they were.
fn with_body_emptied(module: &str, function: &str) -> Option<String> {
    let definition = ir::definitions(module).into_iter().find(|definition| definition.name == function)?;
    let opens_body = |line: &&str| line.split(';').next().is_some_and(|code| code.trim_end().ends_with('{'));
    let signature_length = definition.lines.iter().position(opens_body)? + 1;
    let start = definition.first_line - 1;

    let mut lines: Vec<&str> = module.lines().collect();
    lines.splice(start + signature_length..start + definition.lines.len(), ["  unreachable", "}"]);
    Some(lines.join("\n") + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(given: &str, course: Course, kind: InputKind, major: u32) -> Option<String> {
        let llc = Llc {
            path: "llc".into(),
            version: String::new(),
            major,
            assertions: false,
            targets: Vec::new(),
            default_triple: String::new(),
        };
        Some(verifier_flags(&Args::parse(given.split(' ')), course, kind, &llc)?.words().join(" "))
    }

    #[test]
    fn flags_that_speak_of_the_verifier_have_the_last_word() {
        let as_requested = |given| flags(given, Course::AsRequested, InputKind::Mir, 22);
        for given in [
            "-verify-machineinstrs",
            "--verify-machineinstrs=0",
            "-passes=a -verify-machineinstrs=false",
            "-passes=a -verify-each",
            "-disable-verify",
        ] {
            assert_eq!(as_requested(given), None, "{given}");
        }
        assert!(as_requested("-disable-verify=0").is_some());
    }

    #[test]
    fn the_new_pass_manager_has_a_flag_of_its_own() {
        let listed = |major| flags("-passes=a", Course::AsRequested, InputKind::Mir, major);
        assert_eq!(listed(22).unwrap(), "-passes=a -o=/dev/null -verify-each");
        assert_eq!(listed(19), None);
    }

    #[test]
    fn mir_is_verified_only_in_the_passes_that_the_user_chose() {
        let past_the_stop = |kind| flags("-stop-after=a", Course::PastTheStop, kind, 22).unwrap();
        assert_eq!(past_the_stop(InputKind::Mir), "-stop-after=a -o=/dev/null -verify-machineinstrs");
        assert_eq!(past_the_stop(InputKind::Ir), "-o=/dev/null -verify-machineinstrs");
        assert_eq!(flags("-O2", Course::FromWhereItStands, InputKind::Mir, 22), None);
    }

    #[test]
    fn the_users_files_are_not_written_again() {
        let given = "-O2 -o a.s -pass-remarks-output=a.yaml -info-output-file=a.txt -time-trace -stats";
        let planned = flags(given, Course::AsRequested, InputKind::Ir, 22);
        assert_eq!(planned.unwrap(), "-O2 -o=/dev/null -verify-machineinstrs");
    }

    #[test]
    fn only_the_one_function_is_made_exempt() {
        let function = |name: &str, says: &str| format!("---\nname: {name}\n{says}body: |\n  bb.0:\n...\n");
        let mir = |says: &str| function("f", says) + &function("g", "failsVerification: false\n");
        let exempt = with_failure_declared(&mir("failsVerification: false\n"), "f");
        assert_eq!(exempt.unwrap(), mir("failsVerification: true\n"));

        let module = |body: &str| format!("define void @f(\n  i32 %a) {{ ; a\n{body}\n}}\ndeclare void @g()\n");
        let emptied = with_body_emptied(&module("  call void @g()\n  ret void"), "f");
        assert_eq!(emptied.unwrap(), module("  unreachable"));
    }
}
