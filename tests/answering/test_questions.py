"""The general model, on a graph that it was not trained on."""

from pathlib import Path

import pytest

from kbqa_server import Engine, build_index

SCOTT = {"Blade Runner", "Alien", "Gladiator"}
FREEBASE = Path(__file__).parents[3] / "shared/samples/freebase-film.nq.gz"


def labels(result):
    return {answer.label for answer in result.answers}


@pytest.mark.parametrize("mode", ["balanced", "thorough"])
@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who directed Blade Runner?", {"Ridley Scott"}),
        ("Which films did Ridley Scott direct?", SCOTT),
        ("Who starred in Blade Runner?", {"Harrison Ford", "Rutger Hauer"}),
        ("What is the nationality of the director of Witness?", {"Australia"}),
        ("What is Witness's director's nationality?", {"Australia"}),
        ("Which other films have the same director as Alien?", SCOTT - {"Alien"}),
        ("Which Ridley Scott film stars Harrison Ford?", {"Blade Runner"}),
        (
            "Who acted in the Ridley Scott film that stars Sigourney Weaver?",
            {"Sigourney Weaver"},
        ),
        ("Which films were directed by Peter Weir or Spike Jonze?", {"Witness", "Her"}),
        ("Who played Rick Deckard in Blade Runner?", {"Harrison Ford"}),
        ("How many films did Ridley Scott direct?", {"3"}),
        ("What is the total running time of Ridley Scott's films?", {"388"}),
        ("Which film is the longest?", {"Gladiator"}),
        ("Which person directed the most films?", {"Ridley Scott"}),
        ("Which films were released before 1983?", {"Alien", "Blade Runner"}),
        ("Which films were released between 1983 and 1990?", {"Witness", "Dune (1984 film)"}),
        ("Did Ridley Scott direct Alien?", {"true"}),
        ("Did Peter Weir direct Alien?", {"false"}),
        ("What is the relation between Alien and Ridley Scott?", {"director"}),
        ("who directed gladiater", {"Ridley Scott"}),
        ("Who directed Her?", {"Spike Jonze"}),
        ("银翼杀手的导演是谁？", {"雷德利·斯科特"}),
        ("銀翼殺手的導演是哪國人？", {"英国"}),
        ("雷德利·斯科特导演了几部电影？", {"3"}),
        ("片长超过一百五十分钟的电影有哪些？", {"角斗士", "Dune (2021 film)"}),
    ],
)
def test_each_form_of_question(engine, mode, question, expected):
    assert labels(engine.ask(question, mode=mode, min_confidence=0)) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who directed Blade Runner?", {"Ridley Scott"}),
        ("What is the nationality of the director of Witness?", {"Australia"}),
        ("异形的导演是谁？", {"雷德利·斯科特"}),
    ],
)
def test_fast_mode(engine, question, expected):
    result = engine.ask(question, mode="fast")
    assert labels(result) == expected
    assert "encoder" not in result.timings_ms


def test_top_n_comes_in_its_own_order(engine):
    result = engine.ask("What are the 3 longest films?", min_confidence=0)
    assert [it.label[:9] for it in result.answers] == ["Gladiator", "Dune (202", "Dune (198"]


@pytest.mark.parametrize(
    "question",
    [
        "Who directed Casablanca?",
        "What is the nationality of Rutger Hauer?",
        "Who composed the music for Alien?",
        "Who directed Alien Nation?",
        "What is the nationality of Caroline Ford?",
        "Tell me a joke",
        "今天天气怎么样？",
        "",
        "???",
    ],
)
def test_it_does_not_guess(engine, question):
    result = engine.ask(question)
    assert result.status in ("unsure", "no_match")
    assert not result.answers


def test_namesakes_are_each_shown(engine):
    result = engine.ask("Who directed Dune?")
    shown = labels(result).union(*map(labels, result.alternatives))
    assert shown >= {"David Lynch", "Denis Villeneuve"}


def open_table(folder, facts):
    (folder / "graph.tsv").write_text("".join("\t".join(fact) + "\n" for fact in facts))
    build_index([folder / "graph.tsv"], folder / "index")
    return Engine.open(folder / "index")


def test_a_hub_is_no_answer_to_a_question_about_something_else(tmp_path):
    facts = [(f"Town {n}", "country", "Freedonia") for n in range(20_000)]
    with open_table(tmp_path, [*facts, ("Freedonia", "capital", "Town 7")]) as engine:
        assert labels(engine.ask("What is the capital of Freedonia?")) == {"Town 7"}
        assert not engine.ask("Who is the president of Freedonia?").answers


def test_the_relation_picks_one_of_many_namesakes(tmp_path):
    facts = [(f"Aurora (album {n})", "record label", f"Label {n}") for n in range(14)]
    facts += [(f"Aurora (album {n})", "genre", "rock") for n in range(14)]
    with open_table(tmp_path, [*facts, ("Aurora (town)", "mayor", "Ida Brook")]) as engine:
        assert labels(engine.ask("Who is the mayor of Aurora?")) == {"Ida Brook"}


def test_a_relation_that_goes_unsaid_is_found_from_the_graph(tmp_path):
    people = {"Ida Brook": ("Yale", "poet"), "Tom Reed": ("Yale", "judge")}
    people |= {"Ann Vale": ("Oxford", "poet"), "Max Holt": ("Oxford", "judge")}
    facts = [(name, "school", school) for name, (school, _) in people.items()]
    facts += [(name, "occupation", job) for name, (_, job) in people.items()]
    with open_table(tmp_path, [*facts, ("Yale", "city", "New Haven")]) as engine:
        assert labels(engine.ask("Which poets went to Yale?", min_confidence=0)) == {"Ida Brook"}


def test_a_result_shows_its_reasons(engine):
    question = "Ⅱ Who directed ＢＬＡＤＥ runner?"
    result = engine.ask(question, min_confidence=0)
    (mention,) = result.mentions
    assert question[mention.start : mention.end] == mention.text == "ＢＬＡＤＥ runner"
    assert result.query_graph.text == "Blade Runner -[director]-> ?"
    assert "directed" in result.question_graph.edges[0].label
    (triple,) = result.evidence
    assert (triple.subject.id, triple.object.label) == ("http://example.org/runner", "Ridley Scott")


@pytest.mark.skipif(not FREEBASE.exists(), reason="the Freebase sample is not beside the checkout")
def test_a_real_dump_with_cvt_nodes(tmp_path):
    build_index([FREEBASE], tmp_path / "film.kbqa")
    with Engine.open(tmp_path / "film.kbqa") as engine:
        assert labels(engine.ask("Who directed Casablanca?")) == {"Michael Curtiz"}
        assert {"Harrison Ford", "Sean Young"} < labels(engine.ask("Who starred in Blade Runner?"))
        result = engine.ask("Who directed the films that Humphrey Bogart starred in?")
        assert {"Michael Curtiz", "John Huston"} < labels(result)
