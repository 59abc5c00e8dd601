import csv
import gzip
import io
import json
import random
import re
from datetime import date
from pathlib import Path
from urllib.parse import unquote

import openpyxl
import pyarrow
import pyarrow.parquet
import pyoxigraph
import pytest
from typer import Typer
from typer.testing import CliRunner

from kbqa_server._core.store import Store
from kbqa_server.cli import index
from kbqa_server.errors import KbqaError
from kbqa_server.ingest import build_index, update_index

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"

PRODUCTS = """\
name,sku,maker,price,weight,released,tags
Anvil,00123,Acme,1299.5,20 kg,2019-03-25,heavy; iron
Café Grinder,00456,"Müller, Söhne",15000,1.5 kg,2021-11-02,steel
"""
PRODUCT_FACTS = {
    ("Anvil", "type", "product"),
    ("Anvil", "sku", "00123"),
    ("Anvil", "maker", "Acme"),
    ("Anvil", "price", "1299.5"),
    ("Anvil", "weight (kg)", "20"),
    ("Anvil", "released", "2019-03-25"),
    ("Anvil", "tags", "heavy"),
    ("Anvil", "tags", "iron"),
    ("Café Grinder", "type", "product"),
    ("Café Grinder", "sku", "00456"),
    ("Café Grinder", "maker", "Müller, Söhne"),
    ("Café Grinder", "price", "15000"),
    ("Café Grinder", "weight (kg)", "1.5"),
    ("Café Grinder", "released", "2021-11-02"),
    ("Café Grinder", "tags", "steel"),
}
TRIPLES = [("姚明", "妻子", "叶莉"), ("姚明", "国籍", "中国"), ("叶莉", "国籍", "中国")]


def written(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def product_rows():
    return list(csv.reader(io.StringIO(PRODUCTS)))


def facts_of(folder):
    """The index's triples by their plain names. A CVT node is the set of its own facts."""
    pieces = []
    Store(folder).snapshot().export(pieces.append)

    def plain(term):
        if isinstance(term, pyoxigraph.NamedNode):
            return unquote(re.sub(r"^urn:kbqa:\w+:|^http.*#", "", term.value))
        return term if isinstance(term, pyoxigraph.BlankNode) else term.value

    quads = pyoxigraph.parse(b"".join(pieces), pyoxigraph.RdfFormat.N_TRIPLES)
    triples = [tuple(map(plain, quad.triple)) for quad in quads]

    def whole(node):
        return node if isinstance(node, str) else frozenset(t[1:] for t in triples if t[0] == node)

    return {(s, r, whole(o)) for s, r, o in triples if isinstance(s, str)}


def cvt(**facts):
    return frozenset((name.replace("__", " "), value) for name, value in facts.items())


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        paths = [tmp_path / name for name in files]
        read.summary = build_index(paths, tmp_path / "index", embed=False, **options)
        return facts_of(tmp_path / "index")

    return read


def column(read, *cells, delimiter=",", **options):
    """What the cells of one column become, row by row."""
    rows = [("name", "v"), *((f"row {i}", cell) for i, cell in enumerate(cells))]
    facts = read({"t.csv": written(rows, delimiter)}, **options)
    return ["|".join(sorted(o for s, _, o in facts if s == name)) for name, _ in rows[1:]]


@pytest.mark.parametrize(
    "content",
    [
        PRODUCTS,
        "\ufeff" + PRODUCTS.replace("\n", "\r\n"),
        PRODUCTS.replace("\n", "\r"),
        PRODUCTS.encode("utf-16"),
        PRODUCTS.encode("cp1252"),
        gzip.compress(PRODUCTS.encode()),
        "Stock list\nExported by,Sales\n\n" + PRODUCTS.replace("iron\n", "iron\n\n,,,,,,\n"),
        PRODUCTS + PRODUCTS,
        PRODUCTS + "Total,,,16299.5,,,\n",
        PRODUCTS.replace("\n", ",\n"),
        PRODUCTS.replace("é", "e\u0301").replace("Acme", " Acme\xa0"),
        "sep=;\n" + written(product_rows(), ";").replace("1299.5", "1.299,5"),
        written(product_rows(), "\t", quoting=csv.QUOTE_ALL),
        written(row[::-1] for row in product_rows()),
        PRODUCTS.replace("1299.5", '"1,299.5"').replace("15000", "1.5E+04"),
        PRODUCTS.replace("2019-03-25", "25/03/2019").replace("2021-11-02", "02/11/2021"),
        PRODUCTS.replace("2019-03-25", "25 Mar 2019").replace("2021-11-02", "2021年11月2日"),
    ],
    ids=lambda _: "",
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert read({"products.csv": content}) == PRODUCT_FACTS


def test_typed_forms_read_as_the_csv_does(read):
    header, *rows = product_rows()
    rows = [[*r[:3], float(r[3]), r[4], date.fromisoformat(r[5]), r[6]] for r in rows]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    workbook, xlsx, parquet = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in (["Stock list"], [], header, *rows):
        workbook.active.append(row)
    workbook.create_sheet("About").append(["Made in May"])
    workbook.save(xlsx)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), parquet)
    for name, content in {
        "products.xlsx": xlsx.getvalue(),
        "products.parquet": parquet.getvalue(),
        "products.jsonl": "\n".join(json.dumps(record, default=str) for record in records),
        "products.json": json.dumps(records, default=str, indent=1),
    }.items():
        assert read({name: content}) == PRODUCT_FACTS, name


@pytest.mark.parametrize(
    "content",
    [
        written(TRIPLES),
        written(TRIPLES, "\t").encode("gb18030"),
        "".join(" ||| ".join(triple) + "\r\n" for triple in TRIPLES),
        "".join(json.dumps(triple) + "\n" for triple in TRIPLES),
        "".join(json.dumps(dict(zip("spo", triple, strict=True))) + "\n" for triple in TRIPLES),
        written([("实体", "属性", "值"), *TRIPLES]),
        written([("Entity", "AttributeName", "Attribute"), *TRIPLES]),
        written([("tail", "head", "relation"), *((o, s, r) for s, r, o in TRIPLES)]),
        written([("source", "target", "type"), *((s, o, r) for s, r, o in TRIPLES)], ";"),
        written([("person1", "relation", "person2"), *TRIPLES]),
    ],
    ids=lambda _: "",
)
def test_triples_in_any_form(read, content):
    assert read({"graph.txt": content}) == set(TRIPLES)


@pytest.mark.parametrize(
    "triples",
    [
        [(f"{r}{c}", r, f"Film {c}") for c in "ABCD" for r in ("directed", "acted in")],
        [(str(100 + i), r, f"{r} {c}") for i, c in enumerate("ABCD") for r in ("city", "team")],
    ],
    ids=["active verbs", "numbered subjects"],
)
def test_triples_that_only_look_reversed_are_read_in_order(read, triples):
    assert read({"graph.tsv": written(triples, "\t")}) == set(triples)


def test_the_summary_and_an_update_show_how_a_row_without_a_header_was_read(read, tmp_path):
    read({"graph.tsv": "Curtiz\tdirector\tCasablanca\n"})
    expected = (
        "director of Curtiz is Casablanca. Pass --columns 3,2,1 if the director of Casablanca"
    )
    assert expected in read.summary.notes[0]
    assert expected in update_index(tmp_path / "index", [tmp_path / "graph.tsv"]).notes[0]
    read({"graph.tsv": "Curtiz\tdirector\tCasablanca\n"}, columns="3,2,1")
    assert not any("--columns" in note for note in read.summary.notes)


def test_a_dump_of_triples_keeps_its_text_to_the_letter(read):
    random.seed(1)
    cells = ['"x"行星', '"Weird Al"', "1,000", "1983年", "a;b", "n/a", "007", "#1", "a\\tb", '"']
    triples = {(random.choice(cells), f"r{i % 3}", random.choice(cells)) for i in range(200)}
    assert read({"graph.tsv": "".join("\t".join(t) + "\n" for t in sorted(triples))}) == triples


@pytest.mark.parametrize("line", ["A\tname\tB", "Paris\tcapital of\tFrance", "x\ttype\t12"])
def test_one_line_is_a_triple(read, line):
    assert read({"change.tsv": line}) == {tuple(line.split("\t"))}


@pytest.mark.parametrize("case", [str.lower, str.title])
def test_an_unknown_header_is_not_a_fact(read, case):
    country, capital, currency = header = list(map(case, ("country", "capital", "currency")))
    rows = [("France", "Paris", "Euro"), ("Peru", "Lima", "Sol")]
    assert read({"t.csv": written([header, *rows])}) == {
        (row[0], relation, value)
        for row in rows
        for relation, value in (("type", country), (capital, row[1]), (currency, row[2]))
    }


@pytest.mark.parametrize(
    ("content", "option", "value", "fact"),
    [
        (
            written([("国家", "首都", "货币"), *((f"国{c}", f"城{c}", "元") for c in "甲乙丙丁")]),
            "header",
            True,
            ("国甲", "首都", "城甲"),
        ),
        (
            written((f"P{i}", f"P{i + 1}", "father") for i in range(9)),
            "columns",
            "2,3,1",
            ("P1", "father", "P0"),
        ),
        (
            written((1940 + i, "release year", f"F{i}") for i in range(3)) + "Ann,director,F0\n",
            "columns",
            "3,2,1",
            ("F0", "release year", "1940"),
        ),
        (
            written((f"{r}{c}", r, f"片{c}") for c in "甲乙丙" for r in ("导演", "编剧")),
            "columns",
            "3,2,1",
            ("片甲", "导演", "导演甲"),
        ),
        ("name,born\nAda,01/02/2024\n", "dates", "day-first", ("Ada", "born", "2024-02-01")),
        ("name;size\nAda;1.234\n", "decimal", "comma", ("Ada", "size", "1234")),
        (
            "name,city\n姚明,上海\n".encode("utf-16-le"),
            "encoding",
            "utf-16-le",
            ("姚明", "city", "上海"),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
def test_doubt_is_settled_by_the_option_that_the_message_names(read, content, option, value, fact):
    with pytest.raises(KbqaError, match=f"--{option}"):
        read({"t.csv": content})
    assert fact in read({"t.csv": content}, **{option: value})


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "12", "-5.0", "N/A", "-"], ["1234", "12", "-5", "", ""]),
        (["12,5", "1 234,75"], ["12.5", "1234.75"]),
        (["1.2万", "3亿", "500"], ["12000", "300000000", "500"]),
        (["$1,200", "$3 million"], ["1200", "3000000"]),
        (
            ["1983年", "1990/5/1", "May 2, 1991 1:05 pm"],
            ["1983", "1990-05-01", "1991-05-02T13:05:00"],
        ),
        (["TRUE", "False"], ["true", "false"]),
        (["0012", "1200.0"], None),
        (["1.10", "1.1"], None),
        (["20 kg", "500 g"], None),
        (["12B", "14B"], None),
        (["+4930123456", "+4930654321"], None),
        (["12345678901234567890", "1"], None),
        (["NA", "US"], None),
        (["Lyon, France", "Paris, France", "Rome, Italy"], None),
        (["It is long; it is dull.", "It is short."], None),
        (["Drama, War", "Comedy, Drama", "War"], ["Drama|War", "Comedy|Drama", "War"]),
        (["发热 咳嗽", "咳嗽 头痛", "发热"], ["发热|咳嗽", "咳嗽|头痛", "发热"]),
        (["甲（一、二）、乙", "丙"], ["乙|甲（一、二）", "丙"]),
    ],
)
def test_how_a_column_is_read(read, cells, values):
    assert column(read, *cells) == (values or cells)


def test_options_overrule_what_is_found(read):
    assert column(read, "a;b", "c", split=["v="]) == ["a;b", "c"]
    assert column(read, "a+b", "c", split=["v=+"]) == ["a|b", "c"]
    assert column(read, "1,500", tidy=False) == ["1,500"]
    with pytest.raises(KbqaError, match="no column w"):
        read({"t.csv": PRODUCTS}, subject="w")


def test_namesakes_stay_apart_and_ids_join_tables(read):
    facts = read(
        {
            "employees.csv": "id,name,dept_id,manager_id\n1,Li Wei,2,\n2,Li Wei,1,1\n",
            "departments.csv": "id,name\n1,Sales\n2,Research\n",
        }
    )
    assert facts >= {
        ("Li Wei (1)", "label", "Li Wei"),
        ("Li Wei (1)", "type", "employee"),
        ("Li Wei (1)", "dept", "Research"),
        ("Li Wei (2)", "dept", "Sales"),
        ("Li Wei (2)", "manager", "Li Wei (1)"),
    }


def test_repeated_rows_keep_their_cells_together(read):
    rows = "country,capital,year,people\nFrance,Paris,2000,61\nFrance,Paris,2020,67\n"
    assert read({"t.csv": rows}) == {
        ("France", "type", "country"),
        ("France", "capital", "Paris"),
        ("France", "year and people", cvt(year="2000", people="61")),
        ("France", "year and people", cvt(year="2020", people="67")),
    }


def test_nested_json(read):
    films = [
        {"title": t, "rating": {"mean": 8}, "by": {"name": "Ann", "born": 1950}, "cast": [role]}
        for t, role in (("One", {"name": "Bo", "as": "Cop"}), ("Two", {"name": "Bo", "as": "Spy"}))
    ]
    assert read({"t.jsonl": "\n".join(map(json.dumps, films))}) >= {
        ("One", "rating mean", "8"),
        ("One", "by", "Ann"),
        ("Ann", "born", "1950"),
        ("Two", "cast", cvt(cast__name="Bo", **{"as": "Spy"})),
    }


def test_neo4j_files_in_any_order(read):
    facts = read(
        {
            "roles.csv": ":START_ID(P),roles:string[],:END_ID(M),:TYPE\n"
            "1,Neo;Tom,1,ACTED_IN\n1,,1,LIKES\n",
            "people-header.csv": ":ID(P),name,born:int,note:IGNORE,:LABEL\n",
            "people.csv": "1,Keanu,1964,x,Person;Actor\n",
            "movies.csv": ":ID(M),title\n1,Matrix\n",
        }
    )
    role = frozenset({("roles", "Neo"), ("roles", "Tom"), ("ACTED_IN M", "Matrix")})
    assert facts == {
        ("Keanu", "type", "Person"),
        ("Keanu", "type", "Actor"),
        ("Keanu", "born", "1964"),
        ("Keanu", "LIKES", "Matrix"),
        ("Keanu", "ACTED_IN", role),
        ("Matrix", "type", "M"),
    }
    assert read.summary.cvt_nodes == 1


def test_columns_beside_a_triple_describe_it(read):
    rows = "head,head_type,relation,tail,since,notes\nAnn,Person,works at,Acme,2019,checked\n"
    assert read({"t.csv": rows}) == {
        ("Ann", "type", "Person"),
        ("Ann", "works at", cvt(since="2019", works__at__target="Acme")),
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.tsv", "a\tr\tb\n\nc\tr\nd\tr\te\n", "line 3: it has 2 columns instead of 3"),
        ("t.tsv", "a\tr\nc\tr\td\nd\tr\te\n", "line 1: it has 2 columns instead of 3"),
        ("t.tsv", "a\tr\tb\n\tr\tc\nd\tr\te\n", "line 2: it has no subject"),
        (
            "t.tsv",
            ("姚明" * 9 + "\tr\tb\n").encode() + b"\xff\tr\tc\nd\tr\te",
            "line 2: it is not utf",
        ),
        ("t.csv", 'name,r\n"a\na",b\nc,x,y\nd,e\n', "line 4: it has 3 columns instead of 2"),
        ("t.csv", 'name,r\nd,e\nc,"x\nf,g\n', "line 3: a quoted cell is not closed"),
        ("t.jsonl", '{"name": "d", "r": "e"}\n{"name": \n', "line 2: it is not JSON"),
        ("t.jsonl", '{"name": "d", "r": "e"}\n{"name": "\\ud800"}\n', "line 2: it is not JSON"),
    ],
    ids=lambda _: "",
)
def test_a_bad_line_is_named_or_skipped(read, name, content, message):
    with pytest.raises(KbqaError, match=f"{name}, {message}"):
        read({name: content})
    assert ("d", "r", "e") in read({name: content}, skip_bad_lines=True)
    assert read.summary.skipped == 1


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.json"])
def test_a_damaged_file_gets_a_sentence(read, name):
    with pytest.raises(KbqaError, match=name):
        read({name: '[{"a": '})


def test_one_row_updates_a_table(read, tmp_path):
    read({"products.csv": PRODUCTS})
    change = tmp_path / "changes.csv"
    change.write_text("name,weight\nAnvil,20 kg\n")
    assert update_index(tmp_path / "index", remove=[change]).removed == 1
    assert facts_of(tmp_path / "index") == PRODUCT_FACTS - {("Anvil", "weight (kg)", "20")}


def test_the_command_passes_table_options_on(tmp_path, monkeypatch):
    def without_vectors(*files, **options):
        return build_index(*files, embed=False, **options)

    monkeypatch.setattr("kbqa_server.ingest.build_index", without_vectors)
    (tmp_path / "t.csv").write_text("a,b\nx+y,Ann\n")
    app = Typer()
    app.command()(index.command)
    options = ["--subject", "b", "--class", "person", "--split", "a=+", "--header"]
    result = CliRunner().invoke(app, [f"{tmp_path}/t.csv", "--out", f"{tmp_path}/i", *options])
    assert result.exit_code == 0, result.output
    assert facts_of(tmp_path / "i") == {
        ("Ann", "a", "x"),
        ("Ann", "a", "y"),
        ("Ann", "type", "person"),
    }


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="The sample files are not beside the checkout.")
@pytest.mark.parametrize(
    ("pattern", "options", "fact"),
    [
        ("agriculture-*", {}, ("密度板", "别名", "纤维板")),
        ("douban-*", {}, ("我不是药神", "directors", "文牧野")),
        ("hongloumeng-*", {"columns": "2,3,1"}, ("贾代化", "父亲", "贾演")),
        ("medical-*", {}, ("癫痫", "symptom", "惊厥")),
        ("nlpcc-pipes*", {}, ("射雕英雄传", "监制", "王天林")),
        ("pkubase*", {}, ("外盘期货交易品种", "外汇期货", "欧元")),
        ("stock-neo4j/*", {}, ("金枫酒业", "type", "Company")),
    ],
)
def test_files_as_their_owners_saved_them(tmp_path, pattern, options, fact):
    build_index(sorted(SAMPLES.glob(pattern)), tmp_path / "index", embed=False, **options)
    assert fact in facts_of(tmp_path / "index")
