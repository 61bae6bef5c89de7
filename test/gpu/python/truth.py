"""The claims of programs/truth.h, for Python programs."""

import json
import os


def _claim(at, side, subject, array):
    line = {**at, "side": side, "subject": subject, "need": "exact", "hex": array.tobytes().hex()}
    with open(os.environ.get("TRUTH_FILE", os.devnull), "a") as file:
        print(json.dumps(line), file=file)


def around(at, subject, before, after):
    """`at` is {"tag": first argument} or {"kernel": name, "nth": n}; the values are NumPy's."""
    _claim(at, "before", subject, before)
    _claim(at, "after", subject, after)
