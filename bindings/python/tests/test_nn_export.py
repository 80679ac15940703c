"""Every module and drop-in in one exported program, run at other lengths by other runtimes."""

import onnxruntime
import pytest
import torch
from posenc import Norm, RopePart, nn
from test_compat import CLASSES, Encoded
from torch.testing import assert_close

FAR = 4_000_000
pytestmark = pytest.mark.filterwarnings("ignore")


class Everything(torch.nn.Module):
    def __init__(self):
        super().__init__()
        yarn = {"scaling": "yarn", "factor": 4, "original_length": 32}
        self.rotary = nn.RotaryPositionalEncoding(16, layout="half", rotary_dim=8, **yarn)
        frequencies = torch.nn.Parameter(torch.rand(8))
        self.trained = nn.RotaryPositionalEncoding(
            16, layout="interleaved", frequencies=frequencies
        )
        self.sinusoids = nn.SinusoidalPositionalEncoding(16)
        self.learned = nn.LearnablePositionalEmbedding(16, 64)
        self.temperature = nn.QueryTemperature(formula="llama4", original_length=3, beta=0.1)
        self.biases = torch.nn.ModuleList(
            [
                nn.AlibiBias(2),
                nn.T5Bias(2, 8, bidirectional=True, max_distance=16),
                nn.RelativeBias(2, map="deberta", buckets=4, max_distance=8),
                nn.RelativeBias(2, map="window", height=4, width=4, class_tokens=1),
            ]
        )
        self.drop_ins = torch.nn.ModuleList(map(Encoded, CLASSES))
        self.weight = torch.nn.Parameter(torch.rand(16))

    def forward(self, x, ids):
        scores, part = (x @ x.mT)[None], RopePart(x, norm=Norm("rms", 1e-6, self.weight))
        return (
            self.rotary(x, FAR, ids=ids),
            self.trained(x, 3),
            self.sinusoids(x, FAR),
            self.learned(x, 2) + self.learned(x, ids=ids),
            self.temperature(x, dims="bsd"),
            *nn.fused_step(self.rotary.rope, [part], dims="bsd", offset=7),
            *(bias(scores) for bias in self.biases),
            *(drop_in(x) for drop_in in self.drop_ins),
        )


def inputs(length):
    return torch.randn(2, length, 16), torch.randint(64, (length,))


@pytest.fixture(scope="module")
def exported():
    torch.manual_seed(0)
    model, seq = Everything().eval(), torch.export.Dim("seq", max=17)
    return model, torch.export.export(model, inputs(5), dynamic_shapes=({1: seq}, {0: seq}))


def assert_same_at_two_lengths(run, model):
    for length in 3, 17:
        example = inputs(length)
        with torch.no_grad():
            assert_close(tuple(run(*example)), model(*example), rtol=1e-6, atol=2e-6)


def test_torch_export(exported):
    model, program = exported
    assert not any("posenc" in str(node.target) for node in program.graph.nodes)
    assert_same_at_two_lengths(program.module(), model)


def test_onnx_runtime(exported):
    model, program = exported
    proto = torch.onnx.export(program, verbose=False).model_proto
    assert {node.domain for node in proto.graph.node} == {""}
    session = onnxruntime.InferenceSession(proto.SerializeToString())

    def run(x, ids):
        return map(torch.from_numpy, session.run(None, {"x": x.numpy(), "ids": ids.numpy()}))

    assert_same_at_two_lengths(run, model)
    with pytest.raises(Exception, match="out of data bounds"):
        run(inputs(3)[0], torch.tensor([0, 1, -1]))


def test_aot_inductor(exported, tmp_path):
    model, program = exported
    quick_compile = {"aot_inductor.compile_wrapper_opt_level": "O0", "cpp.vec_isa_ok": False}
    package = torch._inductor.aoti_compile_and_package(
        program, package_path=str(tmp_path / "model.pt2"), inductor_configs=quick_compile
    )
    assert_same_at_two_lengths(torch._inductor.aoti_load_package(package), model)
