use posenc::{Axis, Config, Rope, Shape, ViewMut};

const TOKENS: usize = 8;
const PREFILL: usize = 5;
const HEADS: usize = 2;
const DIM: usize = 64;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let query: Vec<f32> = (0..HEADS * DIM).map(|i| (i as f32 - 50.0) / 16.0).collect();
    let mut q = query.repeat(TOKENS);

    let path = std::env::args_os().nth(1).ok_or("give a config's path")?;
    let rope = Rope::new(&Config::load(path)?.rope_options(0)?)?;
    let all = ViewMut::new(&mut q, Shape::bshd(1, TOKENS, HEADS, DIM))?;
    let prompt = all.narrow(Axis::Seq, 0..PREFILL)?;
    rope.apply(prompt, prompt, 0)?;
    for token in PREFILL..TOKENS {
        let next = all.narrow(Axis::Seq, token..token + 1)?;
        rope.apply(next, next, token as i64)?;
    }

    for token in q.chunks(query.len()) {
        for value in token {
            print!("{:08x}", value.to_bits());
        }
        println!();
    }
    Ok(())
}
