//! Source text in, IR out, on demand. The only layer that sees tree-sitter.

mod abridge;
mod escapes;
mod headers;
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
use crate::ir::{Body, Comments, Function, Module, Problem, Program, Resolved, Site};
use crate::workspace::{Workspace, word_offsets};

/// The file that a script held in a string pretends to be in.
const INLINE: FileId = FileId(u32::MAX);

/// The project, parsed as far as answers have needed.
pub(crate) struct Project<'w> {
    workspace: &'w Workspace,
    modules: Vec<OnceLock<Module>>,
    paths: modules::Paths<'w>,
    scripts: FrozenMap<String, Box<Module>>,
    import_lines: Vec<OnceLock<String>>,
    extensions: Vec<OnceLock<Vec<(Name, Name)>>>,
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
            import_lines: workspace.files().map(|_| OnceLock::new()).collect(),
            extensions: workspace.files().map(|_| OnceLock::new()).collect(),
            extenders: FrozenMap::new(),
            definers: FrozenMap::new(),
        }
    }

    fn lower_module(&self, id: FileId, wants_sites: bool) -> Module {
        let file = self.workspace.file(id);
        lower(file.language.unwrap_or(Language::Shell), &Source::new(id, &file.text, wants_sites))
    }

    fn lower_body(&self, function: &Function, wants_sites: bool) -> Body {
        let span = function.span;
        let source = Source::new(span.file, self.workspace.text(span), wants_sites);
        let lowered = match self.workspace.file(span.file).language {
            Some(Language::Java) => java::lower_body(&source, span.start),
            _ => python::lower_body(&source, span.start, function.role),
        };
        lowered.unwrap_or_else(|reason| Body { problem: Some(Problem { span, reason }), ..Body::default() })
    }

    /// What went wrong in the code that was parsed.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let units = self.modules.iter().filter_map(OnceLock::get).flat_map(Module::units);
        units.filter_map(|unit| unit.function.body.get()?.problem.clone()).collect()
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
        self.modules[id.0 as usize].get_or_init(|| self.lower_module(id, false))
    }

    fn body<'p>(&'p self, function: &'p Function) -> &'p Body {
        function.body.get_or_init(|| self.lower_body(function, false))
    }

    fn sites<'p>(&'p self, function: &'p Function) -> &'p [Site] {
        if function.span.file == INLINE {
            return &[];
        }
        let (body, span) = (function.body.get_or_init(|| self.lower_body(function, true)), function.span);
        let top = &self.module(span.file).top;
        if std::ptr::eq(function, top) {
            let again = || self.lower_module(span.file, true).top.body.into_inner();
            return body.sites.get_or_init(|| again().and_then(|body| body.sites.into_inner()).unwrap_or_default());
        }
        if body.is_parsed_alone {
            return body.sites.get_or_init(|| self.lower_body(function, true).sites.into_inner().unwrap_or_default());
        }
        let all = self.sites(top);
        &all[all.partition_point(|site| site.span.start < span.start)
            ..all.partition_point(|site| site.span.start < span.end)]
    }

    fn script(&self, text: &str) -> &Module {
        let parse = || Box::new(lower(Language::Lua, &Source::new(INLINE, text, false)));
        self.scripts.get(text).unwrap_or_else(|| self.scripts.insert(text.to_owned(), parse()))
    }

    fn resolve(&self, from: FileId, path: &str) -> Option<Resolved> {
        self.paths.resolve(from, path, |file| &self.module(file).package)
    }

    fn extensions(&self, id: FileId) -> &[(Name, Name)] {
        let file = self.workspace.file(id);
        self.extensions[id.0 as usize].get_or_init(|| match file.language {
            Some(Language::Python) => python::CLASS_HEADER.extensions(&file.text),
            Some(Language::Java) => java::CLASS_HEADER.extensions(&file.text),
            _ => Vec::new(),
        })
    }

    fn extenders(&self, name: &str) -> &[FileId] {
        let extends_it = |id: &FileId| self.extensions(*id).iter().any(|(_, base)| base == name);
        cached(&self.extenders, name, || self.workspace.may_mention(name).filter(extends_it).collect())
    }

    fn definers(&self, name: &str) -> &[FileId] {
        let defines_it = |id: &FileId| {
            let file = self.workspace.file(*id);
            word_offsets(&file.text, name).any(|at| match file.language {
                Some(Language::Python) => file.text[..at].ends_with("def "),
                Some(Language::Java) => java::is_declared_method(&file.text[..at], &file.text[at + name.len()..]),
                _ => false,
            })
        };
        cached(&self.definers, name, || self.workspace.may_mention(name).filter(defines_it).take(2).collect())
    }

    fn importers(&self, id: FileId, is_wanted: &dyn Fn(FileId) -> bool) -> Vec<FileId> {
        let file = self.workspace.file(id);
        let name = modules::module_name(file);
        let imports = |other: &FileId| {
            let importer = self.workspace.file(*other);
            let is_it =
                |path: String| matches!(self.resolve(*other, &path), Some(Resolved::Module(found)) if found == id);
            let lines = || self.import_lines[other.0 as usize].get_or_init(|| python::import_lines(&importer.text));
            importer.language == file.language
                && match file.language {
                    Some(Language::Python) => python::imported_paths(lines(), name).any(is_it),
                    _ => importer.has_word(name),
                }
        };
        self.workspace.may_mention(name).filter(|other| is_wanted(*other)).filter(imports).collect()
    }

    fn script_file(&self, from: FileId, path: &str) -> Option<FileId> {
        self.paths.script(from, path)
    }

    fn comments(&self, id: FileId) -> Comments {
        let file = self.workspace.file(id);
        let source = Source::new(id, &file.text, false);
        let language = file.language.unwrap_or(Language::Shell);
        let tree = guard(language, &source).and_then(|()| syntax::parse(language, &syntax::scratch(source.text)));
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
