//! What a key can do. The names are those of the config file, and the texts those of the help.
//!
//! Each action belongs to one panel, which carries it out.

use std::str::FromStr;

/// Declares the enum and its descriptions from one list, so that they cannot drift apart.
macro_rules! actions {
    ($($group:literal { $($action:ident = $name:literal, $keys:literal, $help:literal;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Action {
            $($($action,)*)*
        }

        impl Action {
            /// In order of declaration.
            pub const ALL: &[Described] = &[$($(
                Described { action: Action::$action, group: $group, name: $name, keys: $keys, help: $help },
            )*)*];
        }
    };
}

pub struct Described {
    pub action: Action,
    pub group: &'static str,
    pub name: &'static str,
    /// The default keys, between spaces.
    pub keys: &'static str,
    pub help: &'static str,
}

actions! {
    "Passes" {
        NextPass = "next-pass", "right l", "next pass that changed the function";
        PreviousPass = "previous-pass", "left h", "previous pass that changed it";
        NextAnyPass = "next-any-pass", "shift-right >", "next pass, changed or not";
        PreviousAnyPass = "previous-any-pass", "shift-left <", "previous pass, changed or not";
        PickPass = "pick-pass", "p", "pick a pass";
        PickFunction = "pick-function", "f", "pick a function";
        PickRun = "pick-run", "R", "pick a RUN line";
        GoOn = "go-on", "A", "go on to assembly";
        LoadIr = "load-ir", "I", "load the IR passes";
        Resources = "resources", "$", "registers, spills and waves, pass by pass";
        FixLeft = "fix-left", "=", "fix this stage as the left pane";
        Baseline = "baseline", "D", "compare with the previous or other run";
    }
    "Moving" {
        Down = "down", "down j", "down";
        Up = "up", "up k", "up";
        PageDown = "page-down", "pagedown space", "a page down";
        PageUp = "page-up", "pageup", "a page up";
        HalfDown = "half-down", "ctrl-d", "half a page down";
        HalfUp = "half-up", "ctrl-u", "half a page up";
        Top = "top", "g home", "first line";
        Bottom = "bottom", "G end", "last line";
        NextChange = "next-change", "]", "next change in this pass";
        PreviousChange = "previous-change", "[", "previous change";
        NextRegister = "next-register", "w", "next register on the line";
        PreviousRegister = "previous-register", "b", "previous register";
        NextOperand = "next-operand", ";", "next operand, to see its name and meaning";
        OtherPane = "other-pane", "tab", "to the other pane, or end of a move";
        ScrollRight = "scroll-right", ".", "scroll right";
        ScrollLeft = "scroll-left", ",", "scroll left";
        Search = "search", "/", "search for text or a register";
        NextMatch = "next-match", "n", "next match";
        PreviousMatch = "previous-match", "N", "previous match";
        Follow = "follow", "enter", "follow a branch, or open a fold";
        Outline = "outline", "O", "outline of the blocks, loops and regions";
        PickBlock = "pick-block", ":", "go to a block by number or name";
        Back = "back", "backspace ctrl-o", "back to before the last jump";
    }
    "Findings" {
        NextFinding = "next-finding", "!", "next finding";
        Findings = "findings", "F", "list the findings";
        Verify = "verify", "V", "rerun with -verify-machineinstrs";
        Messages = "messages", "m", "notices and llc's messages";
    }
    "Values and masks" {
        Defs = "defs", "d", "go to the register's reaching defs";
        NextUse = "next-use", "u", "go to its next use";
        FlagSource = "flag-source", "~", "go to what wrote the flags that it reads";
        Refs = "refs", "r", "list a register's defs and uses";
        Pin = "pin", "*", "pin the register, or unpin it";
        PinByName = "pin-by-name", "&", "pin a register or lane by name";
        Chart = "chart", "L", "lane chart of the pinned registers";
        Peak = "peak", "^", "go to peak pressure, list what is live";
        Waits = "waits", "@", "between a wait and what it waits for";
        Partner = "partner", "%", "between a save of exec and its restore";
        Explain = "explain", "e", "explain the exec mask";
        History = "history", "H", "history of the instruction";
        BlockHistory = "block-history", "B", "history of the block";
    }
    "Running" {
        Values = "values", "v", "show the value of each instruction";
        StepOn = "step-on", "s", "step to the instruction that runs next";
        StepBack = "step-back", "S", "step to the one that ran before";
        NextRound = "next-round", "}", "next time that this instruction runs";
        PreviousRound = "previous-round", "{", "the time before";
        Producer = "producer", "W", "go to what wrote the register's value";
        Threads = "threads", "T", "table of the threads' values; pick a thread";
        NextThread = "next-thread", ")", "next thread";
        PreviousThread = "previous-thread", "(", "previous thread";
        NumberFormat = "number-format", "x", "values as hex, integers or floats";
        Inputs = "inputs", "i", "set the inputs";
    }
    "Source" {
        Source = "source", "\"", "show or hide the source pane";
        MarkSourceLine = "mark-source-line", "+", "mark the instructions of the source line";
        PickSourceLine = "pick-source-line", "'", "pick a source line to mark";
        InlinedAt = "inlined-at", "-", "go out to where the line was inlined";
    }
    "View" {
        Exact = "exact", "z", "exact or folded lines";
        OpenFold = "open-fold", "o", "open the nearest run of folded lines";
        AllFolds = "all-folds", "Z", "open all folded runs, or fold them again";
        DebugLines = "debug-lines", "#", "show or hide debug instructions";
        Blame = "blame", "a", "column of the pass that last changed a line";
        BlameMaker = "blame-maker", "M", "column of the pass that made a line";
        Pressure = "pressure", "P", "pressure columns";
        Unified = "unified", "U", "one pane or two";
        PassList = "pass-list", "t", "pass list beside or above the code";
        Dismiss = "dismiss", "esc", "clear the search, notices and pins";
    }
    "Tests and tools" {
        FileCheck = "filecheck", "C", "FileCheck's verdict";
        FailingCheck = "failing-check", "K", "go to the function of the failing CHECK line";
        UpdateChecks = "update-checks", "ctrl-t", "regenerate the test's CHECK lines";
        Export = "export", "X", "export this pass as a test";
        Command = "command", "c", "show, copy or edit the command";
        Copy = "copy", "y", "copy the line";
        Edit = "edit", "E", "open $EDITOR at this instruction";
        Reload = "reload", "ctrl-r", "reload";
        Suspend = "suspend", "ctrl-z", "suspend";
        Help = "help", "?", "this help";
        Quit = "quit", "q", "quit; ctrl-c quits from anywhere";
    }
}

impl Action {
    pub fn is_about_runs(self) -> bool {
        Self::ALL.iter().any(|described| described.action == self && described.group == "Running")
    }

    /// Whether it acts on the code in view, and so must wait until that is the code that was asked for.
    pub fn needs_scene(self) -> bool {
        use Action::*;
        !matches!(
            self,
            NextPass
                | PreviousPass
                | NextAnyPass
                | PreviousAnyPass
                | PickPass
                | PickFunction
                | PickRun
                | Help
                | Suspend
                | Quit
        )
    }
}

impl FromStr for Action {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(described) = Self::ALL.iter().find(|described| described.name == name) {
            return Ok(described.action);
        }
        let names: Vec<&str> = Self::ALL.iter().map(|described| described.name).collect();
        Err(format!("no action is named `{name}`; there are: {}", names.join(", ")))
    }
}
