//! What a text defines and imports.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, LineColumn, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use serde_json::{Value, json};
use syn::{Block, Ident, ImplItem, Item, ItemImpl, TraitItem, Type, UseTree, spanned::Spanned};

pub struct Definition {
    name: String,
    kind: &'static str,
    pub start: LineColumn,
    end: LineColumn,
    pub interface: String,
    body: String,
    uses: BTreeSet<String>,
    entry: Vec<usize>,
}

#[derive(Default)]
pub struct Outline {
    pub definitions: Vec<Definition>,
    imports: Vec<Value>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        if let Ok(file) = syn::parse_file(text) {
            file.items.iter().for_each(|item| outline.declare("", item));
        }
        outline
    }

    pub fn to_json(&self) -> Value {
        let definitions = self.definitions.iter().map(|d| {
            json!({
                "name": d.name, "kind": d.kind, "start": d.start.line, "end": d.end.line,
                "interface": d.interface, "body": d.body, "whole": d.interface.clone() + &d.body,
                "uses": d.uses, "entry": d.entry, "is_test": d.interface.contains("# [ test ]"),
            })
        });
        json!({"definitions": Vec::from_iter(definitions), "imports": self.imports})
    }

    fn declare(&mut self, scope: &str, item: &Item) {
        match item {
            Item::Fn(it) => _ = self.function(scope, &it.sig.ident, it, &it.block),
            Item::Const(it) => _ = self.define(scope, &it.ident, it, &it.expr),
            Item::Static(it) => _ = self.define(scope, &it.ident, it, &it.expr),
            Item::Type(it) => _ = self.define(scope, &it.ident, it, quote!()),
            Item::Macro(it) => {
                if let Some(name) = &it.ident {
                    self.define(scope, name, it, &it.mac.tokens);
                }
            }
            Item::Struct(it) => {
                let scope = self.define(scope, &it.ident, it, quote!()).name.clone() + ".";
                for field in &it.fields {
                    if let Some(name) = &field.ident {
                        self.define(&scope, name, field, quote!());
                    }
                }
            }
            Item::Enum(it) => {
                let scope = self.define(scope, &it.ident, it, quote!()).name.clone() + ".";
                for variant in &it.variants {
                    self.define(&scope, &variant.ident, variant, quote!());
                }
            }
            Item::Trait(it) => {
                let mut header = it.clone();
                header.items.clear();
                let scope = self.define(scope, &it.ident, header, quote!()).name.clone() + ".";
                for member in &it.items {
                    let TraitItem::Fn(method) = member else { continue };
                    match &method.default {
                        Some(block) => self.function(&scope, &method.sig.ident, method, block),
                        None => self.define(&scope, &method.sig.ident, method, quote!()),
                    };
                }
            }
            Item::Impl(it) => self.implement(scope, it),
            Item::Mod(it) => {
                for inner in it.content.iter().flat_map(|(_, items)| items) {
                    self.declare(&format!("{scope}{}.", it.ident), inner);
                }
            }
            Item::Use(it) => self.import(&it.tree, &[]),
            _ => {}
        }
    }

    /// Define the members of an `impl`. Its bounds are part of the interface of each.
    fn implement(&mut self, scope: &str, block: &ItemImpl) {
        let owner = match (&block.trait_, &*block.self_ty) {
            (None, Type::Path(it)) => text(it.path.segments.last().map(|last| &last.ident)),
            (implemented, ty) => text(ty) + "." + &text(implemented.as_ref().map(|it| &it.1)),
        };
        let scope = format!("{scope}{owner}.");
        for member in &block.items {
            let definition = match member {
                ImplItem::Fn(it) => self.function(&scope, &it.sig.ident, it, &it.block),
                ImplItem::Const(it) => self.define(&scope, &it.ident, it, &it.expr),
                _ => continue,
            };
            definition.interface += &(text(&block.generics) + &text(&block.generics.where_clause));
            if block.trait_.is_some() {
                definition.kind = "other"; // the trait has no place for a copy
            }
        }
    }

    fn function(
        &mut self,
        scope: &str,
        name: &Ident,
        all: impl ToTokens,
        block: &Block,
    ) -> &mut Definition {
        let definition = self.define(scope, name, all, block);
        definition.kind = "function";
        definition.entry = place(block.brace_token.span.open().end());
        definition
    }

    fn define(
        &mut self,
        scope: &str,
        leaf: &Ident,
        all: impl ToTokens,
        body: impl ToTokens,
    ) -> &mut Definition {
        let (all, body) = (words(all.to_token_stream()), words(body.to_token_stream()));
        let body_start = body.first().map(|(_, span)| span.start());
        let header = all.iter().take_while(|(_, span)| Some(span.start()) != body_start);
        let mut name = format!("{scope}{leaf}");
        while self.definitions.iter().any(|other| other.name == name) {
            name.insert_str(0, "another."); // as under another `cfg`
        }
        self.definitions.push(Definition {
            name,
            kind: "other",
            start: all[0].1.start(),
            end: all[all.len() - 1].1.end(),
            interface: join(header),
            body: join(&body),
            uses: all.iter().map(|(word, _)| word.clone()).filter(|word| is_name(word)).collect(),
            entry: vec![],
        });
        self.definitions.last_mut().unwrap()
    }

    fn import(&mut self, tree: &UseTree, path: &[Span]) {
        let name = match tree {
            UseTree::Path(it) => {
                return self.import(&it.tree, &[path, &[it.ident.span()]].concat());
            }
            UseTree::Group(it) => return it.items.iter().for_each(|each| self.import(each, path)),
            UseTree::Glob(_) => return,
            UseTree::Name(it) => it.ident.to_string(),
            UseTree::Rename(it) => it.rename.to_string(),
        };
        for span in path.iter().chain([&tree.span()]) {
            self.imports.push(
                json!({"name": name, "start": place(span.start()), "end": place(span.end())}),
            );
        }
    }
}

/// List the tokens, without commas and doc comments.
pub fn words(tokens: TokenStream) -> Vec<(String, Span)> {
    let mut found: Vec<(String, Span)> = vec![];
    for token in tokens {
        let TokenTree::Group(group) = token else {
            found.push((token.to_string(), token.span()));
            continue;
        };
        let inner = words(group.stream());
        let (open, close) = match group.delimiter() {
            Delimiter::Bracket => ("[", "]"),
            Delimiter::Brace => ("{", "}"),
            _ => ("(", ")"),
        };
        if open == "[" && join(inner.iter().take(2)) == "doc =" {
            found.pop(); // its `#`
            continue;
        }
        found.push((open.into(), group.span_open()));
        found.extend(inner);
        found.push((close.into(), group.span_close()));
    }
    found.retain(|(word, _)| word != ",");
    found
}

pub fn is_name(word: &str) -> bool {
    word.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

fn join<'a>(words: impl IntoIterator<Item = &'a (String, Span)>) -> String {
    Vec::from_iter(words.into_iter().map(|(word, _)| word.as_str())).join(" ")
}

fn text(node: impl ToTokens) -> String {
    join(&words(node.to_token_stream()))
}

fn place(at: LineColumn) -> Vec<usize> {
    vec![at.line, at.column]
}
