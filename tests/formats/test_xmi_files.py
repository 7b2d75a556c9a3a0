import importlib
import subprocess
import sys
import warnings

import cassis
import pytest
from annotated import Abbreviation, Anything, Employs, Mention, rich, words

from slabwork import Slab, Span
from slabwork.formats import FormatError, load, save
from slabwork.formats.annotations import Pointer, View
from slabwork.formats.uima_classes import class_source
from slabwork.stages.text import Sentence, Token

TOKEN = "slabwork.stages.text.annotations.Token"
SAMPLES = {
    "small_cas": "small_typesystem",
    "empty_cas": "small_typesystem",
    "cas_with_two_sofas": "small_typesystem",
    "cas_with_reserved_names": "typesystem_with_reserved_names",
    "cas_with_empty_array_reference": "important_dkpro_types",
    "cas_with_collections": "typesystem_with_collections",
    "cas_with_nonindexed_fs": "important_dkpro_types",
    "cas_with_floating_point_special_values": "typesystem_with_floating_points",
    "cas_with_array_features": "typesystem_with_array_features",
    "cas_with_references": "webanno_types",
    "cas_with_smileys": "important_dkpro_types",
    "cas_with_multiple_references_allowed_string_array": "typesystem_with_multiple_references_allowed",
    "cas_has_fs_with_no_namespace": "typesystem_has_types_with_no_namespace",
    "cas_with_list_features": "typesystem_with_list_features",
    "cas_with_inheritance": "typesystem_with_inheritance",
}


def opened(path, type_system=None):
    with warnings.catch_warnings(action="ignore"):
        return cassis.load_cas_from_xmi(
            path, cassis.load_typesystem(type_system or path.with_suffix(".typesystem.xml"))
        )


def contents(cas):
    """Each view's text, and its structures with their features a few references deep, whatever their ids."""

    def plain(value, depth):
        if isinstance(value, list):
            return [plain(item, depth) for item in value]
        if not hasattr(value, "xmiID"):
            return repr(value)
        names = [feature.name for feature in value.type.all_features if feature.name != "sofa"] if depth else []
        return value.type.name, {name: plain(getattr(value, name), depth - 1) for name in sorted(names)}

    return {
        view.get_sofa().sofaID: (
            view.sofa_string,
            view.sofa_mime,
            sorted(repr(plain(fs, 10)) for fs in view.select_all_fs()),
        )
        for view in (cas.get_view(sofa.sofaID) for sofa in cas.sofas)
    }


def test_case_1_offsets_count_utf16_units(tmp_path):
    save(slab := words("Ship 🚀 by noon"), path := tmp_path / "a.xmi")
    assert slab[Token][3] == Token(10, 14)
    assert 'begin="11" end="15"' in path.read_text()
    assert [token.get_covered_text() for token in opened(path).select(TOKEN)] == ["Ship", "🚀", "by", "noon"]
    assert list(load(path, Slab[str, Token])) == [slab]
    path.write_text(path.read_text().replace('begin="5" end="7"', 'begin="5" end="6"'))
    with pytest.raises(FormatError, match=r"a\.xmi, line 7: Offset 6 cuts a character"):
        list(load(path))


def test_case_10_forbidden_characters_are_replaced_and_that_is_said(tmp_path, caplog):
    saved = save(slab := words("End.\x0cNext\x01 page\r\n\t"), tmp_path / "a.xmi")
    (back,) = load(tmp_path / "a.xmi", Slab[str, Token])
    assert (back.content, back[Token]) == ("End. Next\ufffd page\r\n\t", slab[Token])
    assert list(saved.changes.values()) == [2]
    assert "Characters that XML cannot hold were replaced" in caplog.text


def test_our_classes_go_through_cassis_and_back(tmp_path):
    slab = rich("b").add(Anything, [Anything({"a": [Token(0, 4), Span(1, 2)]})])
    save(slab, tmp_path / "a.xmi")
    cas = opened(tmp_path / "a.xmi")
    assert cas.select("annotated.Employs")[0].worker.get_covered_text() == "Ann Lee"
    assert list(load(tmp_path / "a.xmi")) == [slab]
    save(rich("b"), tmp_path / "a.xmi")
    cas = opened(tmp_path / "a.xmi")
    cas.to_xmi(tmp_path / "b.xmi")
    cas.typesystem.to_xml(tmp_path / "TypeSystem.xml")
    (back,) = load(tmp_path / "b.xmi", Slab[str, Employs, Token])
    for kind in set(rich().kinds) - {Abbreviation}:  # cassis does not convert the offsets of what no view lists.
        assert set(back.get(kind)) == set(slab.get(kind))


@pytest.fixture
def from_cassis(tmp_path):
    """Two views, a reference between them, and a tree whose nodes know their parents."""
    system = cassis.TypeSystem()
    token = system.create_type("my.Token", description='Ends a docstring: """\\')
    phrase = system.create_type("my.Phrase")
    system.create_feature(token, "parent", phrase)
    system.create_feature(token, "float", "uima.cas.String")
    system.create_feature(phrase, "children", "uima.cas.FSArray", elementType=token)
    system.create_feature(phrase, "translates", "uima.tcas.Annotation")
    cas = cassis.Cas(system)
    cas.sofa_string = "🚀 flies"
    tokens = [token(begin=0, end=1), token(begin=2, end=7, float="verb")]
    whole = phrase(begin=0, end=7, children=system.get_type("uima.cas.FSArray")(elements=tokens))
    for own in tokens:
        own.parent = whole
    cas.add_all([*tokens, whole])
    other = cas.create_view("German")
    other.sofa_string = "Es"
    other.add(phrase(begin=0, end=2, translates=tokens[1]))
    cas.to_xmi(tmp_path / "a.xmi")
    system.to_xml(tmp_path / "TypeSystem.xml")
    return tmp_path / "a.xmi", cas


def test_views_and_circles_survive(from_cassis, tmp_path):
    path, cas = from_cassis
    first, second = load(path, Slab[str, Token])
    assert [(slab.id, slab.content, slab.one(View).name) for slab in (first, second)] == [
        ("a", "🚀 flies", "_InitialView"), ("a#German", "Es", "German"),
    ]  # fmt: skip
    flies = first[Token][1]
    assert (flies.begin, flies.end, flies.float_) == (2, 7, "verb")
    assert isinstance(flies.parent, Pointer)
    assert flies.parent.find(first).children[1] == flies
    assert second.get(Span)[0].translates.find(first) == flies
    save([first, second], tmp_path / "between.parquet")
    save(load(tmp_path / "between.parquet"), tmp_path / "b.xmi")
    assert contents(opened(tmp_path / "b.xmi")) == contents(cas)


def test_the_command_writes_classes_that_load_and_check(from_cassis, tmp_path, slabwork, monkeypatch):
    path, cas = from_cassis
    slabwork("types", tmp_path / "TypeSystem.xml", "--out", tmp_path / "my_types.py")
    (tmp_path / "TypeSystem.xml").unlink()
    with pytest.raises(FormatError, match=r"a\.xmi, line \d+: The type my\.\w+ is not known"):
        list(load(path))
    monkeypatch.syspath_prepend(tmp_path)
    my = importlib.import_module("my_types")
    slabs = list(load(path, Slab[str, my.Token, my.Phrase]))
    assert slabs[0][my.Phrase][0].children == tuple(slabs[0][my.Token])
    assert my.Token.__annotations__ == {"parent": "Phrase | Pointer | None", "float_": "str | None"}
    save(slabs, tmp_path / "b.xmi")
    assert contents(opened(tmp_path / "b.xmi")) == contents(cas)


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_round_trip(shared, tmp_path, name):
    path = shared / f"data/formats/uima/xmi/{name}.xmi"
    type_system = shared / f"data/formats/uima/typesystems/{SAMPLES[name]}.xml"
    save(load(path, type_system=type_system), tmp_path / "between.jsonl")
    save(load(tmp_path / "between.jsonl"), tmp_path / "a.xmi")
    original = opened(path, type_system)
    assert contents(opened(tmp_path / "a.xmi", type_system)) == contents(original)
    assert contents(opened(tmp_path / "a.xmi")).keys() == contents(original).keys()


def test_classes_for_every_sample_type_system_pass_mypy(shared, tmp_path):
    for path in (shared / "data/formats/uima/typesystems").iterdir():
        if "redefined_different" in path.name:
            with pytest.raises(FormatError, match=r"line \d+: cassis\.Child declares parentFeature"):
                class_source(path)
        else:
            (tmp_path / f"{path.stem}.py").write_text(class_source(path))
    modules = sorted(tmp_path.glob("*.py"))
    subprocess.run([sys.executable, "-c", "; ".join(f"import {m.stem}" for m in modules)], cwd=tmp_path, check=True)
    subprocess.run([sys.executable, "-m", "mypy", *modules], check=True)


def test_dkpro_tokens_count_as_ours(shared):
    folder = shared / "data/formats/uima"
    types = folder / "typesystems/important_dkpro_types.xml"
    (slab,) = load(folder / "xmi/cas_with_smileys.xmi", Slab[str, Sentence, Token], type_system=types)
    expected = opened(folder / "xmi/cas_with_smileys.xmi", types).select(
        "de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Token"
    )
    assert list(map(slab.text, slab[Token])) == [token.get_covered_text() for token in expected]
    with pytest.raises(FormatError, match=r"lenient_cas\.xmi, line \d+: The type cassis\.NotInTypesystem"):
        list(load(folder / "xmi/lenient_cas.xmi", type_system=folder / "typesystems/small_typesystem.xml"))


def test_damage_and_doctypes(tmp_path):
    save(words("a b").add(Mention, [Mention(0, 1, "x")]), path := tmp_path / "a.xmi")
    text = path.read_text()
    for damaged, message in [
        (text[:-60], r"line \d+: The file is damaged or cut short"),
        (text.replace('end="3"', 'end="9"', 1), "line 5: .* outside its content"),
        (text.replace('members="', 'members="77 '), r"line \d+: 77 is referred to"),
        (text.replace('label="x"', 'other="x"'), "line 8: .* no feature other"),
        (text.replace("<xmi:XMI", '<!DOCTYPE x [<!ENTITY e "text">]><xmi:XMI'), "DOCTYPE"),
    ]:
        path.write_text(damaged)
        with pytest.raises(FormatError, match=rf"a\.xmi.*{message}"):
            list(load(path))


def test_values_that_do_not_fit_are_said(tmp_path):
    with pytest.raises(FormatError, match=r"cannot hold some of Mention\.label"):
        save(Slab("a").add(Mention, [Mention(0, 1, 5)]), tmp_path / "a.xmi")
