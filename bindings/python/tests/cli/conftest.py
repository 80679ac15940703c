import json
from types import SimpleNamespace

import numpy as np
import pytest
from posenc._cli import main


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    """Runs `posenc`. An array among its arguments becomes a .npy file, and a dict a config."""
    monkeypatch.chdir(tmp_path)

    def as_argument(index, value):
        if isinstance(value, np.ndarray):
            np.save(f"{index}.npy", value)
            return f"{index}.npy"
        if isinstance(value, dict):
            (tmp_path / f"{index}.json").write_text(json.dumps(value))
            return f"{index}.json"
        return str(value)

    def run(*arguments):
        words = [as_argument(*entry) for entry in enumerate(arguments)]
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in words and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run
