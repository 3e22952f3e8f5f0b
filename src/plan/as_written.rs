//! The functions as the file has them. They are shown until llc has printed its own reading, or if it cannot.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hint::{TargetAttributes, function_hint};
use super::{InputKind, Source};
use crate::llc::Args;
use crate::mir::{Body, Document, Interner, Properties, SourceFunction};
use crate::target::Launch;
use crate::text::printable;
use crate::trace::{Form, IrModule, Pass, Run, Timeline, ir};

/// A parsed source. Its target depends on llc's flags, which in turn may depend on its code.
pub struct WrittenFile {
    kind: InputKind,
    text: Arc<str>,
    triple: Option<String>,
    sync_scopes: Vec<String>,
    functions: Vec<WrittenFunction>,
}

struct WrittenFunction {
    name: String,
    body: Arc<Body>,
    attributes: TargetAttributes,
    /// In a `.mir` file.
    source: Option<Arc<SourceFunction>>,
    defined_at: Option<usize>,
}

impl WrittenFile {
    pub fn parse(source: &Source) -> Self {
        let text = printable(&source.text);
        let mut functions = if source.kind == InputKind::Mir { mir_functions(&text) } else { ir_functions(&text) };
        if source.is_generated {
            for function in &mut functions {
                function.defined_at = None;
            }
        }
        let sync_scopes = ir::sync_scopes(&text).into_iter().map(String::from).collect();
        Self {
            sync_scopes,
            kind: source.kind,
            text: source.text.clone(),
            triple: ir::triple(&text).map(String::from),
            functions,
        }
    }

    /// Each function as one stage, for the target that `args` and the file give it.
    pub fn to_run(&self, args: &Args) -> Run {
        let form = if self.kind == InputKind::Mir { Form::Mir } else { Form::Ir };
        let pass = Pass::as_written();
        let mut run = Run::default();
        let triple = args.value("mtriple").or(self.triple.as_deref()).unwrap_or_default().into();
        let module = Arc::new(IrModule::new(self.text.clone(), triple));
        let sync_scopes: Vec<&str> = self.sync_scopes.iter().map(String::as_str).collect();
        for function in &self.functions {
            let mut hint = function_hint(args, self.kind, self.triple.as_deref(), &function.attributes);
            hint.subtarget = hint.subtarget.with_sync_scopes(&sync_scopes);
            let mut timeline = Timeline {
                name: function.name.clone(),
                hint,
                launch: Some(function.attributes.launch.clone()),
                source: function.source.clone(),
                defined_at: function.defined_at,
                module: Some(module.clone()),
                ..Timeline::default()
            };
            timeline.push(pass.clone(), form, function.body.clone());
            run.functions.push(Arc::new(timeline));
        }
        run
    }
}

fn mir_functions(text: &str) -> Vec<WrittenFunction> {
    let definitions = ir::definitions(text);
    let has_local_memory = Launch::mentions_local_memory(text);
    let by_name: FxHashMap<&str, &ir::Definition> =
        definitions.iter().map(|definition| (definition.name.as_str(), definition)).collect();
    let mut functions = Vec::new();
    for function in Document::parse(text, &mut Interner::default()).functions {
        let definition = by_name.get(function.name.as_str()).copied();
        functions.push(WrittenFunction {
            name: function.name.clone(),
            body: function.body.clone(),
            attributes: attributes_of(definition, has_local_memory),
            defined_at: Some(function.first_line),
            source: Some(Arc::new(function)),
        });
    }
    functions
}

fn ir_functions(text: &str) -> Vec<WrittenFunction> {
    let has_local_memory = Launch::mentions_local_memory(text);
    let mut interner = Interner::default();
    let mut functions = Vec::new();
    for definition in ir::definitions(text) {
        let mut code = Vec::new();
        for line in &definition.lines {
            if !line.trim().is_empty() && !line.trim_start().starts_with(';') {
                code.push(interner.line(line));
            }
        }
        functions.push(WrittenFunction {
            name: definition.name.clone(),
            body: Arc::new(Body::new(code, Properties::default())),
            attributes: attributes_of(Some(&definition), has_local_memory),
            source: None,
            defined_at: Some(definition.first_line),
        });
    }
    functions
}

fn attributes_of(definition: Option<&ir::Definition>, has_local_memory: bool) -> TargetAttributes {
    let attribute = |key: &str| definition?.attribute(key);
    TargetAttributes {
        cpu: attribute("target-cpu").map(String::from),
        features: attribute("target-features").unwrap_or_default().into(),
        launch: Launch::of(attribute, has_local_memory),
    }
}
