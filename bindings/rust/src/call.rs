use std::ptr;

use crate::error::{check, check_length, count};
use crate::handle::{Extends, Handle, to_array};
use crate::view::or_null;
use crate::{Error, Ids, Result, Status, View, sys};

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
}

/// One worker's part of a call.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    pub(crate) worker: i32,
    pub(crate) workers: i32,
}

/// Calls with slots for up to this many views allocate nothing.
const INLINE_SLOTS: usize = 8;

impl Call<'_> {
    /// A forward call whose sequences start at `offset`.
    pub fn at(offset: i64) -> Self {
        Self { offset, ..Self::default() }
    }

    fn check_slots(&self, views: &[View<'_>]) -> Result<()> {
        if !self.slots.is_empty() {
            check_length("slots", self.slots.len(), views.len() as i128, "one for each view")?;
        }
        for (rows, view) in self.slots.iter().zip(views) {
            rows.map_or(Ok(()), |rows| check_slot_count(rows.len(), view.raw()))?;
        }
        Ok(())
    }
}

impl<H> Handle<H> {
    /// Checks the call's arrays against the `views` whose tokens it places, then runs `function`.
    pub(crate) fn run(
        &self,
        call: &Call<'_>,
        views: &[View<'_>],
        function: impl FnOnce(*const sys::posenc_call, *mut sys::posenc_error) -> sys::posenc_status,
    ) -> Result<()> {
        let sequence_count =
            sequence_count(call.offsets.map(<[_]>::len), call.cu_seqlens.map(<[_]>::len), views)?;
        call.check_slots(views)?;

        let mut inline = [ptr::null(); INLINE_SLOTS];
        let mut spilled;
        let slots = match inline.get_mut(..call.slots.len()) {
            Some(slots) => slots,
            None => {
                spilled = vec![ptr::null(); call.slots.len()];
                &mut spilled[..]
            }
        };
        for (pointer, rows) in slots.iter_mut().zip(call.slots) {
            *pointer = rows.map_or(ptr::null(), <[i64]>::as_ptr);
        }

        let Share { worker, workers } = self.share.unwrap_or_default();
        let raw = growing!(posenc_call_ex {
            threads: call.threads,
            operation: call.operation as i32,
            sequence_count,
            offset: call.offset,
            offsets: call.offsets.map_or(ptr::null(), <[i64]>::as_ptr),
            cu_seqlens: call.cu_seqlens.map_or(ptr::null(), <[i32]>::as_ptr),
            ids: or_null(call.ids.as_ref().map(Ids::raw)),
            key_offset: call.key_offset,
            key_ids: or_null(call.key_ids.as_ref().map(Ids::raw)),
            slots: to_array(slots),
            worker,
            workers,
        });
        check(|error| function(raw.as_first(), error))
    }
}

pub(crate) fn check_slot_count(slots: usize, input: &sys::posenc_tensor) -> Result<()> {
    let tokens = i128::from(input.batch) * i128::from(input.seq);
    check_length("an array of slots", slots, tokens, "one for each token")
}

/// The number of packed sequences, once `offsets` is known to have an entry for each sequence.
/// It is given the arrays' lengths.
pub(crate) fn sequence_count(
    offsets: Option<usize>,
    cu_seqlens: Option<usize>,
    views: &[View<'_>],
) -> Result<i32> {
    let check_offsets = |sequences: i64| match offsets {
        Some(length) => check_length("offsets", length, sequences.into(), "one for each sequence"),
        None => Ok(()),
    };
    match cu_seqlens {
        None => views.iter().try_for_each(|view| check_offsets(view.raw().batch)).and(Ok(0)),
        Some(0) => Err(Error::new(Status::Invalid, "cu_seqlens is empty, but must start at 0")),
        Some(length) => {
            let sequences = count("cu_seqlens", length)? - 1;
            check_offsets(sequences.into()).and(Ok(sequences))
        }
    }
}
