"""Makes suites of public corpora that have questions and relations but no graph.

Each graph is invented, and its facts are false. Right and wrong edges get their values from one
procedure, so that only the question's meaning tells them apart.
"""

import json
from pathlib import Path
from random import Random

from kbqa_server.errors import KbqaError
from kbqa_server.generation.corpora import kgclue, lcquad, webqsp
from kbqa_server.generation.suite_files import write_suite
from kbqa_server.pairs import read_lines

# Each corpus's builder, and the fields that it reads.
_CORPORA = {
    "kgclue": (kgclue.build, ("question", "triple")),
    "lcquad": (lcquad.build, ("question", "sparql")),
    "webqsp": (webqsp.build, ("question", "right", "wrong")),
}


def convert(corpus: str | Path, out_folder: str | Path, seed: int = 0) -> Path:
    """Writes the suite for kgclue.jsonl, lcquad.jsonl or webqsp.jsonl into `out_folder`."""
    name = Path(corpus).stem
    if name not in _CORPORA:
        raise KbqaError(f"{corpus} is not a known corpus ({', '.join(_CORPORA)}).")
    build, fields = _CORPORA[name]
    records = []
    for number, line in read_lines(Path(corpus)):
        try:
            record = json.loads(line)
            records.append({field: record[field] for field in fields})
        except ValueError, KeyError, TypeError:
            raise KbqaError(
                f"Line {number} of {corpus} is not JSON with {', '.join(fields)}."
            ) from None
    if not records:
        raise KbqaError(f"{corpus} has no questions.")
    triples, rows = build(records, Random(seed))
    write_suite(Path(out_folder), triples, rows, rdf=name != "kgclue")
    return Path(out_folder)
