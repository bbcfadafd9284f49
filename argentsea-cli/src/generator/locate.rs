//! Gives a refusal the file and line of what is at fault.
//!
//! A refusal is text: the problem, a semicolon and a suggestion. It points at the first thing in
//! backticks that is a field's path, an attribute such as `index(a, b)` or the name of a column,
//! and otherwise at the struct. The source is read only then, so this costs a build nothing.

use std::env;
use std::ops::Range;
use std::path::PathBuf;

use argentsea_schema::__private::Diagnostic;

use super::description::{Description, Field};
use super::layout;
use super::rust_source::Declaration;
use super::sql::folded;

pub struct Locator<'a> {
    /// The name and the root file of each crate.
    crates: &'a [(String, PathBuf)],
}

type Place = (Declaration, Range<usize>);

impl<'a> Locator<'a> {
    pub fn new(crates: &'a [(String, PathBuf)]) -> Self {
        Self { crates }
    }

    pub fn refusal(&self, one: &Description, problem: &str) -> Diagnostic {
        let message = format!(
            "cannot store `{}` on {}: {problem}",
            one.path(),
            one.dialect
        );
        // What the suggestion names is not at fault.
        let fault = problem.split("; ").next().unwrap_or(problem);
        let quoted = Vec::from_iter(fault.split('`').skip(1).step_by(2));
        let found = (0..quoted.len()).find_map(|at| self.find(one, quoted[at], &quoted[at + 1..]));
        let key = one
            .fields
            .iter()
            .find(|it| it.key && fault.starts_with("its key"));
        let found = found.or_else(|| self.field(one, key?.rust_name()));
        match found.or_else(|| self.state(one)) {
            Some((source, span)) => {
                Diagnostic::in_file(&shown(&source), &source.text, span, message)
            }
            None => Diagnostic::new(message),
        }
    }

    /// The file and line of the field that a flag's name stands for, or else of the struct.
    pub fn place_of(&self, one: &Description, name: &str) -> Option<String> {
        let name = name
            .strip_prefix(&format!("{}.", one.schema))
            .unwrap_or(name);
        let path = match name.split_once('.') {
            Some((table, column)) => path_of(one, table, Some(column)),
            None => path_of(one, name, None),
        };
        let field = path.and_then(|path| self.field(one, &path));
        let (source, span) = field.or_else(|| self.state(one))?;
        let line = 1 + source.text[..span.start].matches('\n').count();
        Some(format!("{}:{line}", shown(&source)))
    }

    /// `details` may name the attribute of a field that is at fault.
    fn find(&self, one: &Description, quoted: &str, details: &[&str]) -> Option<Place> {
        let of_column = || {
            let tables = layout::tables(one).ok()?;
            let mut columns = tables.iter().flat_map(|table| &table.columns);
            let found = columns.find(|it| !it.path.is_empty() && it.column.item.name == quoted);
            self.field(one, &found?.path)
        };
        let Some((source, name)) = self.field(one, quoted).or_else(of_column) else {
            return self.attribute(&one.module, &one.ident, &one.fields, quoted);
        };
        let attributes = source.attributes(name.start);
        let attribute = details
            .first()
            .and_then(|it| source.attribute(attributes, it));
        Some((source, attribute.unwrap_or(name)))
    }

    fn declaration(&self, module: &str, ident: &str) -> Option<Declaration> {
        let path = Vec::from_iter(module.split("::"));
        let (name, modules) = path.split_first()?;
        let mut roots = self.crates.iter().filter(|(own, _)| own == name);
        roots.find_map(|(_, root)| Declaration::find(root, modules, ident))
    }

    fn state(&self, one: &Description) -> Option<Place> {
        let source = self.declaration(&one.module, &one.ident)?;
        let name = source.name.clone();
        Some((source, name))
    }

    /// The field at a path or, if its model cannot be found, the nearest field around it.
    fn field(&self, one: &Description, path: &str) -> Option<Place> {
        let fields = fields_along(one, path)?;
        let owners = fields.iter().map(|field| (&field.module, &field.ident));
        let owners = Vec::from_iter([(&one.module, &one.ident)].into_iter().chain(owners));
        let mut steps = fields.iter().zip(owners).rev();
        steps.find_map(|(field, (module, ident))| {
            // The fields of a variant are those of the model `Enum::Variant`.
            let (ident, variant) = ident.split_once("::").unwrap_or((ident, ""));
            let source = self.declaration(module, ident)?;
            let start = match variant {
                "" => 0,
                _ => source.member(variant, 0)?.end,
            };
            let name = source.member(field.rust_name(), start)?;
            Some((source, name))
        })
    }

    /// An attribute of a struct, or of a model within it.
    fn attribute(
        &self,
        module: &str,
        ident: &str,
        fields: &[Field],
        written: &str,
    ) -> Option<Place> {
        let own = self.declaration(module, ident).and_then(|source| {
            let span = source.attribute(source.attributes(source.name.start), written)?;
            Some((source, span))
        });
        let mut models = fields.iter().filter(|field| !field.ident.is_empty());
        own.or_else(|| {
            models.find_map(|it| self.attribute(&it.module, &it.ident, &it.fields, written))
        })
    }
}

/// The path from the current folder, if the file is below it.
fn shown(source: &Declaration) -> String {
    let folder = env::current_dir().unwrap_or_default();
    let path = source.file.strip_prefix(folder).unwrap_or(&source.file);
    path.display().to_string()
}

/// The path of the field that is stored in a column, or of the list that is stored in a table.
pub fn path_of(one: &Description, table: &str, column: Option<&str>) -> Option<String> {
    let tables = layout::tables(one).ok()?;
    let wanted = tables
        .iter()
        .find(|it| folded(&it.item.name) == folded(table))?;
    let Some(column) = column else {
        return Some(wanted.path.clone());
    };
    let mut columns = wanted.columns.iter().filter(|it| !it.path.is_empty());
    let found = columns.find(|it| folded(&it.column.item.name) == folded(column));
    Some(found?.path.clone())
}

pub fn field_at<'a>(one: &'a Description, path: &str) -> Option<&'a Field> {
    fields_along(one, path)?.pop()
}

/// The field at a path, after those around it.
fn fields_along<'a>(one: &'a Description, path: &str) -> Option<Vec<&'a Field>> {
    let (mut fields, mut found) = (&one.fields, Vec::new());
    for step in path.split('.') {
        // A path leaves out a variant's only unnamed field.
        if let [only] = &fields[..]
            && only.rust_name() == "0"
            && step != "0"
        {
            fields = &only.fields;
            found.push(only);
        }
        let field = fields.iter().find(|field| field.rust_name() == step)?;
        fields = &field.fields;
        found.push(field);
    }
    Some(found)
}
