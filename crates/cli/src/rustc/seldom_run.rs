//! Finds the functions that run seldom, which are optimised for size and not for speed.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};

use super::functions::Function;

/// Holds the path of the runtime's `linker/seldom-run.txt`, which explains its own format.
pub const RULES_VARIABLE: &str = "CARGO_LEVERET_SELDOM_RUN";

/// An older Leveret has none.
pub fn read_rules(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        text => text.with_context(|| format!("cannot read {}", path.display())),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Runtime,
    AnyCrate,
    Nowhere,
}

pub struct Rules(Vec<(Scope, String)>);

impl Rules {
    pub fn from_environment() -> Result<Self> {
        let path = env::var_os(RULES_VARIABLE).context("the tool named no file of rules")?;
        Ok(Self::parse(&read_rules(path.as_ref())?))
    }

    fn parse(text: &str) -> Self {
        let rules = text.lines().filter_map(|line| {
            let (scope, path) = match line.split_whitespace().collect::<Vec<_>>()[..] {
                [path] if !path.starts_with('#') => (Scope::Runtime, path),
                ["*", path] => (Scope::AnyCrate, path),
                ["!", path] => (Scope::Nowhere, path),
                _ => return None,
            };
            Some((scope, path.to_owned()))
        });
        Self(rules.collect())
    }

    fn scope_of(&self, function: &Function) -> Option<Scope> {
        if function.is_cold && function.path.starts_with("leveret::") {
            return Some(Scope::AnyCrate);
        }
        let (scope, _) = self.0.iter().rfind(|(_, path)| {
            let rest = function.path.strip_prefix(path);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
        })?;
        Some(*scope)
    }

    /// The symbols to optimise for size, in a crate other than the runtime.
    pub fn in_other_crate<'a>(&self, functions: &'a [Function]) -> BTreeSet<&'a str> {
        symbols_where(functions, |it| self.scope_of(it) == Some(Scope::AnyCrate))
    }

    /// The same in the runtime, where a private function counts if only such code calls it.
    pub fn in_runtime<'a>(&self, functions: &'a [Function]) -> BTreeSet<&'a str> {
        let is_listed = |it: &Function| self.scope_of(it).is_some_and(|at| at != Scope::Nowhere);
        let mut seldom = symbols_where(functions, is_listed);
        let undecided = symbols_where(functions, |it| it.is_private && self.scope_of(it).is_none());
        loop {
            let called_by = |are_seldom: bool| -> BTreeSet<&str> {
                let is_caller = |it: &&Function| seldom.contains(&*it.symbol) == are_seldom;
                let callees = functions
                    .iter()
                    .filter(is_caller)
                    .flat_map(|it| &it.callees);
                callees.map(String::as_str).collect()
            };
            let helpers = &(&called_by(true) - &called_by(false)) & &undecided;
            if helpers.is_subset(&seldom) {
                return seldom;
            }
            seldom.extend(helpers);
        }
    }
}

fn symbols_where(functions: &[Function], is_wanted: impl Fn(&Function) -> bool) -> BTreeSet<&str> {
    let wanted = functions.iter().filter(|function| is_wanted(function));
    wanted.map(|function| &*function.symbol).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rustc::functions;

    const RULES: &str = "# leveret::apple\nleveret::app\n! leveret::app::A::draw\n* leveret::crash";

    const CODE: &str = r#"
; <leveret::app::A as core::ops::drop::Drop>::drop
define void @listed() {
  call void @helper(ptr @callback)
  call void @callback()
  call void @"quoted$helper"()
  call void @shared()
  call void @public()
}

; <leveret::app::A<u8>>::draw::<u16>
define internal void @excepted() {
  call void @shared()
}

; leveret::apple
define internal void @helper() {
  call void @deeper()
}

; core::quoted
define internal void @"quoted$helper"() {
}

; core::callback
define internal void @callback() {
}

; core::deeper
define internal void @deeper() {
}

; core::shared
define internal void @shared() {
}

; leveret::apple::public
define void @public() {
}

; leveret::crash::report::<true>
define void @anywhere() {
}

; leveret::fail
; Function Attrs: cold nounwind
define void @cold() {
}

; game::fail
; Function Attrs: cold nounwind
define void @programs_own() {
}
"#;

    #[test]
    fn the_runtime_shrinks_what_is_listed_or_cold_and_what_only_that_calls() {
        let functions = functions::read(CODE.as_bytes()).unwrap();
        let chosen = Rules::parse(RULES).in_runtime(&functions);
        let expected = [
            "listed",
            "helper",
            "quoted$helper",
            "deeper",
            "anywhere",
            "cold",
        ];
        assert_eq!(chosen, expected.into());
    }

    #[test]
    fn the_programs_own_code_is_left_alone() {
        let functions = functions::read(CODE.as_bytes()).unwrap();
        let chosen = Rules::parse(RULES).in_other_crate(&functions);
        assert_eq!(chosen, ["anywhere", "cold"].into());
    }
}
