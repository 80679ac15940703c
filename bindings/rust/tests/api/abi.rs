use std::{fs, process::Command};

use crate::rows_of;

#[test]
fn the_safe_api_reaches_every_function_and_constant() {
    let paths = fs::read_dir("src").unwrap().map(|entry| entry.unwrap().path());
    let safe = paths.filter(|path| !path.ends_with("sys.rs"));
    let source: String = safe.map(|path| fs::read_to_string(path).unwrap()).collect();
    let words: Vec<_> = source.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    for row in rows_of(&mut Command::new("../testing/list-abi.sh")) {
        // Each `apply` is its `apply_ex` with only an offset, and `T5` keeps its own weights.
        let needless = matches!(&*row[1], "POSENC_VERSION" | "posenc_t5_weights")
            || row[1].ends_with("_apply");
        if matches!(&*row[0], "function" | "constant") && !needless {
            assert!(words.contains(&&*row[1]), "nothing uses {}", row[1]);
        }
    }
}

#[test]
fn the_library_is_of_the_headers_release() {
    assert_eq!(posenc::version(), posenc::sys::POSENC_VERSION);
}
