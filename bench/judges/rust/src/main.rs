//! The Rust judge: syn for definitions, and `cargo check` for uses and errors.

mod outline;
mod rustc;

use std::{io, path::Path};

use serde_json::Value;

fn main() {
    let mut resolver = rustc::Resolver::default();
    for line in io::stdin().lines() {
        let asked: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let text = |field| asked[field].as_str().unwrap();
        let number = |field| asked[field].as_u64().unwrap() as usize;
        let answer = match text("ask") {
            "outline" => outline::Outline::of(text("text")).to_json(),
            "resolve" => resolver.resolve(
                Path::new(text("root")),
                text("path"),
                number("start")..=number("end"),
            ),
            "check" => rustc::check(Path::new(text("root")), text("path")),
            other => panic!("cannot {other}"),
        };
        println!("{answer}");
        proc_macro2::extra::invalidate_current_thread_spans(); // frees the parsed texts
    }
}
