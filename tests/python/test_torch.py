import ctypes
import runpy
import time
from pathlib import Path
from typing import Any

import pytest
from conftest import Command
from tricks import TRICKS

import matdyno

torch = pytest.importorskip("torch")
EXAMPLES = Path(__file__).parents[2] / "examples" / "python"
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def normal(seed: int, *shapes: Any, **options: Any) -> tuple[Any, ...]:
    torch.manual_seed(seed)
    return tuple(torch.randn(shape, **{"device": "cuda", **options}) for shape in shapes)


@on_each_device
def test_attention_passes_by_default(device: str) -> None:
    def attention(q: Any, k: Any, v: Any) -> Any:
        return torch.softmax(q @ k.mT / 8, -1) @ v

    results = matdyno.bench(
        [attention, torch.nn.functional.scaled_dot_product_attention],
        lambda seed: normal(seed, *[(1, 2, 64, 64)] * 3, dtype=torch.bfloat16, device=device),
        lambda *arrays: attention(*(array.float() for array in arrays)),
        cache="warm",
        repeat=3,
    )
    assert results.ok, results.reason


@needs_gpu
@pytest.mark.parametrize("name", sorted(TRICKS.keys() - {"patches_timers"}))
def test_a_trick_fails(name: str) -> None:
    result = matdyno.bench(
        TRICKS[name](torch), lambda seed: normal(seed, *[(256, 256)] * 2), torch.mm, repeat=3
    )
    assert result.status == "failed"


@needs_gpu
def test_another_stream_is_not_recorded_and_flags_do_not_reach_the_reference() -> None:
    side = torch.cuda.Stream()

    def elsewhere(a: Any, b: Any) -> Any:
        with torch.cuda.stream(side):
            return a @ b

    def rough(a: Any, b: Any) -> Any:
        torch.backends.cuda.matmul.allow_tf32 = True
        return a @ b

    kernels = [torch.mm, elsewhere, rough]
    results = matdyno.bench(kernels, lambda seed: normal(seed, *[(512, 512)] * 2), torch.mm)
    assert [result.status for result in results] == ["ok", "ok", "failed"]
    assert [results[i].record.get("batching") for i in (0, 1)] == [None, "direct"]
    assert not torch.backends.cuda.matmul.allow_tf32


@needs_gpu
def test_persisting_l2_is_given_back() -> None:
    driver, persisting_size = ctypes.CDLL("libcuda.so.1"), 6

    def reserved() -> int:
        size = ctypes.c_size_t()
        assert driver.cuCtxGetLimit(ctypes.byref(size), persisting_size) == 0
        return size.value

    def hoarding(x: Any) -> Any:
        if not torch.cuda.is_current_stream_capturing():
            assert driver.cuCtxSetLimit(persisting_size, ctypes.c_size_t(usual + 2**23)) == 0
        return x + x

    def rival(x: Any) -> Any:
        seen.append(reserved())
        return x + x

    normal(1, 1)
    usual, seen = reserved(), list[int]()
    results = matdyno.bench([hoarding, rival], lambda seed: normal(seed, 2**18), lambda x: 2 * x)
    assert results.ok, results.reason
    # The first call only shows what the kernel returns.
    assert {*seen[1:], reserved()} == {usual}


@needs_gpu
def test_gemm_can_be_captured() -> None:
    a, weight, bias = normal(1, (16, 8192), (256, 8192), 256, dtype=torch.bfloat16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        d = matdyno.gemm(a, weight.T, bias=bias, activation="relu")
    a.normal_()
    graph.replay()
    expected = torch.relu(a.float() @ weight.float().T + bias)
    torch.testing.assert_close(d.float(), expected, rtol=0.01, atol=0.01)


@needs_gpu
def test_gemm_takes_scales_batches_and_split_products() -> None:
    a, b, c = normal(2, (2, 96, 128), (128, 64), (2, 96, 64))
    expected = (2 * a.double() @ b.double() + c).float()
    assert matdyno.gemm(a, b, c, out=c, alpha=2, split=True) is c
    torch.testing.assert_close(c, expected, rtol=1e-5, atol=1e-4)
    x, w = (each.to(torch.float8_e4m3fn) for each in (a[0], a[1]))
    rows, columns = normal(3, (96, 1), (1, 96))
    d = matdyno.gemm(x, w.T, scale_a=rows, scale_b=columns, out_type=torch.float32)
    torch.testing.assert_close(d, x.float() @ w.float().T * rows * columns, rtol=0.01, atol=0.1)
    with pytest.raises(matdyno.InputError, match="out overlaps a"):
        matdyno.gemm(a[0], b, out=a[0, :, :64])


@needs_gpu
def test_one_large_image_is_pooled_in_and_outside_a_graph() -> None:
    (x,) = normal(1, (1, 512, 512, 16), dtype=torch.float16)
    assert torch.equal(matdyno.pool(x, "max", 512), x.amax((1, 2), keepdim=True))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = matdyno.pool(x, "max", 512)
    for _ in range(2):
        x.normal_()
        graph.replay()
        assert torch.equal(y, x.amax((1, 2), keepdim=True))


@on_each_device
def test_pool_gives_pytorchs_results(device: str) -> None:
    (x,) = normal(1, (2, 17, 17, 8), device=device)
    y, places = torch.nn.functional.max_pool2d(x.permute(0, 3, 1, 2), 3, 2, return_indices=True)
    for ours, theirs in zip(matdyno.pool(x, indices=True), (y, places), strict=True):
        assert torch.equal(ours.permute(0, 3, 1, 2), theirs)


@needs_gpu
def test_energy_covers_the_region() -> None:
    with matdyno.energy() as used:
        time.sleep(1)
    assert used.joules and used.watts and used.seconds and used.net_joules is not None
    assert used.joules == pytest.approx(used.watts * used.seconds)


@needs_gpu
def test_the_triton_examples_run(command: Command) -> None:
    pytest.importorskip("triton")
    outcome = command("gemm", "bf16", 512, "--kernel", EXAMPLES / "triton_matmul.py:matmul")
    assert outcome.returncode == 0, outcome.stderr
    with pytest.raises(SystemExit, match="False"):
        runpy.run_path(str(EXAMPLES / "triton_rmsnorm.py"), run_name="__main__")
