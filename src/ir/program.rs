//! What the analysis may ask about the project. Parsing is only a cache behind it.

use super::{Body, Function, Module, Site};
use crate::base::{FileId, Name, Span};
use crate::workspace::Workspace;

pub(crate) trait Program: Sync {
    fn workspace(&self) -> &Workspace;

    fn module(&self, file: FileId) -> &Module;

    fn body<'p>(&'p self, function: &'p Function) -> &'p Body;

    /// What the queries capture in a function, nested functions included.
    fn sites<'p>(&'p self, function: &'p Function) -> &'p [Site];

    /// A Lua script held in a string. Its spans are offsets into `text`.
    fn script(&self, text: &str) -> &Module;

    /// What a dotted path names in the project, seen from the file `from`.
    fn resolve(&self, from: FileId, path: &str) -> Option<Resolved>;

    /// Each class of the file with each name that may be a base of it, found without parsing.
    fn extensions(&self, file: FileId) -> &[(Name, Name)];

    /// The files that may declare a subtype of `name`.
    fn extenders(&self, name: &str) -> &[FileId];

    /// The first two files that may define a function called `name`, which shows whether it is unique.
    fn definers(&self, name: &str) -> &[FileId];

    /// The files that may import from `file`.
    fn importers(&self, file: FileId, is_wanted: &dyn Fn(FileId) -> bool) -> Vec<FileId>;

    /// The script file that a path or resource name ends in.
    fn script_file(&self, from: FileId, path: &str) -> Option<FileId>;

    fn comments(&self, file: FileId) -> Comments;
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Resolved {
    Module(FileId),
    /// The last name of the path, in this file.
    Member(FileId),
}

#[derive(Default)]
pub(crate) struct Comments {
    pub(crate) comments: Vec<Span>,
    /// Statements without blocks, and the conditions of those with blocks.
    pub(crate) statements: Vec<Span>,
}
