package posenc

// Worker returns a handle that runs one portion of each call, for a caller with its own goroutines.
// Each of count workers, whose index counts from 0, makes the same call and gets the same error.
// None uses OpenMP or waits, and together they give the bits of the whole call.
//
// The result copies nothing, and closes with e.
func (e *Rope) Worker(index, count int) *Rope { return worker(e, index, count) }

// Worker returns a handle that runs one portion of each call, as [Rope.Worker] does.
func (e *Sinusoidal) Worker(index, count int) *Sinusoidal { return worker(e, index, count) }

// Worker returns a handle that runs one portion of each call, as [Rope.Worker] does.
func (e *Learned) Worker(index, count int) *Learned { return worker(e, index, count) }

// Worker returns a handle that runs one portion of each call, as [Rope.Worker] does.
func (e *Alibi) Worker(index, count int) *Alibi { return worker(e, index, count) }

// Worker returns a handle that runs one portion of each call, as [Rope.Worker] does.
func (e *T5) Worker(index, count int) *T5 { return worker(e, index, count) }

// Worker returns a handle that runs one portion of each call, as [Rope.Worker] does.
func (e *Temperature) Worker(index, count int) *Temperature { return worker(e, index, count) }

// Worker returns a handle that runs one portion of each call, as [Rope.Worker] does.
func (e *Rerope) Worker(index, count int) *Rerope { return worker(e, index, count) }

// Worker returns a handle that runs one portion of each call, as [Rope.Worker] does.
func (e *Relative) Worker(index, count int) *Relative { return worker(e, index, count) }
