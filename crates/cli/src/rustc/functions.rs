//! Reads the functions out of the LLVM IR that rustc prints.

use std::collections::HashSet;
use std::io::{self, BufRead};

pub struct Function {
    pub symbol: String,
    /// As in the source, such as `leveret::app::Applet::close`.
    pub path: String,
    /// It is `#[cold]`.
    pub is_cold: bool,
    /// Only this crate's code can reach it, and only by calling it directly.
    pub is_private: bool,
    pub callees: Vec<String>,
}

pub fn read(code: impl BufRead) -> io::Result<Vec<Function>> {
    let mut functions = Vec::<Function>::new();
    let mut with_address_taken = HashSet::new();
    // Comments before a function give its demangled name, and then its attributes.
    let (mut path, mut is_cold) = (String::new(), false);
    for line in code.lines() {
        let line = line?;
        if line.is_empty() {
            (path, is_cold) = (String::new(), false);
        } else if let Some(attributes) = line.strip_prefix("; Function Attrs:") {
            is_cold = attributes.split(' ').any(|word| word == "cold");
        } else if let Some(name) = line.strip_prefix("; ") {
            path = plain_path(name);
        } else if let Some(definition) = line.strip_prefix("define ") {
            functions.extend(symbols_in(definition).next().map(|(symbol, _)| Function {
                symbol: symbol.to_owned(),
                path: path.clone(),
                is_cold,
                is_private: definition.starts_with("internal "),
                callees: Vec::new(),
            }));
        } else {
            for (symbol, is_called) in symbols_in(&line) {
                match functions.last_mut().filter(|_| is_called) {
                    Some(caller) if line.starts_with(' ') => caller.callees.push(symbol.to_owned()),
                    _ => _ = with_address_taken.insert(symbol.to_owned()),
                }
            }
        }
    }
    for function in &mut functions {
        function.is_private &= !with_address_taken.contains(&function.symbol);
    }
    Ok(functions)
}

/// Turns `<a::B as c::D>::e` and `<a::B>::e` into `a::B::e`, and leaves out generic arguments.
fn plain_path(name: &str) -> String {
    let name = name.trim_start_matches(['<', '&']);
    let type_end = name.find(['<', '>', ' ']).unwrap_or(name.len());
    let (owner, rest) = name.split_at(type_end);
    let method = rest.rsplit_once(">::").map(|(_, method)| method);
    match method.filter(|_| !owner.ends_with("::")) {
        Some(method) => format!("{owner}::{method}"),
        None => owner.trim_end_matches(':').to_owned(),
    }
}

/// Each with whether a list of arguments follows it.
fn symbols_in(line: &str) -> impl Iterator<Item = (&str, bool)> {
    // A quoted name may hold an `@` itself, so each search starts where the name before it ended.
    let mut rest = line;
    std::iter::from_fn(move || {
        let (_, named) = rest.split_once('@')?;
        let (symbol, after) = match named.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => named.split_at(named.find(['(', ')', ',', ' ']).unwrap_or(named.len())),
        };
        rest = after;
        Some((symbol, after.starts_with('(')))
    })
}
