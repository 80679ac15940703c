use std::{env, fs, path::Path, process::Command};

use crate::rows_of;

fn rust_type(c_type: &str) -> String {
    if let Some(pointee) = c_type.strip_suffix("const*") {
        return format!("*const {}", rust_type(pointee));
    }
    if let Some(pointee) = c_type.strip_suffix('*') {
        return match pointee.strip_prefix("const ") {
            Some(value) if !value.ends_with('*') => format!("*const {}", rust_type(value)),
            _ => format!("*mut {}", rust_type(pointee)),
        };
    }
    if let Some((element, length)) = c_type.split_once('[') {
        return format!("[{}; {length}", rust_type(element));
    }
    match c_type {
        "int32_t" => "i32",
        "uint32_t" => "u32",
        "int64_t" => "i64",
        "size_t" => "usize",
        "double" => "f64",
        "char" => "std::ffi::c_char",
        "void" => "std::ffi::c_void",
        name => name,
    }
    .into()
}

/// A Rust item that compiles only if `sys` agrees with one line of the headers' listing.
fn assertion(row: &[String]) -> String {
    match row.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["constant", name, value] => format!("const _: () = assert!({name} == {value});\n"),
        ["struct", name, size, alignment] => format!(
            "const _: () = assert!(size_of::<{name}>() == {size});
             const _: () = assert!(align_of::<{name}>() == {alignment});\n"
        ),
        ["field", owner, name, offset, c_type] => format!(
            "const _: () = assert!(std::mem::offset_of!({owner}, {name}) == {offset});
             const _: fn({owner}) -> {} = |value| value.{name};\n",
            rust_type(c_type)
        ),
        ["function", name, result, ref parameters @ ..] => format!(
            "const _: unsafe extern \"C\" fn({}) -> {} = {name};\n",
            parameters.iter().map(|c_type| rust_type(c_type)).collect::<Vec<_>>().join(", "),
            if result == "void" { "()".into() } else { rust_type(result) }
        ),
        _ => panic!("unknown line: {row:?}"),
    }
}

#[test]
fn the_raw_declarations_match_the_headers() {
    let rows = rows_of(&mut Command::new("../testing/list-abi.sh"));
    assert!(rows.len() > 200);
    let sys = concat!(env!("CARGO_MANIFEST_DIR"), "/src/sys.rs");
    let assertions: String = rows.iter().map(|row| assertion(row)).collect();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let source = folder.join("abi.rs");
    fs::write(&source, format!("#[path = {sys:?}] pub mod sys; use sys::*;\n{assertions}"))
        .unwrap();
    rows_of(
        Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
            .args(["--edition=2024", "--crate-type=lib", "--emit=metadata"])
            .args(["--cfg", "feature=\"config\"", "--out-dir"])
            .args([folder, &source]),
    );
}

#[test]
fn the_safe_api_reaches_every_function_and_constant() {
    let paths = fs::read_dir("src").unwrap().map(|entry| entry.unwrap().path());
    let safe = paths.filter(|path| !path.ends_with("sys.rs"));
    let source: String = safe.map(|path| fs::read_to_string(path).unwrap()).collect();
    let words: Vec<_> = source.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    for row in rows_of(&mut Command::new("../testing/list-abi.sh")) {
        if matches!(&*row[0], "function" | "constant") && row[1] != "POSENC_VERSION" {
            assert!(words.contains(&&*row[1]), "nothing uses {}", row[1]);
        }
    }
}

#[test]
fn the_library_is_of_the_headers_release() {
    assert_eq!(posenc::version(), posenc::sys::POSENC_VERSION);
}
