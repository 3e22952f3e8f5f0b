use std::io::Write;
use std::process::{Command, Stdio};

use super::*;

fn ours(args: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let args: Vec<String> = args.iter().map(|&word| word.into()).collect();
    let paths = Paths::new(Path::new("/tests/a.ll"), Path::new("/scratch"));
    Sed::parse(&args)?.0.run(input, paths, None, &Cancel::default())
}

/// `None` if it refuses the script.
fn gnu_sed(args: &[&str], input: &[u8]) -> Option<Vec<u8>> {
    let program = if cfg!(target_os = "linux") { "sed" } else { "gsed" };
    let mut command = Command::new(program);
    command.args(args).env("LC_ALL", "C").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().expect("GNU sed is not installed");
    // A sed that refuses the script has closed the pipe.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    if output.status.success() { Some(output.stdout) } else { None }
}

#[track_caller]
fn assert_same_as_gnu(args: &[&str], input: &[u8], result: &[u8]) {
    let expected = gnu_sed(args, input).unwrap_or_else(|| panic!("sed refuses {args:?}"));
    assert_eq!(result.escape_ascii().to_string(), expected.escape_ascii().to_string(), "{args:?}");
}

#[test]
fn the_forms_of_tests_give_what_sed_gives() {
    let input = b"iXLen %a = add iXLen 1, (b+c) ; ixlen\n\n;T1: a/b\tab*^$ {2} [x] \\ |\ncaf\xc3\xa9 \xff aab\nno end";
    let cases: &[&[&str]] = &[
        &["s/iXLen/i32/g"],
        &["-e", "s/iXLen/i32/", "-es/i32/i64/", "--expression=s/add/sub/"],
        &["s/iXLen/A/2; s/a/B/2g ;s/IXLEN/C/I"],
        &["s,a/b,[&|\\&\\,],"],
        &["s/a\\/b/\\//;s/[/]/x/;s|(b+c)|x|;s#^;T1:##"],
        &["s/\\(%[a-z]*\\) = \\(add\\|sub\\)/\\2\\t\\1\\n\\0/"],
        &["-E", "s/\\((b)\\+(c|d)\\)/\\2\\1/"],
        &["-re", "s/a{2}|\\{2\\}/x/g"],
        &["s/*^$ {2}/x/;s/a\\{1,\\}b\\?/y/g;s/^$/empty/"],
        &["s/[]x[]/_/g;s/[\\t\\\\]/_/g;s/[^[:alnum:] -]/./g"],
        &["s/caf./x/;s/\\W\\w/y/;s/\\s\\S/z/"],
        &["s/é/e/;s/no/é/"],
        &["s/\\ba/x/g;s/b\\>/y/g;s/\\<i/z/"],
        &["s/a*/x/g"],
        &["s/a\\|aa\\|aab/x/"],
        &["-E", "s/a*(ab)?$|d/x/g"],
        &["s/ /\\n/;s/^a/x/g;s/\\n./y/"],
    ];
    for args in cases {
        let result = ours(args, input).unwrap();
        assert_ne!(result, input, "{args:?}");
        assert_same_as_gnu(args, input, &result);
    }
}

#[test]
fn random_scripts_give_what_sed_gives_or_are_refused() {
    let operators = ["(", ")", "|", "+", "?"];
    let others =
        ["a", "a", "b", "b", "ab", " ", ".", "*", "^", "$", "[ab]", "[^a]", "\\.", "\\w", "(a)", "(b*)", "{1,2}"];
    let input = b"\na\nab\naab ba\nabab.bb\nb a+(a) *^$\nbaaab|a?\nAB{1,2}\n";
    let mut random = fastrand::Rng::with_seed(1);
    let mut compared = 0;
    for _ in 0..1000 {
        let is_extended = random.bool();
        let mut pattern = String::new();
        for _ in 0..random.usize(1..7) {
            let pieces: &[&str] = if random.usize(..4) == 0 { &operators } else { &others };
            for c in random.choice(pieces).unwrap().chars() {
                if !is_extended && "(){}|+?".contains(c) {
                    pattern.push('\\');
                }
                pattern.push(c);
            }
        }
        let replacement = random.choice(["", "<&>", "<&>", "<\\1>"]).unwrap();
        let script = format!("s/{pattern}/{replacement}/{}", random.choice(["", "g", "2", "2g", "gI"]).unwrap());
        let args = [if is_extended { "-Ee" } else { "-e" }, &script];
        if let Ok(result) = ours(&args, input) {
            assert_same_as_gnu(&args, input, &result);
            compared += 1;
        }
    }
    assert!(compared > 400, "{compared}");
}

#[test]
fn all_else_is_refused_with_its_name() {
    for (args, reason) in [
        (&["-i", "s/a/b/"][..], "`-i`"),
        (&["-n", "s/a/b/"], "`-n`"),
        (&["-f", "script"], "`-f`"),
        (&["-e"], "without a script"),
        (&[], "no script"),
        (&["s/a/b/", "one", "two"], "several files"),
        (&["s/a/b/w out"], "`w`"),
        (&["s/a/b/e"], "`e`"),
        (&["s/a/b/0"], "`0`"),
        (&["s/a/b/;r in"], "all commands but `s`"),
        (&["/a/d"], "addresses"),
        (&["2s/a/b/"], "addresses"),
        (&["s/a/b"], "does not end"),
        (&["s//b/"], "empty pattern"),
        (&["s/a/\\U&/"], "`\\U`"),
        (&["s/a/\\1/"], "without such a group"),
        (&["s/\\(a\\)*/\\1/"], "repeats"),
        (&["s/\\(a\\)\\1/b/"], "`\\1` in a pattern"),
        (&["s|a\\|b|c|"], "delimits"),
        (&["-E", "s/a+?/b/"], "follows no character"),
        (&["s/a/%target_triple/"], "needs lit"),
    ] {
        let error = ours(args, b"a\n").unwrap_err();
        assert!(error.contains(reason), "{args:?}: {error}");
    }
}

#[test]
fn lits_paths_are_filled_in_and_names_of_values_are_not() {
    assert_eq!(ours(&["s,%val,%p/%%s,"], b"%val\n").unwrap(), b"/tests/%s\n");
}

#[test]
fn growth_and_backtracking_are_bounded() {
    let thousandfold = format!("s/.*/{}/", "&".repeat(1000));
    assert!(ours(&[&[thousandfold.as_str(); 3].join(";")], b"aa\n").unwrap_err().contains("16 MiB"));
    assert!(ours(&["-E", "s/(a|a|\\ba)*\\bb/x/"], &[b'a'; 100]).unwrap_err().contains("too hard"));
}
