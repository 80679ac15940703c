//! The crate's tests, as one program so that they link once.

mod abi;
mod bounds;
mod config;
#[cfg(feature = "cuda")]
mod cuda;
mod encodings;
mod originals;
mod parts;
mod plans;
mod relative;
mod rope;
mod threads;

use std::{fmt::Debug, process::Command};

use posenc::{Layout, Result, Rope, RopeOptions, Shape, Status, View, ViewMut};

const X: [f32; 4] = [1.0, 2.0, 3.0, 4.0];
/// `X` at position 1, under the half layout.
const R: [f32; 4] = [-1.984111, 1.959901, 2.462378, 4.0198];

fn plain() -> RopeOptions<'static> {
    RopeOptions::new(Layout::Half, 4)
}

/// One head, rotated at `position`.
fn rotated(options: &RopeOptions<'_>, head: &[f32], position: i64) -> Result<Vec<f32>> {
    let (rope, shape) = (Rope::new(options)?, Shape::matrix(1, head.len()));
    written(shape, |output| rope.apply(View::new(head, shape)?, output, position))
}

/// What `write` leaves in a dense buffer that starts as NaN.
fn written(shape: Shape, write: impl FnOnce(ViewMut<'_>) -> Result<()>) -> Result<Vec<f32>> {
    let mut buffer = vec![f32::NAN; shape.batch * shape.seq * shape.heads * shape.dim];
    write(ViewMut::new(&mut buffer, shape)?)?;
    Ok(buffer)
}

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32], tolerance: f32) {
    let near = |(a, b): (&f32, &f32)| a == b || (a - b).abs() <= tolerance;
    let all_near = actual.len() == expected.len() && actual.iter().zip(expected).all(near);
    assert!(all_near, "{actual:?} is not {expected:?}");
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32]) {
    assert_near(actual, expected, 1e-5);
}

#[track_caller]
fn assert_ratio(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() <= 2e-6, "{actual} is not {expected}");
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, status: Status, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.status, status, "{error}");
    assert!(error.to_string().contains(words), "\"{error}\" lacks \"{words}\"");
}

/// The lines that a command prints, split at tabs.
fn rows_of(command: &mut Command) -> Vec<Vec<String>> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().map(|line| line.split('\t').map(String::from).collect()).collect()
}
