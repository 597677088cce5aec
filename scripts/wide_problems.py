"""Draws the problems of the wide benchmark. Each is a row of a shapes file, named for its class."""

import math
from collections.abc import Callable
from random import Random

Row = dict[str, int | str]
Sizes = tuple[int, int, int, int]  # m, n, k and the batch

ELEMENT_BYTES = {"bf16": 2, "fp16": 2, "e4m3": 1, "int8": 1, "tf32": 4, "fp32": 4, "fp64": 8}
LAYOUTS = ("tn", "nn", "nt", "tt")
STANDARD_SKINNY = ((1, 14336, 4096), (16, 14336, 4096), (128, 4096, 14336), (256, 256, 65536))


def spread(rng: Random, least: int, most: int, multiple: int = 1) -> int:
    """A size that is as likely to lie in one octave as in another."""
    size = math.exp(rng.uniform(math.log(least), math.log(most)))
    return max(1, round(size / multiple)) * multiple


def gemm_sizes(rng: Random, kind: str, multiple: int) -> Sizes:
    def size(least: int, most: int) -> int:
        return spread(rng, least, most, multiple)

    kinds: dict[str, Callable[[], Sizes]] = {
        "small": lambda: (size(128, 1280), size(128, 1280), size(128, 1280), 1),
        "middle": lambda: (size(1024, 3072), size(1024, 3072), size(1024, 3072), 1),
        "large": lambda: (size(3072, 8192), size(3072, 8192), size(2048, 8192), 1),
        "few rows": lambda: (spread(rng, 1, 128), size(2048, 16384), size(2048, 8192), 1),
        "narrow": lambda: (size(2048, 16384), size(32, 640), size(1024, 8192), 1),
        "deep": lambda: (size(32, 384), size(32, 384), size(16384, 200000), 1),
        "shallow": lambda: (size(2048, 8192), size(2048, 8192), size(32, 256), 1),
        "batch": lambda: (size(80, 512), size(80, 512), size(64, 512), spread(rng, 8, 384)),
        "tiny": lambda: (size(8, 64), size(8, 64), size(8, 64), spread(rng, 500, 20000)),
    }
    return kinds[kind]()


def gemm_row(name: str, element: str, layout: str, sizes: Sizes) -> Row:
    row: Row = {"name": name, "type": element, "layout": layout, "bias": 0, "activation": "none"}
    return row | dict(zip(("m", "n", "k", "batch"), sizes, strict=True))


def gemm_class(rng: Random, name: str, count: int, kinds: tuple[str, ...]) -> list[Row]:
    """Every type meets every kind of size in turn; layouts and sizes are drawn."""
    rows = []
    for index in range(count):
        turn, place = divmod(index, len(ELEMENT_BYTES))
        element = list(ELEMENT_BYTES)[place]
        layout = rng.choice(LAYOUTS)
        vector = 16 // ELEMENT_BYTES[element]
        multiple = 1 if name == "unaligned" else rng.choice((vector, 16, 64))
        if name == "tiny batches":
            multiple = rng.choice((1, vector, 16))
        m, n, k, batch = gemm_sizes(rng, kinds[(turn + place) % len(kinds)], multiple)
        if name == "unaligned":
            n, k = n | 1, k | 1
        if name == "aligned" and layout in ("nt", "tt"):
            m = -(-m // vector) * vector  # It is A's leading dimension.
        rows.append(gemm_row(name, element, layout, (m, n, k, batch)))
    return rows


def gelu_layers(rng: Random) -> list[Row]:
    kinds = ("small", "middle", "few rows", "narrow", "deep", "shallow")
    drawn = (gemm_sizes(rng, kind, rng.choice((16, 64, 128))) for kind in 4 * kinds)
    epilogue: Row = {"bias": 1, "activation": "gelu"}
    return [gemm_row("bias and GELU", "bf16", "tn", sizes) | epilogue for sizes in drawn]


def draw_gemm(seed: int) -> list[Row]:
    rng = Random(seed)
    kinds = ("small", "middle", "large", "few rows", "narrow", "deep", "shallow", "batch")
    return [
        *gemm_class(rng, "aligned", 200, kinds),
        *gemm_class(rng, "unaligned", 28, kinds),
        *gemm_class(rng, "tiny batches", 28, ("tiny",)),
        *(gemm_row("standard skinny", "bf16", "tn", (*sizes, 1)) for sizes in STANDARD_SKINNY),
        *gelu_layers(Random(seed)),
    ]


def layer(op: str, shape: tuple[int, ...], window: int, stride: int, pad: int = 0) -> Row:
    sizes = "x".join(map(str, shape))
    return {"op": op, "shape": sizes, "window": window, "stride": stride, "pad": pad}


def batch_for(rng: Random, image: tuple[int, ...], least: int = 1 << 18) -> tuple[int, ...]:
    """Puts a batch before `image`, for between `least` and 2^25 elements in all."""
    return (max(1, math.ceil(spread(rng, least, 1 << 25) / math.prod(image))), *image)


def stage(rng: Random) -> tuple[int, int, int]:
    """A backbone's feature map: the smaller it is, the more channels it has."""
    level = rng.randrange(4)
    side = rng.choice((112, 128, 147, 160)) >> level
    return side, side, rng.choice((32, 48, 64, 96)) << level


def stem(rng: Random) -> Row:
    return layer("max", batch_for(rng, stage(rng)), 3, 2, rng.randrange(2))


def halving(rng: Random) -> Row:
    return layer(rng.choice(("max", "avg")), batch_for(rng, stage(rng)), 2, 2)


def inception(rng: Random) -> Row:
    return layer(rng.choice(("max", "avg")), batch_for(rng, stage(rng)), 3, 1, 1)


def video(rng: Random) -> Row:
    side, window = rng.choice((14, 28, 56)), rng.choice((2, 3))
    image = (rng.choice((8, 16, 32)), side, side, rng.choice((64, 128, 256)))
    return layer("max", batch_for(rng, image), window, 2, window - 2)


def few_channels(rng: Random) -> Row:
    side, window = rng.choice((224, 256, 299, 512)), rng.choice((2, 3))
    image = (side, side, rng.choice((1, 3, 3, 6)))
    return layer(rng.choice(("max", "avg")), batch_for(rng, image), window, 2, window - 2)


def odd_channels(rng: Random) -> Row:
    side = rng.choice((28, 55, 56))
    image = (side, side, rng.choice((17, 20, 58, 75, 116)))
    return layer(rng.choice(("max", "avg")), batch_for(rng, image), 3, 2, 1)


def whole_image(rng: Random, least: int = 1 << 18) -> Row:
    """A classifier's head, or a squeeze-and-excitation block."""
    head = (7, 7, rng.choice((1024, 1280, 2048)))
    image = rng.choice((head, stage(rng)))
    return layer(rng.choice(("avg", "avg", "max")), batch_for(rng, image, least), image[0], 1)


def pyramid(rng: Random) -> Row:
    window = rng.choice((10, 20, 30))
    return layer("avg", batch_for(rng, (60, 60, rng.choice((256, 512, 2048)))), window, window)


def detector(rng: Random) -> Row:
    side, window = rng.choice((13, 19, 20, 40)), rng.choice((5, 9, 13))
    image = (side, side, rng.choice((256, 384, 512)))
    return layer("max", batch_for(rng, image), window, 1, window // 2)


def local_mean(rng: Random) -> Row:
    side, window = rng.choice((64, 128, 256)), rng.choice((5, 7, 11))
    image = (side, side, rng.choice((1, 3, 32, 64)))
    return layer("avg", batch_for(rng, image), window, 1, window // 2)


def large_global(rng: Random) -> Row:
    return whole_image(rng, least=25_000_000 // 2)


def draw_pool(seed: int) -> list[Row]:
    rng = Random(seed)
    kinds = (stem, halving, inception, video, few_channels, odd_channels, whole_image, pyramid)
    classes: dict[str, tuple[int, tuple[Callable[[Random], Row], ...]]] = {
        "layers": (40, (*kinds, detector, local_mean)),
        "stride 1": (8, (detector, local_mean)),
        "large global": (8, (large_global,)),
    }
    return [
        {"name": name, "type": rng.choice(("fp16", "bf16", "fp32")), **draws[i % len(draws)](rng)}
        for name, (count, draws) in classes.items()
        for i in range(count)
    ]
