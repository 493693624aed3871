//! The configuration file's form, and messages that point into it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::{Levels, Settings, encoding_named};
use crate::base::{Language, nearest_name, printable};
use crate::finding::Severity;
use crate::model::{ClientChoice, Deployment, Library, Model, Target, Version, fault_in};
use crate::rules::{Level, RULES, Rule};
use crate::workspace::read_text;

/// slotlint's configuration.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub(super) struct Config {
    /// The kind of sharded server that the code will talk to.
    target: Option<Target>,
    /// Which client class the code is taken to use.
    client: Option<ClientChoice>,
    /// The version of `server`, or of a client library by its name. The default is the newest.
    #[schemars(with = "BTreeMap<String, Version>")]
    versions: BTreeMap<Spanned<String>, Version>,
    /// Globs of files and folders that are not read.
    #[schemars(with = "Vec<String>")]
    exclude: Vec<Spanned<String>>,
    /// The encoding of source files without a byte-order mark.
    #[schemars(with = "Option<String>")]
    encoding: Option<Spanned<String>>,
    /// A file of known findings, relative to this one.
    baseline: Option<PathBuf>,
    /// The lowest severity that makes the run fail.
    fail_on: Option<Severity>,
    /// Whether a skipped file makes the run fail.
    strict: bool,
    /// Levels by rule id.
    #[schemars(schema_with = "levels_schema")]
    rules: BTreeMap<Spanned<String>, Level>,
    /// The text of a configured prefix, by the name that a finding gives it.
    values: BTreeMap<String, String>,
    /// Settings for some paths. Later ones win.
    overrides: Vec<Override>,
    /// In-house wrappers whose source is absent.
    #[schemars(with = "Vec<Library>")]
    libraries: Vec<Spanned<Library>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Override {
    /// Globs of files and folders.
    #[schemars(with = "Vec<String>")]
    paths: Vec<Spanned<String>>,
    /// Whether this code talks to a Redis that stays standalone, so that no rule applies.
    #[serde(default)]
    standalone: bool,
    #[serde(default)]
    #[schemars(schema_with = "levels_schema")]
    rules: BTreeMap<Spanned<String>, Level>,
}

fn levels_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let levels: BTreeMap<_, _> = RULES.iter().map(|rule| (rule.id, generator.subschema_for::<Level>())).collect();
    schemars::json_schema!({ "type": "object", "properties": levels, "additionalProperties": false })
}

#[derive(Deserialize)]
struct PyProject {
    #[serde(default)]
    tool: Tools,
}

#[derive(Default, Deserialize)]
struct Tools {
    #[serde(default)]
    slotlint: Config,
}

/// Where in the text something is wrong, and what.
type Fault = (Range<usize>, String);

pub(crate) fn read(path: &Path) -> Result<Settings, String> {
    let name = printable(&path.display().to_string());
    let text = read_text(path, encoding_rs::UTF_8).map_err(|reason| format!("{name}: {reason}"))?;
    let is_pyproject = path.file_name().is_some_and(|name| name == "pyproject.toml");
    let mut settings = parse(&text, is_pyproject).map_err(|(range, message)| located(&name, &text, range, &message))?;
    settings.baseline = settings.baseline.map(|baseline| path.with_file_name("").join(baseline));
    Ok(settings)
}

pub(super) fn parse(text: &str, is_pyproject: bool) -> Result<Settings, Fault> {
    let parsed = if is_pyproject {
        toml::from_str::<PyProject>(text).map(|project| project.tool.slotlint)
    } else {
        toml::from_str(text)
    };
    let config: Config =
        parsed.map_err(|error| (error.span().unwrap_or_default(), with_suggestion(error.message())))?;
    let mut layers = vec![(None, levels(&config.rules)?)];
    for part in &config.overrides {
        let mut own: Levels = RULES.iter().filter(|_| part.standalone).map(|rule| (rule.id, Level::Off)).collect();
        own.extend(levels(&part.rules)?);
        layers.push((Some(globs(&part.paths)?), own));
    }
    let encoding = config
        .encoding
        .as_ref()
        .map(|label| encoding_named(label.get_ref()).map_err(|message| (label.span(), message)));
    Ok(Settings {
        deployment: deployment(&config)?,
        exclude: globs(&config.exclude)?,
        encoding: encoding.transpose()?.unwrap_or(encoding_rs::UTF_8),
        baseline: config.baseline,
        fail_on: config.fail_on.unwrap_or(Severity::Error),
        strict: config.strict,
        layers,
    })
}

fn deployment(config: &Config) -> Result<Deployment, Fault> {
    let model = Model::new(Deployment {
        target: config.target.unwrap_or_default(),
        client: config.client.unwrap_or_default(),
        versions: config.versions.iter().map(|(name, version)| (name.get_ref().clone(), version.clone())).collect(),
        values: config.values.clone(),
        libraries: config.libraries.iter().map(|library| library.get_ref().clone()).collect(),
    });
    for library in &config.libraries {
        fault_in(library.get_ref(), &model).map_or(Ok(()), |message| Err((library.span(), message)))?;
    }
    for name in config.versions.keys().filter(|name| name.get_ref() != "server") {
        let known = || {
            Language::ALL
                .iter()
                .flat_map(|language| &model.tables(*language).libraries)
                .map(|library| library.name.as_str())
        };
        if !known().any(|known| known == name.get_ref()) {
            let nearest = nearest_name(name.get_ref(), known().chain(["server"])).unwrap_or_default();
            return Err((name.span(), format!("there is no library `{}`; did you mean `{nearest}`?", name.get_ref())));
        }
    }
    Ok(model.deployment)
}

fn levels(rules: &BTreeMap<Spanned<String>, Level>) -> Result<Levels, Fault> {
    rules
        .iter()
        .map(|(id, level)| {
            Rule::named(id.get_ref()).map(|rule| (rule.id, *level)).map_err(|message| (id.span(), message))
        })
        .collect()
}

/// As in `.gitignore`, a pattern without a `/` before its end matches at any depth.
fn globs(patterns: &[Spanned<String>]) -> Result<GlobSet, Fault> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let text = pattern.get_ref().trim_end_matches('/');
        let text = if text.contains('/') {
            text.trim_start_matches("./").trim_start_matches('/').to_owned()
        } else {
            format!("**/{text}")
        };
        set.add(
            GlobBuilder::new(&text)
                .literal_separator(true)
                .build()
                .map_err(|error| (pattern.span(), error.kind().to_string()))?,
        );
    }
    set.build().map_err(|error| (0..0, error.to_string()))
}

/// Serde lists the valid names after an unknown one, each in backticks.
fn with_suggestion(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let nearest =
        names.next().filter(|_| message.starts_with("unknown")).and_then(|unknown| nearest_name(unknown, names));
    nearest.map_or_else(|| message.to_owned(), |name| format!("{message}; did you mean `{name}`?"))
}

fn located(name: &str, text: &str, range: Range<usize>, message: &str) -> String {
    const WIDEST: usize = 120;
    let before = text.get(..range.start).unwrap_or_default();
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    let (line, column) = (before.matches('\n').count() + 1, before[start..].chars().count() + 1);
    let source: String = text[start..].lines().next().unwrap_or_default().chars().take(WIDEST).collect();
    let width = text.get(range).unwrap_or_default().lines().next().unwrap_or_default().chars().count();
    let marks = format!("{}{}", " ".repeat((column - 1).min(WIDEST)), "^".repeat(width.clamp(1, WIDEST)));
    format!(
        "{name}:{line}:{column}: {}\n  {}\n  {marks}",
        printable(message.trim_end()),
        printable(&source.replace('\t', " "))
    )
}
