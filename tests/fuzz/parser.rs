//! Fuzzes the parser that `PARSER` names against its properties in `src/properties.rs`.
#![no_main]
#![allow(clippy::disallowed_types, reason = "nothing here forks")]

use std::{env, fs, sync::LazyLock};

use omnivml::properties::{PARSERS, Parser};

static PARSER: LazyLock<&Parser> = LazyLock::new(|| {
    let name = env::var("PARSER").expect("PARSER must name a parser");
    PARSERS.iter().find(|parser| parser.name == name).expect("no parser has that name")
});

libfuzzer_sys::fuzz_target!(
    init: {
        let corpus = env::var("CORPUS").expect("CORPUS must name the corpus folder");
        fs::write(format!("{corpus}/sample"), PARSER.sample).expect("the corpus is writable");
    },
    |input: &[u8]| (PARSER.check)(input)
);
