import gzip

import numpy as np
import pytest

pytest.importorskip("gensim")

from dstc5_slu import InputError
from dstc5_slu.vectors import load_vectors

ENTRIES = [b"The", b"I", b"the", b"New_York", b"caf\xe9", b"zebra", b"yak", b"gnu"]
VALUES = np.arange(1, 25, dtype="f").reshape(8, 3)
COUNTS = {"the": 6, "i": 3, "zzz": 1}
GLOVE = b"".join(b"%s %g %g %g\n" % (w, *v) for w, v in zip(ENTRIES, VALUES, strict=True))
BINARY = b"8 3\n" + b"".join(w + b" " + v.tobytes() for w, v in zip(ENTRIES, VALUES, strict=True))
FILES = {
    "glove.txt": GLOVE,
    "windows.txt": GLOVE.replace(b"\n", b"\r\n"),
    "word2vec.vec": b"8 3\n" + GLOVE,
    "word2vec.bin": BINARY,
    "misnamed.txt": BINARY,
    "word2vec.bin.gz": gzip.compress(BINARY, mtime=0),
    "glove.txt.gz": gzip.compress(GLOVE, mtime=0),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_training_words_and_the_commonest_others(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    words, table, coverage = load_vectors(tmp_path / name, COUNTS, spare_words=3, seed=0)
    assert words == ["the", "i", "zzz", "zebra", "yak"]
    rows = table[[2, 3, 5, 6]]
    np.testing.assert_allclose(rows / rows[0, 0] * 7, VALUES[[2, 1, 5, 6]], rtol=1e-5)
    assert coverage.startswith("2 of 3 training words found (90% of tokens)")


@pytest.mark.parametrize(
    ("name", "content", "finding"),
    [
        ("empty.bin", b"", "neither a header"),
        ("page.txt", b"<html>Not found</html>", "neither a header"),
        ("cut.bin", BINARY[:-5], "unexpected end"),
        ("cut.bin.gz", gzip.compress(BINARY, mtime=0)[:-30], "ended before"),
        ("ragged.txt", GLOVE + b"ox 1 2\n", "2 values for 'ox'"),
        ("nan.txt", GLOVE.replace(b"7 8", b"nan 8"), "NaN"),
        ("foreign.txt", b"der 1 2 3\n", "no word of the training data"),
        ("huge.bin", b"1 999999999\n", "largest size"),
    ],
)
def test_a_broken_file_is_named_with_its_fault(name, content, finding, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{finding}"):
        load_vectors(tmp_path / name, COUNTS, spare_words=3, seed=0)
