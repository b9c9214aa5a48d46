//! Ask the compiler for a file's errors, and for what its names mean.
//!
//! It has no query for the latter. So each definition is marked as deprecated, with its own place
//! as the reason, and the compiler then warns of each use and quotes that place.

use std::{fs, ops::RangeInclusive, path::Path, process::Command};

use serde_json::{Value, json};

use crate::outline::{Outline, is_name, words};

const REASON: &str = "defined at ";

#[derive(Default)]
pub struct Resolver {
    sources: Vec<(String, String)>, // the paths and texts that the warnings are about
    target: String,
    warnings: Vec<Value>,
}

impl Resolver {
    pub fn resolve(&mut self, root: &Path, path: &str, lines: RangeInclusive<usize>) -> Value {
        self.compile(root, path);
        let tokens =
            fs::read_to_string(root.join(path)).unwrap_or_default().parse().unwrap_or_default();
        let names = words(tokens).into_iter().filter(|(word, _)| is_name(word));
        let uses =
            names.filter(|(_, span)| lines.contains(&span.start().line)).map(|(name, span)| {
                let places = self.places(path, span.start().line, &name);
                json!({"name": name, "places": if places.is_empty() { None } else { Some(places) }})
            });
        uses.collect()
    }

    fn places(&self, path: &str, line: usize, name: &str) -> Vec<(&str, usize)> {
        let here = self
            .warnings
            .iter()
            .filter(|it| span_in(it, path).is_some_and(|at| at["line_end"] == line));
        here.filter_map(|warning| {
            let (what, place) = warning["message"].as_str()?.split_once(REASON)?;
            let (file, line) = place.rsplit_once(':')?;
            let is_meant = what.split('`').nth(1)?.rsplit("::").next()? == name;
            is_meant.then_some((file, line.parse().ok()?))
        })
        .collect()
    }

    fn compile(&mut self, root: &Path, path: &str) {
        let read = |file: &str| Some((file.to_owned(), fs::read_to_string(root.join(file)).ok()?));
        let sources: Vec<_> = output(root, "git ls-files *.rs").lines().filter_map(read).collect();
        if sources != self.sources || target(path) != self.target {
            sources
                .iter()
                .for_each(|(file, text)| fs::write(root.join(file), marked(file, text)).unwrap());
            (self.warnings, self.target) = (diagnostics(root, path), target(path));
            sources.iter().for_each(|(file, text)| fs::write(root.join(file), text).unwrap());
            self.sources = sources;
        }
    }
}

pub fn check(root: &Path, path: &str) -> Value {
    let all = diagnostics(root, path);
    let errors = all.iter().filter(|it| it["level"] == "error").filter_map(|error| {
        let (at, rule) = (span_in(error, path)?, error["code"]["code"].as_str().unwrap_or(""));
        Some(json!({"line": at["line_start"], "column": at["column_start"].as_u64()? - 1, "rule": rule}))
    });
    errors.collect()
}

fn marked(path: &str, text: &str) -> String {
    let mut lines: Vec<Vec<char>> = text.split('\n').map(|line| line.chars().collect()).collect();
    for definition in Outline::of(text).definitions.iter().rev() {
        if !definition.interface.contains("deprecated") {
            let at = definition.start;
            let mark = format!("#[deprecated = \"{REASON}{path}:{}\"] ", at.line);
            lines[at.line - 1].splice(at.column..at.column, mark.chars());
        }
    }
    Vec::from_iter(lines.iter().map(String::from_iter)).join("\n")
}

/// Return the options that make cargo compile the file.
fn target(path: &str) -> String {
    match path.strip_prefix("tests/").and_then(|file| file.strip_suffix(".rs")) {
        Some(name) => format!("--test={name}"),
        None => "--lib".into(),
    }
}

fn diagnostics(root: &Path, path: &str) -> Vec<Value> {
    let command = format!("cargo check --profile=test --message-format=json {}", target(path));
    let parse = |line| Some(serde_json::from_str::<Value>(line).ok()?["message"].take());
    let mut report = output(root, &format!("{command} --offline")); // much the quicker
    if report.is_empty() {
        report = output(root, &command);
    }
    report.lines().filter_map(parse).collect()
}

/// Find where a diagnostic points in the file; if it points into a macro, where that is called.
fn span_in<'a>(diagnostic: &'a Value, path: &str) -> Option<&'a Value> {
    let mut span =
        diagnostic["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
    while span["file_name"] != path {
        span = span["expansion"].get("span")?;
    }
    Some(span)
}

fn output(root: &Path, command: &str) -> String {
    let mut words = command.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(root).env("CARGO_TARGET_DIR", root.with_file_name("target"));
    String::from_utf8_lossy(&command.output().unwrap().stdout).into_owned()
}
