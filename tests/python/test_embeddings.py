"""Sinusoids over grids, padding and resampled tables, against PyTorch and the models' own code."""

import itertools

import posenc
import pytest
import torch
from diffusers.models.embeddings import get_2d_sincos_pos_embed, get_3d_sincos_pos_embed
from transformers import AutoModel, RobertaConfig, ViTMAEConfig
from transformers.models.m2m_100.modeling_m2m_100 import M2M100SinusoidalPositionalEmbedding
from transformers.models.roberta.modeling_roberta import RobertaEmbeddings
from transformers.models.siglip2.modeling_siglip2 import Siglip2VisionEmbeddings
from transformers.models.vit_mae.modeling_vit_mae import ViTMAEEmbeddings
from transformers.models.xglm.modeling_xglm import XGLMSinusoidalPositionalEmbedding
from transformers.vision_utils import get_vision_interpolation_indices_and_weights

DINOV2 = "facebook/dinov2-small"
FAIRSEQ = {"order": "sin_cos", "exponent_shift": 1, "zero_pad": True, "has_padding": True}


def assert_near(actual, expected, tolerance):
    torch.testing.assert_close(torch.as_tensor(actual), expected.float(), rtol=0, atol=tolerance)


def grid_ids(*sides):
    """[tokens, axes], with the last axis running fastest."""
    return torch.cartesian_prod(*map(torch.arange, sides))


def sinusoids(ids, **options):
    """The encodings of [tokens, axes] ids."""
    zeros = torch.zeros(1, len(ids), options["dim"])
    encoder = posenc.Sinusoidal(axis_count=ids.shape[1], **options)
    return encoder.apply(zeros, zeros, dims="bsd", ids=ids[None])[0]


def resampled(table, grid, target, **convention):
    learned = posenc.Learned(table, grid_height=grid[0], grid_width=grid[1], **convention)
    return torch.as_tensor(learned.resample(*target))


def interpolate(image, size, **convention):
    """PyTorch 2.11 antialiases to a single column wrongly, and to a single row as Pillow does."""
    if convention["antialias"] and size[0] > 1 and size[1] == 1:
        return interpolate(image.mT, size[::-1], **convention).mT
    return torch.nn.functional.interpolate(image.contiguous(), size, **convention)


def test_mae_puts_the_column_first_and_gives_its_class_token_zeros():
    embeddings = ViTMAEEmbeddings(ViTMAEConfig(hidden_size=44, image_size=20, patch_size=4))
    embeddings.initialize_weights()
    ids = torch.cat([torch.tensor([[-1, -1]]), grid_ids(5, 5).flip(1)])
    ours = sinusoids(ids, dim=44, order="sin_cos", has_padding=True, padding_position=-1)
    assert_near(ours, embeddings.position_embeddings[0], 2e-7)


def test_dit_scales_its_positions_to_a_base_size():
    expected = get_2d_sincos_pos_embed(72, (5, 7), base_size=16, interpolation_scale=2)
    ids = (grid_ids(5, 7) / torch.tensor([5 / 16, 7 / 16]) / 2).flip(1)
    assert_near(sinusoids(ids, dim=72, order="sin_cos"), expected, 2e-7)


def test_cogvideox_gives_time_a_quarter_of_the_channels():
    expected = get_3d_sincos_pos_embed(80, (7, 5), 3, spatial_interpolation_scale=1.875)
    ids = grid_ids(3, 5, 7)[:, [0, 2, 1]] / torch.tensor([1, 1.875, 1.875])
    ours = sinusoids(ids, dim=80, order="sin_cos", axis_dims=[20, 30, 30])
    assert_near(ours, expected.flatten(0, 1), 2e-7)


@pytest.mark.parametrize(("dim", "pad"), [(16, 1), (15, 3)])
def test_m2m100_counts_on_from_its_padding(dim, pad):
    tokens = torch.tensor([pad, 9, 9, 9, 9, pad, pad])
    expected = M2M100SinusoidalPositionalEmbedding(20, dim, pad)(tokens[None])[0]
    ids = torch.tensor([-1, 0, 1, 2, 3, -1, -1])[:, None]
    ours = sinusoids(ids, dim=dim, position_offset=pad + 1, padding_position=-1, **FAIRSEQ)
    assert_near(ours, expected, 1e-6)


@pytest.mark.parametrize("pad", [0, 1, 4])
def test_xglm_adds_2_whatever_its_padding(pad):
    ids = torch.arange(-2, 6)
    expected = XGLMSinusoidalPositionalEmbedding(20, 16, pad)(ids[None])[0]
    ours = sinusoids(ids[:, None], dim=16, position_offset=2, padding_position=pad - 2, **FAIRSEQ)
    assert_near(ours, expected, 1e-6)


def test_robertas_padding_row_is_read_and_gets_no_gradient():
    table = RobertaEmbeddings(RobertaConfig(vocab_size=4, hidden_size=6)).position_embeddings
    table.weight.normal_()
    ids = torch.tensor([[0, 1, 2, -1], [-1, -1, 0, 1]])
    upstream = torch.randn(2, 4, 6)
    with torch.enable_grad():
        expected = table(ids + 2)
        expected.backward(upstream)
    learned = posenc.Learned(
        table.weight.detach(), row_offset=2, has_padding=True, padding_position=-1
    )
    assert_near(learned.apply(torch.zeros(2, 4, 6), dims="bsd", ids=ids), expected, 0)
    gradient = torch.zeros_like(table.weight)
    learned.accumulate_gradient(upstream, gradient, dims="bsd", ids=ids)
    assert_near(gradient, table.weight.grad, 0)


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_every_convention_of_interpolate(mode, align_corners, antialias):
    convention = {"align_corners": align_corners, "antialias": antialias}
    grids = [(1, 1), (1, 6), (2, 3), (5, 1), (7, 7), (7, 12), (16, 5), (37, 41)]
    for grid, target in itertools.product(grids, grids):
        table = torch.rand(grid[0] * grid[1], 5) * 2 - 1
        # In float32, PyTorch rounds each patch's coordinate, and is then the less exact of the two.
        image = table.double().T.reshape(1, -1, *grid)
        expected = interpolate(image, target, mode=mode, **convention)
        ours = resampled(table, grid, target, interpolation=mode, **convention)
        assert_near(ours, expected[0].flatten(1).T, 5e-7)


@pytest.mark.parametrize("target", [(5, 23), (19, 3)])
def test_siglip2_antialiases(target):
    table = torch.rand(9, 9, 8)
    expected = Siglip2VisionEmbeddings.resize_positional_embeddings(
        table, torch.tensor([target]), target[0] * target[1]
    )
    ours = resampled(table.flatten(0, 1), (9, 9), target, interpolation="bilinear", antialias=True)
    assert_near(ours, expected[0], 2e-6)


def test_qwen3_vl_aligns_corners_and_reads_patches_in_merged_order():
    table = torch.rand(81, 8)
    rows, weights = get_vision_interpolation_indices_and_weights(
        torch.tensor([[1, 6, 14]]), 9, "bilinear", align_corners=True, spatial_merge_size=2
    )
    ours = resampled(table, (9, 9), (6, 14), interpolation="bilinear", align_corners=True)
    ids = torch.arange(84).reshape(3, 2, 7, 2).transpose(1, 2).reshape(1, 84)
    added = posenc.Learned(ours).apply(torch.zeros(1, 84, 8), dims="bsd", ids=ids)
    assert_near(added[0], (table[rows] * weights[..., None]).sum(1), 2e-6)


def test_dinov2_gives_the_same_outputs_at_another_resolution(monkeypatch):
    model = AutoModel.from_pretrained(DINOV2, dtype=torch.float32)
    patch = model.config.patch_size
    side = model.config.image_size // patch
    table = model.embeddings.position_embeddings[0].detach()
    image = torch.randn(1, 3, 13 * patch, 19 * patch)
    expected = model(image).last_hidden_state

    def error_with(**convention):
        def our_table(_, height, width):
            return resampled(table, (side, side), (height // patch, width // patch), **convention)

        monkeypatch.setattr(model.embeddings, "interpolate_pos_encoding", our_table)
        return (model(image).last_hidden_state - expected).abs().max().item()

    right = error_with(interpolation="bicubic")
    wrong = error_with(interpolation="bilinear")
    print(
        f"outputs up to {expected.abs().max():.1f}: off by {right:.1e}, or {wrong:.1e} if bilinear"
    )
    assert right < 1e-3
    assert wrong > 0.1
