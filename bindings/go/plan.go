package posenc

/*
#include <posenc/posenc.h>

// It takes and gives values, because Go moves to the heap whatever it lends C a pointer to.
static posenc_error run_plan(const posenc_rope_plan *plan, posenc_run run) {
	posenc_error failure = {0};
	posenc_rope_plan_run(plan, &run, &failure);
	return failure;
}
*/
import "C"

// RopePlan is a fused step that has been checked once, to be run for every token.
type RopePlan struct{ owned owner[*C.posenc_rope_plan] }

// Plan prepares what ApplyParts would do. The plan keeps every slice of the parts and the call, and
// each run reads what they hold by then. It cannot run once e is closed.
func (e *Rope) Plan(parts []RopePart, call Call) (*RopePlan, error) {
	if err := checkParts(parts, &call, false); err != nil {
		return nil, err
	}
	rope := of(e)
	return construct[RopePlan](rope.handle, func(s *scope, plan **C.posenc_rope_plan) error {
		return rope.handle.Use(func() error {
			raw, count := call.raw(s, rope.worker, rope.workers), C.size_t(len(parts))
			return toError(C.posenc_rope_plan_create(rope.object, s.parts(parts), count, raw, plan, s.failure), s.failure)
		})
	}, func(plan *C.posenc_rope_plan) { C.posenc_rope_plan_destroy(plan) })
}

// Run is what differs from one run of a [RopePlan] to the next.
type Run struct {
	Offset          int64 // Added to the planned call's.
	Tokens          int   // Runs only the first so many tokens of each sequence. 0: all.
	Threads         int   // Most threads for this run; 0: the planned call's.
	Worker, Workers int   // Runs only one portion, as [Rope.Worker] does.
}

// Run checks the slots and the positions, and gives the bits of ApplyParts. It allocates nothing.
func (p *RopePlan) Run(run Run) error {
	plan := of(p)
	return plan.handle.Use(func() error {
		failure := C.run_plan(plan.object, C.posenc_run{
			size:    C.sizeof_posenc_run,
			threads: toInt32(run.Threads),
			offset:  C.int64_t(run.Offset),
			tokens:  C.int64_t(run.Tokens),
			worker:  toInt32(run.Worker),
			workers: toInt32(run.Workers),
		})
		if failure.status == C.POSENC_OK {
			return nil
		}
		onHeap := failure
		return toError(onHeap.status, &onHeap)
	})
}

// Close frees the plan and lets go of its slices, once the runs in progress have returned.
func (p *RopePlan) Close() error { return of(p).handle.Close() }
