"""Two gloo ranks over loopback, against one. Each rank runs this file, and every check in it."""

import copy
import os
import subprocess
import sys

import posenc
import pytest
import torch
import torch.distributed as dist
from posenc import Norm, RopePart, nn
from posenc.compat import cerebros, itformer, tiled
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import (
    DTensor,
    Partial,
    Replicate,
    Shard,
    distribute_module,
    distribute_tensor,
    init_device_mesh,
)
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.testing import assert_close


def whole(x):
    return x.full_tensor() if isinstance(x, DTensor) else x


def trained_rotary(dim):
    frequencies = torch.nn.Parameter(0.5 ** torch.arange(dim // 2))
    return nn.RotaryPositionalEncoding(dim, layout="half", frequencies=frequencies)


def check_every_placement(mesh):
    """Three heads and seven tokens divide unevenly."""
    rotary, ids = nn.RotaryPositionalEncoding(8, layout="half"), torch.randint(99, (2, 7))
    gain, by_key = torch.rand(3, 8, requires_grad=True), torch.randn(2, 3, 8, 5, requires_grad=True)
    trained, t5, alibi = trained_rotary(8), nn.T5Bias(3, 8, max_distance=9), nn.AlibiBias(3)
    relative = nn.RelativeBias(3, map="clipped", lowest=-2, highest=2)
    temperature = nn.QueryTemperature(formula="log_n", original_length=2)
    sinusoids, learned = nn.SinusoidalPositionalEncoding(8), nn.LearnablePositionalEmbedding(8, 99)
    leaves = [gain, by_key, trained.inv_freq, t5.weight, relative.weight, learned.pe]

    def step(x, **norm):
        part = RopePart(x, norm=Norm("rms", 1e-6, gain, **norm))
        return nn.fused_step(rotary.rope, [part], dims="bhsd", offset=3)[0]

    of_heads = [
        lambda x: rotary(x, 5, dims="bhsd", offsets=[3, 40]),
        lambda x: rotary(x, dims="bhsd", ids=distribute_tensor(ids, mesh, [Shard(1)])),
        lambda x: trained(x, 5, dims="bhsd"),
        lambda x: temperature(x, dims="bhsd"),
        lambda x: t5(x, ids=ids),
        lambda x: relative(x, by_key=by_key),
        lambda x: tiled.RotaryEmbedding(8)(x, 7),
        lambda x: step(x, across_heads=True),
        step,
        alibi,
    ]
    of_tokens = [
        lambda x: rotary(x, dims="hsd", cu_seqlens=[0, 2, 7]),
        lambda x: x + sinusoids(x, 4) + learned(x, 4),
        lambda x: x + sinusoids(x, ids=ids) + learned(x, ids=ids),
        itformer.RotaryPositionalEncoding(8, 16),
        cerebros.InterleavedRoPE(8),
    ]
    for functions, shape in (of_heads, (2, 3, 7, 8)), (of_tokens, (2, 7, 8)):
        x = torch.randn(shape, requires_grad=True)
        for function in functions:
            results = []
            for placement in None, Replicate(), Partial(), *map(Shard, range(x.ndim)):
                given = x if placement is None else DTensor.from_local(x, mesh)
                if placement == Partial():
                    given = DTensor.from_local(x / 2, mesh, [placement])
                elif placement:
                    given = given.redistribute(placements=[placement])
                y = whole(function(given))
                wanted = leaves if placement == Partial() else [*leaves, x]
                found = torch.autograd.grad(
                    y.sin().sum() + 0 * gain.sum(), wanted, allow_unused=True
                )
                results.append((y, *found))
                assert_close(results[-1], results[0][: len(results[-1])], rtol=1e-5, atol=1e-5)
    sharded = distribute_tensor(torch.randn(2, 3, 7, 8), mesh, [Shard(2)])
    assert rotary(sharded, dims="bhsd").placements == (Shard(2),)
    with pytest.raises(posenc.UnsupportedError, match="to_local"):
        nn.fused_step(rotary.rope, [RopePart(sharded, sharded)], dims="bhsd")


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.sinusoids = nn.SinusoidalPositionalEncoding(16)
        self.learned = nn.LearnablePositionalEmbedding(16, 8)
        self.rotary, self.alibi, self.t5 = trained_rotary(4), nn.AlibiBias(4), nn.T5Bias(4)
        self.project, self.out = torch.nn.Linear(16, 16), torch.nn.Linear(16, 16)

    def forward(self, x):
        x = self.project(x + self.sinusoids(x) + self.learned(x))
        x = x.unflatten(2, (4, 4)).transpose(1, 2)
        q = self.rotary(x, dims="bhsd")
        mixed = self.t5(self.alibi(q @ q.mT)).softmax(3) @ x
        return self.out(mixed.transpose(1, 2).flatten(2))


def train(model, batches, place=lambda x: x, target=lambda x: x):
    optimiser, losses = torch.optim.SGD(model.parameters(), lr=0.2, foreach=False), []
    for x in batches:
        loss = (whole(model(place(x))) - target(x).roll(1, 1)).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.detach())
    dist.all_reduce(losses := torch.stack(losses))
    return losses / 2


def check_training(mesh):
    model, batches = Model(), torch.randn(1, 2, 6, 16).expand(5, -1, -1, -1)
    expected = train(copy.deepcopy(model), batches)
    assert expected[-1] < 0.9 * expected[0]

    def own_sample(x):
        return x[dist.get_rank(), None]

    plan = {"project": ColwiseParallel(use_local_output=False), "out": RowwiseParallel()}
    by_heads = parallelize_module(copy.deepcopy(model), mesh, plan)
    by_tokens = distribute_module(copy.deepcopy(model), mesh)
    by_samples = fully_shard(copy.deepcopy(model), mesh=mesh)
    assert_close(train(by_heads, batches), expected)
    assert_close(
        train(by_tokens, batches, lambda x: distribute_tensor(x, mesh, [Shard(1)])), expected
    )
    assert_close(train(by_samples, batches, own_sample, own_sample), expected)


def check_fsdp_from_meta_in_mixed_precision(mesh):
    with torch.device("meta"):
        model = Model()
    fully_shard(model.rotary, mesh=mesh)
    fully_shard(model, mesh=mesh, mp_policy=MixedPrecisionPolicy(torch.bfloat16))
    model.to_empty(device="cpu")
    for module in model.children():
        module.reset_parameters()
    assert_close(whole(model.learned.pe), Model().learned.pe)
    assert_close(whole(model.rotary.inv_freq), torch.tensor([1, 0.01]))
    model.load_state_dict({name: 2 * value for name, value in model.state_dict().items()})
    assert_close(model.rotary.rope.describe().frequencies, (2.0, 0.02))
    y = model(torch.randn(1, 6, 16))
    assert y.dtype == torch.bfloat16 and y.isfinite().all()


def check_a_patch_before_and_after_fully_shard(mesh):
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 32, "intermediate_size": 8, "num_attention_heads": 2}
    own = LlamaForCausalLM(LlamaConfig(vocab_size=16, num_hidden_layers=1, **sizes))
    models, tokens = [copy.deepcopy(own) for _ in range(2)], torch.randint(16, (1, 6))
    own(tokens, labels=tokens).loss.backward()
    posenc.patch(models[0])
    for model in models:
        for module in *model.model.layers, model:
            fully_shard(module, mesh=mesh)
        posenc.patch(model)
        assert "_posenc" in vars(model.model.rotary_emb)
        assert all(isinstance(parameter, DTensor) for parameter in model.parameters())
        model(tokens, labels=tokens).loss.backward()
        gradients = [whole(parameter.grad) for parameter in model.parameters()]
        assert_close(gradients, [parameter.grad for parameter in own.parameters()])


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_ranks(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = sys.executable, __file__, (tmp_path / "store").as_uri()
    ranks = [subprocess.Popen([*command, rank], env=environment) for rank in "01"]
    try:
        assert [rank.wait(600) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()


if __name__ == "__main__":
    dist.init_process_group("gloo", sys.argv[1], rank=int(sys.argv[2]), world_size=2)
    torch.manual_seed(0)
    two_ranks = init_device_mesh("cpu", (2,))
    for check in [value for name, value in globals().items() if name.startswith("check_")]:
        check(two_ranks)
    dist.destroy_process_group()
