"""Runs the C harness with the Python peers added. Usage: driver.py HARNESS_LIBRARY [OPTION]..."""

import ctypes as c
import importlib
import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

from work import Callback, CannotExpress, Contender, Kernel, Peer, Prepare, Prepared, Work

MODULES = {
    "onnxruntime": "onnxruntime_peer",
    "torch": "torch_peer",
    "torch.compile": "torch_compile_peer",
}


def stop_on_callback_error(failure: Any) -> None:
    """ctypes would swallow the exception, and the harness would time a peer that does nothing."""
    traceback.print_exception(failure.exc_value)
    os._exit(2)


class PythonPeer:
    """Lends a module's `prepare` to the harness, and owns all that C then points to."""

    def __init__(self, prepare: Callable[[Work], Prepared], replay: c.c_void_p) -> None:
        self.prepare = prepare
        self.replay = replay
        self.in_use: list[object] = []
        self.release = Callback(lambda _: self.in_use.clear())
        self.callback = Prepare(lambda work, contender: self.fill(work[0], contender[0]))

    def fill(self, work: Work, contender: Contender) -> None:
        contender.release = c.cast(self.release, c.c_void_p)
        try:
            prepared = self.prepare(work)
        except CannotExpress as reason:
            self.annotate(contender, str(reason))
            return
        self.annotate(contender, prepared.note)
        contender.own_threads = prepared.own_threads
        run = prepared.run
        if isinstance(run, list):
            kernels = (Kernel * (len(run) + 1))(*run)
            contender.run, contender.state = self.replay, c.addressof(kernels)
            self.in_use += [prepared, kernels]
        else:
            callback = Callback(lambda _: run())
            contender.run, contender.calls_per_run = c.cast(callback, c.c_void_p), work.chain
            self.in_use += [prepared, callback]

    def annotate(self, contender: Contender, note: str) -> None:
        contender.note = text = note.encode() or None
        self.in_use.append(text)


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.unraisablehook = stop_on_callback_error
    modules, absent = {}, {}
    for name, module in MODULES.items():
        try:
            modules[name] = importlib.import_module(module)
        except ModuleNotFoundError as error:
            absent[name] = f"needs the Python package {error.name}"

    # After PyTorch, so that all share its OpenMP runtime, and no second pool spins.
    harness = c.CDLL(sys.argv[1])
    replay = c.cast(harness.replay_kernels, c.c_void_p)
    present = {name: PythonPeer(module.prepare, replay) for name, module in modules.items()}
    peers = [
        Peer(
            name.encode(),
            modules[name].VERSION.encode(),
            present[name].callback,
            modules[name].KINDS,
        )
        if name in present
        else Peer(name.encode(), absent[name].encode())
        for name in MODULES
    ]
    arguments = [b"posenc-bench", *map(os.fsencode, sys.argv[2:])]
    argv = (c.c_char_p * (len(arguments) + 1))(*arguments)
    count = c.c_size_t(len(peers))
    return int(harness.bench_main(len(arguments), argv, (Peer * len(peers))(*peers), count))


if __name__ == "__main__":
    sys.exit(main())
