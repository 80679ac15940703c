//! Asks pkg-config where the shared libraries are.

use std::{env, process::Command};

fn main() {
    for variable in ["PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let output = Command::new(env::var_os("PKG_CONFIG").unwrap_or("pkg-config".into()))
        .args(["--libs", "--print-errors"])
        .args(cfg!(feature = "config").then_some("posenc-config"))
        .args(cfg!(feature = "cuda").then_some("posenc-cuda"))
        .arg(concat!("posenc >= ", env!("CARGO_PKG_VERSION")))
        .output()
        .expect("pkg-config is needed to find libposenc");
    assert!(
        output.status.success(),
        "install libposenc, or add its lib/pkgconfig to PKG_CONFIG_PATH:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    // pkg-config writes a space in a path as "\ ".
    for flag in String::from_utf8_lossy(&output.stdout).replace("\\ ", "\0").split_whitespace() {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo::rustc-link-search=native={}", folder.replace('\0', " "));
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo::rustc-link-lib={library}");
        }
    }
}
