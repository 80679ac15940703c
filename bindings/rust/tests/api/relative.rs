use posenc::*;

use crate::{assert_fails, written};

fn clipped(lowest: i64, highest: i64) -> RelativeOptions<'static> {
    RelativeOptions { map: RelativeMap::Clipped, lowest, highest, ..Default::default() }
}

/// One more than the row of each of four keys, for the query at `offset`; 0 for no row.
fn rows_at(options: RelativeOptions<'_>, offset: i64) -> Result<Vec<f32>> {
    let relative = Relative::new(&options)?;
    let table: Vec<_> = (1..=relative.rows()?).map(|row| row as f32).collect();
    let terms = Terms {
        table: Some(View::new(&table, Shape::matrix(table.len(), 1))?),
        ..Terms::default()
    };
    written(Shape::matrix(1, 4), |to| relative.apply(&terms, None, to, offset))
}

#[test]
fn each_map_gives_its_rows() -> Result<()> {
    let (none, near) = (RelativeOptions::default(), clipped(-1, 1));
    assert_eq!(rows_at(near, 1)?, [3.0, 2.0, 1.0, 1.0]);
    assert_eq!(
        rows_at(RelativeOptions { reversed: true, beyond: Beyond::Nothing, ..near }, 1)?,
        [1.0, 2.0, 3.0, 0.0]
    );
    assert_fails(rows_at(RelativeOptions { beyond: Beyond::Refuse, ..near }, 1), Status::Range, "");
    let axes = &[RelativeAxis::new(-1, &[4, -1, 0])];
    assert_eq!(rows_at(RelativeOptions { axes, ..none }, 1)?, [1.0, 0.0, 5.0, 5.0]);
    assert_eq!(
        rows_at(RelativeOptions { map: RelativeMap::Deberta, buckets: 8, ..none }, 1)?,
        [10.0, 9.0, 8.0, 7.0]
    );
    let t5 = RelativeOptions { map: RelativeMap::T5, buckets: 16, bidirectional: true, ..none };
    assert_eq!(rows_at(t5, 1)?, [2.0, 1.0, 10.0, 11.0]);
    let window = RelativeOptions { map: RelativeMap::Window, height: 2, width: 2, ..none };
    assert_eq!(rows_at(window, 0)?, [5.0, 4.0, 2.0, 1.0]);
    assert_eq!(rows_at(RelativeOptions { class_tokens: 1, ..window }, 1)?, [11.0, 5.0, 4.0, 2.0]);
    Ok(())
}

#[test]
fn a_tiles_terms_hold_only_the_rows_that_it_reaches() -> Result<()> {
    let (relative, call) = (Relative::new(&clipped(-9, 9))?, Call { key_offset: 2, ..Call::at(5) });
    assert_eq!(relative.reach(1, 1, 2, &call)?, 11..13);
    let short = Call { offsets: Some(&[0]), ..call };
    assert_fails(relative.reach(2, 1, 2, &short), Status::Invalid, "offsets has 1");

    let row = Shape::matrix(1, 2);
    let terms = Terms {
        by_query: Some(View::new(&[1.0, 2.0], row)?),
        by_key: Some(View::new(&[10.0, 20.0, 30.0, 40.0], Shape::matrix(2, 2))?),
        gate: Some(View::new(&[3.0], Shape::matrix(1, 1))?),
        scale: 0.5,
        first_row: 11,
        ..Terms::default()
    };
    let scores = View::new(&[100.0, 200.0], row)?;
    assert_eq!(written(row, |to| relative.apply_ex(&terms, scores, to, &call))?, [133.0, 246.5]);
    assert_fails(written(row, |to| relative.apply(&terms, scores, to, 5)), Status::Range, "row");

    let (mut by_query, mut gate) = ([1.0; 2], [0.0]);
    let gradients = Gradients {
        by_query: Some(ViewMut::new(&mut by_query, row)?),
        gate: Some(ViewMut::new(&mut gate, Shape::matrix(1, 1))?),
        ..Gradients::default()
    };
    relative.accumulate_gradient(&terms, scores, &gradients, &call)?;
    assert_eq!((by_query, gate), ([301.0, 151.0], [4200.0]));
    Ok(())
}
