/// An enum whose variants are constants of [`crate::sys`].
macro_rules! c_enum {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $constant:ident,)*
    }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$meta])*
        #[repr(i32)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* $variant = $crate::sys::$constant,)*
        }

        scalar_field!($name as i32, Self::try_from);

        impl TryFrom<i32> for $name {
            type Error = $crate::Error;

            fn try_from(value: i32) -> $crate::Result<Self> {
                match value {
                    $($crate::sys::$constant => Ok(Self::$variant),)*
                    _ => Err($crate::Error::new(
                        $crate::Status::Unsupported,
                        format!("this crate knows no {} with the value {value}", stringify!($name)),
                    )),
                }
            }
        }
    };
}

/// A growing struct of [`crate::sys`], with its `size` set and the fields left out zero.
macro_rules! growing {
    ($name:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        #[allow(clippy::needless_update)]
        let value = $crate::sys::$name {
            size: size_of::<$crate::sys::$name>() as u32,
            $($field $(: $value)?,)*
            ..Default::default()
        };
        value
    }};
}

/// The method `worker`, of an encoding or a plan.
macro_rules! worker_method {
    () => {
        /// This handle, for one of several threads that each make the same call, on views from
        /// [`ViewMut::from_raw`](crate::ViewMut::from_raw). It runs only portion `worker`, from 0,
        /// of `workers`. To divide a call from safe code, give it a [`Pool`](crate::Pool).
        pub fn worker(&self, worker: i32, workers: i32) -> impl std::ops::Deref<Target = Self> {
            // SAFETY: the copy borrows `self`, is only read, and is never dropped.
            let mut copy = std::mem::ManuallyDrop::new(unsafe { std::ptr::read(self) });
            copy.handle.portion = (worker, workers);
            copy
        }
    };
}

/// The methods of each encoding that takes one input to one output.
macro_rules! apply_methods {
    ($(#[$doc:meta])* $input:ty, $apply_ex:ident $(, $terms:ident: $type:ty)?) => {
        $(#[$doc])*
        pub fn apply<'a>(
            &self,
            $($terms: $type,)?
            input: impl Into<$input>,
            output: $crate::ViewMut<'_>,
            offset: i64,
        ) -> $crate::Result<()> {
            self.apply_ex($($terms,)? input, output, &$crate::Call::at(offset))
        }

        /// As [`apply`](Self::apply), with the positions and the operation of `call`.
        pub fn apply_ex<'a>(
            &self,
            $($terms: $type,)?
            input: impl Into<$input>,
            output: $crate::ViewMut<'_>,
            call: &$crate::Call<'_>,
        ) -> $crate::Result<()> {
            let input: Option<$crate::View<'a>> = input.into().into();
            let input = $crate::view::or_null(&input);
            let handle = self.handle.raw();
            // SAFETY: the views are within their buffers, and `run` has checked the call's arrays.
            self.handle.run(call, &[output.into()], |call, error| unsafe {
                $crate::sys::$apply_ex(handle, $(&$terms.raw(),)? input, &output.0, call, error)
            })
        }

        worker_method!();
    };
}

/// The methods of each encoding that has weights.
macro_rules! weights_methods {
    ($accumulate_gradient:ident) => {
        /// The buffer that holds the weights.
        pub fn weights(&self) -> &[T] {
            self.weights.get()
        }

        /// The buffer that holds the weights, for an optimiser; `None` if it was lent read-only.
        pub fn weights_mut(&mut self) -> Option<&mut [T]> {
            self.weights.get_mut()
        }

        /// Where the weights are in [`weights`](Self::weights).
        pub fn weights_shape(&self) -> $crate::Result<$crate::Shape> {
            Ok(self.shape)
        }

        /// Adds the weights' gradient to `weights_gradient`, an `f32` view of the weights' shape.
        /// `call` is that of the forward pass.
        pub fn accumulate_gradient<'a>(
            &self,
            output_gradient: impl Into<$crate::View<'a>>,
            weights_gradient: $crate::ViewMut<'_>,
            call: &$crate::Call<'_>,
        ) -> $crate::Result<()> {
            let (from, to) = (output_gradient.into(), &weights_gradient.0);
            // SAFETY: the views are within their buffers, and `run` has checked the call's arrays.
            self.handle.run(call, &[from], |call, error| unsafe {
                $crate::sys::$accumulate_gradient(self.handle.raw(), &from.0, to, call, error)
            })
        }
    };
}
