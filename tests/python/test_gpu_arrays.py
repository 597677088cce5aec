"""CuPy's and JAX's arrays on an NVIDIA GPU."""

import importlib
from typing import Any

import numpy as np
import pytest

import matdyno


@pytest.fixture(params=["cupy", "jax.numpy"])
def xp(request: pytest.FixtureRequest) -> Any:
    module = pytest.importorskip(request.param)
    if request.param == "cupy":
        has_gpu = module.cuda.is_available()
    else:
        has_gpu = importlib.import_module("jax").default_backend() == "gpu"
    if not has_gpu:
        pytest.skip("needs an NVIDIA GPU")
    return module


def integers(seed: int, *shape: int) -> Any:
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(np.float32)


def on_host(array: Any) -> Any:
    return np.asarray(array.get() if hasattr(array, "get") else array)


def test_gemm_and_pool_give_numpys_results(xp: Any) -> None:
    a, b, x = integers(1, 72, 200), integers(2, 200, 40), integers(3, 2, 6, 6, 8)
    assert np.array_equal(on_host(matdyno.gemm(xp.asarray(a), xp.asarray(b))), a @ b)
    y = matdyno.pool(xp.asarray(x), op="max", window=2, stride=2)
    assert np.array_equal(on_host(y), x.reshape(2, 3, 2, 3, 2, 8).max((2, 4)))


def test_bench_tells_half_precision_from_full(xp: Any) -> None:
    def inputs(seed: int) -> tuple[Any, ...]:
        return (xp.asarray(np.random.default_rng(seed).standard_normal((256, 256), np.float32)),)

    def full(x: Any) -> Any:
        return x * x + x

    def half(x: Any) -> Any:
        return full(x.astype(np.float16)).astype(np.float32)

    results = matdyno.bench([full, half], inputs, lambda x: x * (x + 1), repeat=3, cache="warm")
    assert [result.status for result in results] == ["ok", "failed"], results.reason
