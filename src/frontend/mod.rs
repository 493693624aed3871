//! Source text in, IR out, on demand. The only layer that sees tree-sitter.

mod escapes;
mod java;
mod lua;
mod modules;
mod python;
mod queries;
mod shell;
mod syntax;

use std::sync::OnceLock;

use elsa::sync::FrozenMap;

use self::syntax::Source;
use crate::base::{FileId, Language, Name, Span};
use crate::ir::{Body, Comments, Function, Module, Problem, Program, Resolved};
use crate::workspace::{Workspace, word_offsets};

/// The file that a script held in a string pretends to be in.
const INLINE: FileId = FileId(u32::MAX);

/// The project, parsed as far as answers have needed.
pub(crate) struct Project<'w> {
    workspace: &'w Workspace,
    modules: Vec<OnceLock<Module>>,
    paths: modules::Paths<'w>,
    scripts: FrozenMap<String, Box<Module>>,
    mentions: FrozenMap<String, Vec<FileId>>,
    extenders: FrozenMap<String, Vec<FileId>>,
    definers: FrozenMap<String, Vec<FileId>>,
}

impl<'w> Project<'w> {
    pub(crate) fn new(workspace: &'w Workspace) -> Self {
        Self {
            workspace,
            modules: workspace.files().map(|_| OnceLock::new()).collect(),
            paths: modules::Paths::new(workspace),
            scripts: FrozenMap::new(),
            mentions: FrozenMap::new(),
            extenders: FrozenMap::new(),
            definers: FrozenMap::new(),
        }
    }

    /// What went wrong in the code that was parsed.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let units = self.modules.iter().filter_map(OnceLock::get).flat_map(Module::units);
        units.filter_map(|unit| unit.function.body.get()?.problem.clone()).collect()
    }

    /// The files in which `name` stands at a place that `is_wanted` accepts, given the text before and after it.
    fn mentioning(&self, name: &str, is_wanted: fn(Language, &str, &str) -> bool) -> Vec<FileId> {
        let wanted = |id: &FileId| {
            let file = self.workspace.file(*id);
            let at = |offset, language| is_wanted(language, &file.text[..offset], &file.text[offset + name.len()..]);
            file.language.is_some_and(|language| word_offsets(&file.text, name).any(|offset| at(offset, language)))
        };
        self.mentions(name).iter().copied().filter(wanted).collect()
    }
}

fn cached<'c>(
    cache: &'c FrozenMap<String, Vec<FileId>>,
    name: &str,
    find: impl FnOnce() -> Vec<FileId>,
) -> &'c [FileId] {
    cache.get(name).unwrap_or_else(|| cache.insert(name.to_owned(), find()))
}

impl Program for Project<'_> {
    fn workspace(&self) -> &Workspace {
        self.workspace
    }

    fn module(&self, id: FileId) -> &Module {
        self.modules[id.0 as usize].get_or_init(|| {
            let file = self.workspace.file(id);
            lower(file.language.unwrap_or(Language::Shell), &Source::new(id, &file.text, 0))
        })
    }

    fn body<'p>(&'p self, function: &'p Function) -> &'p Body {
        let span = function.span;
        // Only the Python front end leaves bodies for later.
        function.body.get_or_init(|| python::lower_body(&Source::new(span.file, self.workspace.text(span), span.start)))
    }

    fn script(&self, text: &str) -> &Module {
        let parse = || Box::new(lower(Language::Lua, &Source::new(INLINE, text, 0)));
        self.scripts.get(text).unwrap_or_else(|| self.scripts.insert(text.to_owned(), parse()))
    }

    fn resolve(&self, from: FileId, path: &str) -> Option<Resolved> {
        self.paths.resolve(from, path, |file| &self.module(file).package)
    }

    fn mentions(&self, name: &str) -> &[FileId] {
        cached(&self.mentions, name, || self.workspace.mentions(name))
    }

    fn extenders(&self, name: &str) -> &[FileId] {
        cached(&self.extenders, name, || {
            self.mentioning(name, |language, before, _| match language {
                Language::Python => python::is_among_bases(before),
                Language::Java => java::is_among_bases(before),
                Language::Lua | Language::Shell => false,
            })
        })
    }

    fn definers(&self, name: &str) -> &[FileId] {
        cached(&self.definers, name, || {
            self.mentioning(name, |language, before, after| match language {
                Language::Python => before.ends_with("def "),
                Language::Java => java::is_declared_method(before, after),
                Language::Lua | Language::Shell => false,
            })
        })
    }

    fn importers(&self, id: FileId) -> Vec<FileId> {
        let file = self.workspace.file(id);
        let name = modules::module_name(file);
        let imports = |other: &FileId| {
            let importer = self.workspace.file(*other);
            let is_it =
                |path: String| matches!(self.resolve(*other, &path), Some(Resolved::Module(found)) if found == id);
            importer.language == file.language
                && (file.language != Some(Language::Python) || python::imported_paths(&importer.text, name).any(is_it))
        };
        self.mentions(name).iter().copied().filter(imports).collect()
    }

    fn script_file(&self, from: FileId, path: &str) -> Option<FileId> {
        self.paths.script(from, path)
    }

    fn comments(&self, id: FileId) -> Comments {
        let file = self.workspace.file(id);
        let source = Source::new(id, &file.text, 0);
        let language = file.language.unwrap_or(Language::Shell);
        let tree = guard(language, &source).and_then(|()| syntax::parse(language, &syntax::scratch(source.text), &[]));
        tree.map(|tree| queries::comments(language, &source, tree.root_node())).unwrap_or_default()
    }
}

/// Refuses the input that makes a grammar abort or run out of memory, which no budget can interrupt.
fn guard(language: Language, source: &Source<'_>) -> Result<(), String> {
    match language {
        Language::Python => python::guard(source.text),
        Language::Java => java::guard(source.text),
        Language::Shell => shell::guard(source.text),
        Language::Lua => Ok(()),
    }
}

fn lower(language: Language, source: &Source<'_>) -> Module {
    let lowered = guard(language, source).and_then(|()| match language {
        Language::Python => python::lower(source),
        Language::Java => java::lower(source),
        Language::Lua => lua::lower(source),
        Language::Shell => shell::lower(source),
    });
    lowered.unwrap_or_else(|reason| {
        let span = Span::new(source.file, 0..0);
        let body = Body { problem: Some(Problem { span, reason }), ..Body::default() };
        Module::new(language, Function { span, body: body.into(), ..Function::default() }, Vec::new(), Name::default())
    })
}
