import hashlib
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from decoder import native
from nrs_importer.compression import oodle
from nrs_importer.compression.oodle import unpack
from nrs_importer.errors import BlockError, SetupError
from nrs_writer.oodle import CODECS, compress

ROOT = Path(__file__).resolve().parents[2]
REAL = ROOT.parent / "shared" / "real" / "oodle"
STREAMS = json.loads((REAL / "streams.json").read_text()) if REAL.is_dir() else []
each_stream = pytest.mark.parametrize("stream", STREAMS, ids=lambda stream: stream["file"])


def prose(size, seed=0):
    """Bytes with matches of many lengths and distances."""
    rng = random.Random(seed)
    words = [rng.randbytes(rng.randint(1, 24)) for _ in range(300)]
    return b"".join(rng.choices(words, k=size // 8 + 8))[:size]


def damaged(packed, rng):
    broken = bytearray(packed)
    for _ in range(rng.choice((1, 1, 2, 20))):
        broken[rng.randrange(2, len(broken))] ^= 1 << rng.randrange(8)
    return bytes(broken)


def refusals_among_damaged_copies(packed, raw):
    """Streams have no checksum, so damage may pass. It must never spoil the next block."""
    rng, refused = random.Random(1), 0
    for _ in range(100):
        try:
            unpack(damaged(packed, rng), len(raw))
        except BlockError:
            refused += 1
        assert unpack(packed, len(raw)) == raw
    return refused


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@each_stream
def test_a_real_stream_decodes_to_its_hash(stream):
    packed = (REAL / stream["file"]).read_bytes()
    raw = unpack(packed, stream["raw_size"])
    assert hashlib.sha256(raw).hexdigest() == stream["sha256"]
    assert native.decompress(packed, len(raw)) == raw
    codec = stream["file"].rpartition(".")[2].replace("selkie", "mermaid")
    assert oodle.codec_name(packed).lower() == codec


@each_stream
def test_damage_to_a_real_stream_costs_only_itself(stream):
    packed = (REAL / stream["file"]).read_bytes()
    assert refusals_among_damaged_copies(packed, unpack(packed, stream["raw_size"]))


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("size", [1, 31, 4096, 131072, 131073, 700_000])
def test_what_the_encoders_write_decodes(codec, size):
    raw = prose(size)
    assert unpack(compress(raw, codec), size) == raw


@pytest.mark.parametrize("codec", CODECS)
def test_damage_costs_only_its_own_block(codec):
    raw = prose(131072)
    packed = compress(raw, codec)
    assert len(packed) < len(raw) // 2
    assert refusals_among_damaged_copies(packed, raw)


def test_the_largest_block_decodes_even_if_it_did_not_shrink():
    raw = random.Random(0).randbytes(oodle.MAX_RAW)
    packed = compress(raw, "selkie")
    assert len(packed) > len(raw)
    assert unpack(packed, len(raw)) == raw


def test_a_larger_block_is_refused():
    with pytest.raises(BlockError, match="Kraken block is larger than 16 MiB"):
        unpack(compress(prose(4096)), oodle.MAX_RAW + 1)


def test_a_stored_block_decodes():
    assert unpack(b"\xcc\x06stored", 6) == b"stored"
    assert oodle.codec_name(b"\xcc\x06stored") == "stored Oodle"


def test_decode_fills_the_callers_buffer():
    raw, out = prose(5000), bytearray(5002)
    oodle.decode(compress(raw), memoryview(out)[1:-1])
    assert out == b"\0" + raw + b"\0"


def test_the_next_block_leaves_a_result_alone():
    raws = [prose(5000, seed) for seed in range(2)]
    assert [unpack(memoryview(b".." + compress(raw))[2:], 5000) for raw in raws] == raws


@pytest.mark.parametrize(
    ("packed", "message"),
    [
        (b"", "does not start as an Oodle stream"),
        (b"\x8c", "does not start as an Oodle stream"),
        (b"\x78\x9c zlib", "does not start as an Oodle stream"),
        (b"\x8c\x07 and more", "unknown Oodle codec 0x07"),
        (b"\x8c\x05 and more", "a LZNA block does not unpack"),
        (b"\x8c\x0b", "a BitKnit block does not unpack"),
    ],
)
def test_a_refusal_names_its_cause(packed, message):
    with pytest.raises(BlockError, match=message):
        unpack(packed, 1000)


def test_sizes_must_be_exact():
    packed = compress(prose(9000))
    for block, size in ((packed[:-1], 9000), (packed + b"\0", 9000), (packed, 300_000)):
        with pytest.raises(BlockError, match="a Kraken block does not unpack"):
            unpack(block, size)


def test_threads_do_not_disturb_each_other():
    def work(seed):
        raw, rng = prose(60_000 + seed, seed), random.Random(seed)
        packed = compress(raw, CODECS[seed % len(CODECS)])
        for _ in range(20):
            with pytest.raises(BlockError):
                unpack(damaged(packed, rng)[:-9], len(raw))
            assert unpack(packed, len(raw)) == raw
        if seed % 16 == 0:
            oodle.release()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(32)))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_many_threads_decode_in_2_gb_of_address_space(tmp_path):
    raw = prose(1 << 20)
    (tmp_path / "block").write_bytes(compress(raw))
    code = """
import hashlib, pathlib, resource, sys
from concurrent.futures import ThreadPoolExecutor
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from nrs_importer.compression import oodle
from nrs_importer.errors import BlockError
packed = pathlib.Path(sys.argv[1]).read_bytes()

def work(number):
    try:
        out = oodle.unpack(packed[:-9] if number % 3 else packed, 1 << 20)
    except BlockError:
        return "refused"
    return hashlib.sha256(out).hexdigest()

with ThreadPoolExecutor(8) as pool:
    print(*set(pool.map(work, range(200))))
"""
    answers = run_python(code, tmp_path / "block").split()
    assert set(answers) == {"refused", hashlib.sha256(raw).hexdigest()}


def test_a_later_signal_handler_does_not_make_damage_fatal():
    code = """
import faulthandler, random
from nrs_importer.compression import oodle
from nrs_importer.errors import BlockError
oodle.unpack(b"\\xcc\\x06x", 1)
faulthandler.enable()
rng, refused = random.Random(0), 0
for _ in range(200):
    # Noise in an LZNA quantum soon asks for a match from outside the memory.
    block = b"\\x8c\\x05\\x0f\\xff" + rng.randbytes(4096)
    try:
        oodle.unpack(block, 16384)
    except BlockError:
        refused += 1
print(refused)
"""
    assert run_python(code).strip() == "200"


def test_a_missing_decoder_says_how_to_get_it(monkeypatch, tmp_path):
    oodle.release()
    monkeypatch.setattr(oodle, "DECODER", tmp_path / "ooz.wasm")
    with pytest.raises(SetupError, match=r"ooz\.wasm, is missing.*dev\.py setup"):
        unpack(b"\xcc\x06x", 1)


def test_a_missing_wasmtime_says_how_to_get_it(monkeypatch):
    oodle.release()
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    with pytest.raises(SetupError, match=r"need the wasmtime package.*dev\.py setup"):
        unpack(b"\xcc\x06x", 1)


def test_wasmtime_is_not_loaded_before_the_first_block():
    code = "import sys, nrs_importer.compression.oodle; print('wasmtime' in sys.modules)"
    assert run_python(code).strip() == "False"
