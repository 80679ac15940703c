c_enum! {
    /// Which channels form a pair. There is no default: the wrong one runs, and ruins the model.
    ///
    /// The compat layouts reproduce PyTorch modules that some models were trained with, and
    /// `posenc/rope.h` gives their formulas. A new model should use `Half` or `Interleaved`.
    Layout {
        /// Channels i and i + h: Llama, Qwen, GPT-NeoX.
        Half = POSENC_LAYOUT_HALF,
        /// Channels 2i and 2i + 1: GPT-J, Llama 4, GLM-4.
        Interleaved = POSENC_LAYOUT_INTERLEAVED,
        /// A NoPE layer: a copy.
        None = POSENC_LAYOUT_NONE,
        /// The half pairing, turned by π/2 - a.
        CompatSwapped = POSENC_LAYOUT_COMPAT_SWAPPED,
        /// Not a rotation: each channel mixes with the one before it.
        CompatRoll = POSENC_LAYOUT_COMPAT_ROLL,
        /// Not a rotation: interleaved angles, with gathered partners.
        CompatGather = POSENC_LAYOUT_COMPAT_GATHER,
        /// Not a rotation: interleaved partners, with tiled angles.
        CompatTiled = POSENC_LAYOUT_COMPAT_TILED,
    }
}

c_enum! {
    /// How the frequencies are stretched. `posenc/rope.h` gives the formulas.
    #[derive(Default)]
    Scaling {
        /// The plain frequencies.
        #[default]
        None = POSENC_SCALING_NONE,
        /// Each over `factor`.
        Linear = POSENC_SCALING_LINEAR,
        /// A larger base.
        Ntk = POSENC_SCALING_NTK,
        /// A base that follows `sequence_length`.
        DynamicNtk = POSENC_SCALING_DYNAMIC_NTK,
        /// Llama 3's blend by wavelength.
        Llama3 = POSENC_SCALING_LLAMA3,
        /// YaRN's ramp, amplitude and softmax multiplier.
        Yarn = POSENC_SCALING_YARN,
        /// Each over its short or long factor, by `sequence_length`.
        LongRope = POSENC_SCALING_LONGROPE,
        /// Zero past a `fraction` of the pairs.
        Proportional = POSENC_SCALING_PROPORTIONAL,
        /// The caller's `frequencies`.
        Explicit = POSENC_SCALING_EXPLICIT,
        /// Dynamic NTK, with the length rounded up to a doubling of `original_length`.
        SteppedNtk = POSENC_SCALING_STEPPED_NTK,
    }
}

c_enum! {
    /// How the pairs are divided among the axes of a position.
    #[derive(Default)]
    AxisLayout {
        /// One axis.
        #[default]
        Single = POSENC_AXES_SINGLE,
        /// A run of pairs for each axis: Qwen2-VL, GLM-4V.
        Sections = POSENC_AXES_SECTIONS,
        /// The axes in turn while their sections last: Qwen3-VL.
        Cycled = POSENC_AXES_CYCLED,
        /// Sections whose frequencies restart: FLUX, Wan and most vision encoders.
        Axial = POSENC_AXES_AXIAL,
        /// Pair i follows axis `pair_axes[i]`.
        Explicit = POSENC_AXES_EXPLICIT,
    }
}

options! {
    /// Describes a rotation. Zero, or empty, is each field's default.
    RopeOptions<'a> = posenc_rope_options {
        /// Which channels form a pair.
        layout: Layout,
        /// Channels of a head.
        dim: i64,
        /// Rotated channels. 0: all from `rotary_start` on.
        rotary_dim: i64,
        /// The first rotated channel.
        rotary_start: i64,
        /// Also called theta. 0: 10,000.
        base: f64,
        /// Positions to precompute; others give the same bits. 0: up to 4 MiB. Negative: none.
        cache_positions: i64,
        /// The longest sequence to come, which selects dynamic NTK's and LongRoPE's frequencies.
        sequence_length: i64,
        /// Rounds angles as PyTorch does, for checking a port.
        float32_angles: bool,
        /// How the frequencies are stretched.
        scaling: Scaling,
        /// The scaling's factor.
        factor: f64,
        /// The length that the model was first trained at.
        original_length: i64,
        /// Multiplies the rotated channels. 0: the scaling's own.
        amplitude: f64,
        /// Only reported, in [`RopeInfo`](crate::RopeInfo). 0: the scaling's own.
        softmax_multiplier: f64,
        /// Llama 3. 0: 1.
        low_frequency_factor: f64,
        /// Llama 3. 0: 4.
        high_frequency_factor: f64,
        /// YaRN, in turns. 0: 32.
        beta_fast: f64,
        /// YaRN, in turns. 0: 1.
        beta_slow: f64,
        /// YaRN.
        mscale: f64,
        /// YaRN.
        mscale_all_dim: f64,
        /// LongRoPE: the amplitude of a long handle. 0: as if short.
        long_amplitude: f64,
        /// Proportional: the fraction of the pairs that turn. 0: all.
        fraction: f64,
        /// YaRN: keeps the ramp's ends from being rounded outward.
        no_truncate: bool,
        /// LongRoPE: a divisor for each pair.
        short_factors: &'a [f64] => pair_count,
        /// LongRoPE: a divisor for each pair.
        long_factors: &'a [f64] => pair_count,
        /// Explicit: radians a position for each pair.
        frequencies: &'a [f64] => pair_count,
        /// How the pairs are divided among axes.
        axis_layout: AxisLayout,
        /// Axes of a position. 0: as many as `sections`, or one.
        axis_count: i32,
        /// Pairs of each axis.
        sections: &'a [i32] => axis_count,
        /// The axis of each pair, for [`AxisLayout::Explicit`].
        pair_axes: &'a [i32] => pair_count,
        /// [`Layout::Half`] only: halves are split inside each run of this many channels.
        block_dim: i64,
        /// A divisor for each pair's frequency, after any scaling: ggml's `freq_factors`.
        frequency_factors: &'a [f64] => pair_count,
    }
}

impl RopeOptions<'_> {
    /// The plain rotation of whole heads of `dim` channels.
    pub fn new(layout: Layout, dim: i64) -> Self {
        let raw = growing!(posenc_rope_options { layout: layout as i32, dim });
        // SAFETY: it points to nothing.
        unsafe { Self::from_raw(&raw) }.expect("zero is a value of each other enum")
    }
}
