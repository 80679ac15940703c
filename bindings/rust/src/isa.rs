use std::{ffi::CStr, fmt};

use crate::error::{Result, check};
use crate::sys;

c_enum! {
    /// An instruction set. All give the same bits, but for the order of ReRoPE's sums.
    /// It displays as `POSENC_ISA` spells it.
    #[derive(Default)]
    Isa {
        /// The best that the CPU and the OS support, capped by the `POSENC_ISA` variable.
        #[default]
        Auto = POSENC_ISA_AUTO,
        /// Plain C, for any CPU.
        Portable = POSENC_ISA_PORTABLE,
        /// x86-64 with AVX2 and F16C.
        Avx2 = POSENC_ISA_AVX2,
        /// x86-64 with AVX-512 F, BW, DQ and VL.
        Avx512 = POSENC_ISA_AVX512,
        /// 64-bit Arm.
        Neon = POSENC_ISA_NEON,
        /// WebAssembly with 128-bit SIMD.
        Simd128 = POSENC_ISA_SIMD128,
    }
}

impl Isa {
    /// The instruction set that a handle created with this one would run on.
    pub fn resolve(self) -> Result<Isa> {
        let mut resolved = 0;
        // SAFETY: it writes only to `resolved`.
        check(|error| unsafe { sys::posenc_isa_resolve(self as i32, &mut resolved, error) })?;
        resolved.try_into()
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the name is a static string, never NULL.
        let name = unsafe { CStr::from_ptr(sys::posenc_isa_name(*self as i32)) };
        formatter.pad(&name.to_string_lossy())
    }
}
