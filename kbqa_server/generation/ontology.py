"""Reads the domain descriptions in data/. data/README.md explains their notation."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

DATA = Path(__file__).parent / "data"
LANGUAGES = ("en", "zh")


@dataclass
class Wording:
    """How one language speaks of one direction of a relation, from a source to its target."""

    nouns: list[str] = field(default_factory=list)  # The target is the source's ...
    verbs: list[str] = field(default_factory=list)  # The source is the subject, `_` the target.
    idioms: list[str] = field(default_factory=list)  # Whole questions, with `_` for the source.
    more: list[str] = field(default_factory=list)  # Adjectives for a high value.
    less: list[str] = field(default_factory=list)
    counted: list[str] = field(default_factory=list)  # What a number counts.
    schema_names: list[str] = field(default_factory=list)  # Used by graphs, never by people.
    fellows: list[str] = field(default_factory=list)  # Those who share a target: `co-star`.
    twice: list[str] = field(default_factory=list)  # The target's own target: `grandfather`.
    degree: str = "高"  # The Chinese adjective that goes with the nouns.


@dataclass(eq=False)
class Relation:
    key: str
    target: str  # A kind's key, `self`, `number`, `date` or `period`.
    wordings: dict[tuple[str, bool], Wording]  # By language, and whether it is the way back.
    cardinality: str = "1"
    bounds: tuple[float, float] = (0, 0)
    units: dict[str, str] = field(default_factory=dict)
    qualifiers: list[Relation] = field(default_factory=list)


@dataclass(eq=False)
class Kind:
    key: str
    nouns: dict[str, list[str]]
    names: list[tuple[str, str]]  # English and Chinese names, or patterns for them.
    flags: set[str]
    size: int
    measure: str = "个"
    parent: str | None = None
    relations: list[Relation] = field(default_factory=list)


def has_flag(kind: Kind | None, flag: str) -> bool:
    return kind is not None and flag in kind.flags


@dataclass
class Ontology:
    kinds: dict[str, Kind] = field(default_factory=dict)
    domains: dict[str, list[Kind]] = field(default_factory=dict)


@cache
def load_ontology() -> Ontology:
    ontology = Ontology()
    for path in [DATA / "common.txt", *sorted((DATA / "domains").glob("*.txt"))]:
        domain: list[Kind] = []
        for line in data_lines(path):
            if line.startswith("=="):
                domain = ontology.domains.setdefault(line[2:].strip(), [])
                continue
            head, *fields = (part.strip() for part in line.split("|"))
            if head.startswith("@"):
                domain.append(_read_kind(head[1:].split(), fields, ontology))
            elif head.startswith("+"):
                qualifier = _read_relation(head[1:].split(), fields, domain[-1], ontology)
                domain[-1].relations[-1].qualifiers.append(qualifier)
            else:
                relation = _read_relation(head.split(), fields, domain[-1], ontology)
                domain[-1].relations.append(relation)
    return ontology


def data_lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _names(text: str) -> list[tuple[str, str]]:
    return [(item.split("/")[0], item.split("/")[-1]) for item in _items(text)]


def _read_kind(head: list[str], fields: list[str], ontology: Ontology) -> Kind:
    key, *options = head
    if key in ontology.kinds:
        raise ValueError(f"The kind {key} is described twice.")
    measure, chinese = fields[1].split(" ", 1)
    parent = next((ontology.kinds[o[1:]] for o in options if o.startswith(":")), None)
    kind = Kind(
        key,
        nouns={"en": _items(fields[0]), "zh": _items(chinese)},
        names=parent.names if parent and len(fields) < 3 else _names(fields[2]),
        flags={o for o in options if o.isalpha()} | (parent.flags if parent else set()),
        size=next((int(o) for o in options if o.isdigit()), 30),
        measure=measure,
        parent=parent.key if parent else None,
    )
    ontology.kinds[key] = kind
    return kind


def _read_relation(head: list[str], fields: list[str], owner: Kind, ontology: Ontology) -> Relation:
    key, target, *options = head
    wordings = {(language, back): Wording() for language in LANGUAGES for back in (False, True)}
    for language, text in zip(LANGUAGES, fields, strict=False):
        for phrase in _items(text):
            _add_phrase(wordings[language, phrase.startswith("<")], phrase.removeprefix("<"))
    relation = Relation(key, target, wordings)
    if target in ("number", "date"):
        low, high = options[0].split("..")
        relation.bounds = (float(low), float(high))
        if len(options) > 1:
            relation.units = dict(zip(LANGUAGES, _names(" ".join(options[1:]))[0], strict=True))
    elif options:
        relation.cardinality = options[0]
    if target in ("value", "text"):
        relation.target = f"{owner.key}.{key}"
        nouns = {language: wordings[language, False].nouns for language in LANGUAGES}
        size = 40 if target == "text" or relation.cardinality in ("11", "1n") else 9
        flags = {target, *options[1:]}
        ontology.kinds[relation.target] = Kind(
            relation.target, nouns, _names(fields[2]), flags, size, "种" if size == 9 else "个"
        )
    return relation


def _add_phrase(wording: Wording, phrase: str) -> None:
    marked = {
        "+": wording.more,
        "-": wording.less,
        "#": wording.counted,
        "=": wording.schema_names,
        "&": wording.fellows,
        "%": wording.twice,
    }
    if phrase[0] in marked:
        marked[phrase[0]].append(phrase[1:])
    elif phrase[0] == "^":
        wording.degree = phrase[1:]
    elif phrase.endswith("?"):
        wording.idioms.append(phrase[:-1])
    elif "_" in phrase:
        wording.verbs.append(phrase)
    else:
        wording.nouns.append(phrase)
