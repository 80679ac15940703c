use std::ptr;

use crate::error::{check, check_length};
use crate::handle::Handle;
use crate::options::{Field, Growing, agree};
use crate::view::or_null;
use crate::{Error, Ids, Pool, Result, Status, View, sys};

c_enum! {
    /// What a call does. An encoding refuses the operations that it does not define.
    #[derive(Default)]
    Operation {
        /// Applies the encoding.
        #[default]
        Forward = POSENC_OP_FORWARD,
        /// Turns the output's gradient into the input's.
        Backward = POSENC_OP_BACKWARD,
        /// Undoes the forward operation.
        Inverse = POSENC_OP_INVERSE,
        /// Moves tokens that are already encoded by a distance.
        Shift = POSENC_OP_SHIFT,
    }
}

/// Where the tokens of a call are, and what to do with them.
///
/// A token's position is `offset`, plus its sequence's entry of `offsets`, plus its id or else its
/// index in its sequence. Under [`Operation::Shift`] that sum, without the index, is the distance.
///
/// It may gain fields, so a literal ends in `..Call::default()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Call<'a> {
    /// Most threads for this call; 0: the handle's.
    pub threads: i32,
    /// What to do.
    pub operation: Operation,
    /// Added to every position: the tokens already in the KV cache.
    pub offset: i64,
    /// One more offset for each sequence.
    pub offsets: Option<&'a [i64]>,
    /// Where each packed sequence starts in views whose `batch` is 1, and then their `seq`.
    pub cu_seqlens: Option<&'a [i32]>,
    /// Explicit positions.
    pub ids: Option<Ids<'a>>,
    /// Scores only: added to each key's id, or else to its index.
    pub key_offset: i64,
    /// Scores only: the keys' positions.
    pub key_ids: Option<Ids<'a>>,
    /// RoPE only: empty, or an entry for each view. An entry names each token's row (`seq` index)
    /// in that output, as in a paged KV cache; -1 skips the token.
    pub slots: &'a [Option<&'a [i64]>],
    /// Divides the call among threads of the caller's own. `threads` is then 0 or 1.
    pub pool: Option<Pool<'a>>,
    #[doc(hidden)]
    pub _growing: Growing,
}

impl Call<'_> {
    /// A forward call whose sequences start at `offset`.
    pub fn at(offset: i64) -> Self {
        Self { offset, ..Self::default() }
    }

    /// The C struct without its slots, once the arrays suit the `views` whose tokens it places.
    #[inline(always)]
    pub(crate) fn checked(&self, views: &[View<'_>]) -> Result<sys::posenc_call> {
        let (offsets, starts) =
            (self.offsets.map(ptr::from_ref), self.cu_seqlens.map(ptr::from_ref));
        if !self.slots.is_empty() {
            check_length("slots", self.slots.len(), views.len() as i128, "one for each view")?;
        }
        for (rows, view) in self.slots.iter().zip(views) {
            rows.map_or(Ok(()), |rows| check_slot_count(rows.len(), &view.0))?;
        }
        Ok(sys::posenc_call {
            threads: self.threads,
            operation: self.operation as i32,
            offset: self.offset,
            ids: or_null(&self.ids),
            key_offset: self.key_offset,
            key_ids: or_null(&self.key_ids),
            ..with_sequences(offsets, starts, views)?
        })
    }

    /// Gives `function` the [`checked`](Self::checked) C struct with its slots.
    pub(crate) fn with_raw<R>(
        &self,
        views: &[View<'_>],
        function: impl FnOnce(sys::posenc_call) -> Result<R>,
    ) -> Result<R> {
        let raw = self.checked(views)?;
        let slots = self.slots.iter().map(|rows| rows.map_or(ptr::null(), <[i64]>::as_ptr));
        with_array(slots, |slots| function(sys::posenc_call { slots, ..raw }))
    }
}

impl<H> Handle<H> {
    /// Checks the call's arrays against the `views` whose tokens it places, then runs `function`.
    pub(crate) fn run(
        &self,
        call: &Call<'_>,
        views: &[View<'_>],
        function: impl Fn(*const sys::posenc_call, *mut sys::posenc_error) -> sys::posenc_status,
    ) -> Result<()> {
        call.with_raw(views, |raw| {
            self.run_portions(call, |worker, workers, error| {
                function(&sys::posenc_call { worker, workers, ..raw }, error)
            })
        })
    }

    /// Runs `function(worker, workers, error)` for a worker's portion, or for all of a pool's.
    pub(crate) fn run_portions(
        &self,
        call: &Call<'_>,
        function: impl Fn(i32, i32, *mut sys::posenc_error) -> sys::posenc_status,
    ) -> Result<()> {
        let portion = |worker, workers| check(|error| function(worker, workers, error));
        match (call.pool, self.portion) {
            (None, (worker, workers)) => portion(worker, workers),
            (Some(pool), (0, 0)) => pool.run(&|worker| portion(worker, pool.threads)),
            _ => Err(Error::new(Status::Invalid, "a worker's call cannot have a pool")),
        }
    }
}

/// Lends `items` as a C array, which is NULL if there are none. Up to eight allocate nothing.
pub(crate) fn with_array<T: Copy + Default, R>(
    items: impl ExactSizeIterator<Item = T>,
    function: impl FnOnce(*const T) -> R,
) -> R {
    match [T::default(); 8].get_mut(..items.len()) {
        Some(inline) => {
            inline.iter_mut().zip(items).for_each(|(entry, item)| *entry = item);
            function((&*inline).to_c())
        }
        None => function(items.collect::<Vec<_>>().as_ptr()),
    }
}

pub(crate) fn check_slot_count(slots: usize, input: &sys::posenc_tensor) -> Result<()> {
    let tokens = i128::from(input.batch) * i128::from(input.seq);
    check_length("an array of slots", slots, tokens, "one for each token")
}

/// A call with these two arrays, once `offsets` is known to have an entry for each sequence.
#[inline]
pub(crate) fn with_sequences(
    offsets: Option<*const [i64]>,
    cu_seqlens: Option<*const [i32]>,
    views: &[View<'_>],
) -> Result<sys::posenc_call> {
    let mut raw = growing!(posenc_call {
        offsets: offsets.map_or(ptr::null(), |array| array.cast()),
        cu_seqlens: cu_seqlens.map_or(ptr::null(), |array| array.cast()),
    });
    let check_offsets = |sequences: i64| match offsets {
        Some(array) => {
            check_length("offsets", array.len(), sequences.into(), "one for each sequence")
        }
        None => Ok(()),
    };
    match cu_seqlens.map(|array| array.len()) {
        None => views.iter().try_for_each(|view| check_offsets(view.0.batch))?,
        Some(0) => Err(Error::new(Status::Invalid, "cu_seqlens is empty, but must start at 0"))?,
        Some(length) => {
            agree("cu_seqlens", length - 1, &mut raw.sequence_count, "")?;
            check_offsets(raw.sequence_count.into())?
        }
    }
    Ok(raw)
}
