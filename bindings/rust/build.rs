//! Links the system's libposenc where pkg-config finds one, and otherwise builds the bundled sources.

use std::{env, fs, path::Path, path::PathBuf, process::Command};

fn main() {
    if cfg!(feature = "bundled") || !link_system_library() {
        link_bundled_sources();
    }
}

fn link_system_library() -> bool {
    for variable in ["PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let output = Command::new(env::var_os("PKG_CONFIG").unwrap_or("pkg-config".into()))
        .arg("--libs")
        .args(cfg!(feature = "config").then_some("posenc-config"))
        .args(cfg!(feature = "cuda").then_some("posenc-cuda"))
        .arg(concat!("posenc >= ", env!("CARGO_PKG_VERSION")))
        .output();
    let Some(output) = output.ok().filter(|output| output.status.success()) else {
        return false;
    };
    // pkg-config writes a space in a path as "\ ".
    for flag in String::from_utf8_lossy(&output.stdout).replace("\\ ", "\0").split_whitespace() {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo::rustc-link-search=native={}", folder.replace('\0', " "));
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo::rustc-link-lib={library}");
        }
    }
    true
}

fn link_bundled_sources() {
    println!("cargo::rerun-if-changed=CMakeLists.txt");
    println!("cargo::rerun-if-changed=libposenc");
    let build = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    run(Command::new("cmake")
        .args(["-S", ".", "-DCMAKE_BUILD_TYPE=Release", "-B"])
        .arg(&build)
        .arg(format!("-DPOSENC_CONFIG={}", cfg!(feature = "config")))
        .arg(format!("-DPOSENC_CUDA={}", cfg!(feature = "cuda"))));
    let jobs = env::var("NUM_JOBS").unwrap();
    run(Command::new("cmake").arg("--build").arg(&build).args(["--parallel", &jobs]));

    for library in fs::read_to_string(build.join("links.txt")).unwrap().lines().map(Path::new) {
        let kind = if library.starts_with(&build) { "static=" } else { "" };
        let file = library.file_name().unwrap().to_string_lossy();
        let name = file.trim_start_matches("lib").split('.').next().unwrap();
        println!("cargo::rustc-link-search=native={}", library.parent().unwrap().display());
        println!("cargo::rustc-link-lib={kind}{name}");
    }
}

fn run(cmake: &mut Command) {
    let status = cmake.status().expect("building libposenc needs CMake 3.21, and GCC or Clang");
    assert!(status.success(), "could not build libposenc; CMake's message is above");
}
