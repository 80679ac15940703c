//! Outputs and gradients that were recorded from the PyTorch modules that the library replaces.

use std::process::Command;

use posenc::*;

use crate::{assert_near, rows_of, written};

/// The modules form their angles in float32, so their own error grows with the position.
fn tolerance(last_position: f64) -> f32 {
    (1e-5 + 2e-7 * last_position) as f32
}

#[test]
fn every_recorded_case_is_reproduced() -> Result<()> {
    let data = "../../tests/data/originals.json";
    let cases = rows_of(Command::new("jq").args(["-rf", "../testing/originals.jq", data]));
    assert!(!cases.is_empty());
    for case in cases {
        let [batch, seq, dim, offset] = [1, 2, 3, 4].map(|i| case[i].parse::<usize>().unwrap());
        let base: f64 = case[5].parse().unwrap();
        let [ids, input, output, output_gradient, input_gradient]: [Vec<f32>; 5] = [6, 7, 8, 9, 10]
            .map(|i| case[i].split_whitespace().map(|word| word.parse().unwrap()).collect());
        let (shape, tolerance) =
            (Shape::bshd(batch, seq, 1, dim), tolerance((offset + seq) as f64));
        let (dim, offset) = (dim as i64, offset as i64);

        let layout = match &*case[0] {
            "swapped" => Layout::CompatSwapped,
            "roll" => Layout::CompatRoll,
            "gather" => Layout::CompatGather,
            "tiled" => Layout::CompatTiled,
            "sinusoidal" => {
                let table =
                    Sinusoidal::new(&SinusoidalOptions { dim, base, ..Default::default() })?;
                assert_near(
                    &written(shape, |to| table.apply(None, to, offset))?,
                    &output,
                    tolerance,
                );
                continue;
            }
            "learned" => {
                let table = Learned::new(&LearnedOptions { dim, ..Default::default() })?;
                assert_near(
                    &written(shape, |to| table.apply(None, to, offset))?,
                    &output,
                    tolerance,
                );
                continue;
            }
            other => panic!("unknown variant {other}"),
        };
        let rope = Rope::new(&RopeOptions { base, ..RopeOptions::new(layout, dim) })?;
        let ids = if ids.is_empty() { None } else { Some(Ids::new(&ids)?) };
        for (operation, from, expected) in [
            (Operation::Forward, &input, &output),
            (Operation::Backward, &output_gradient, &input_gradient),
        ] {
            let (from, call) =
                (View::new(from, shape)?, Call { operation, ids, ..Call::at(offset) });
            let actual = written(shape, |to| rope.apply_ex(&[from], &[to], &call))?;
            assert_near(&actual, expected, tolerance);
        }
    }
    Ok(())
}
