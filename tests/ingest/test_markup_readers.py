import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ingest_tools import cells, extract, facts, texts
from selectolax.lexbor import LexborHTMLParser

from slabwork import kernels
from slabwork.errors import InputError
from slabwork.stages.ingest import (
    Bold,
    Cell,
    ExtractText,
    Heading,
    Link,
    ListItem,
    Navigation,
    Paragraph,
    Structure,
    Table,
    flow,
    from_html,
    nesting,
)  # fmt: skip

WESTERN = "The café’s fee is £5 — “déjà vu”.\r\nTaxes too.\r\n"


def test_case_2_line_ends_are_kept():
    slab = extract("a.txt", b"Fees apply.\r\nTaxes too.\r\n")
    assert (slab.content, len(slab.content), len(slab[Structure])) == ("Fees apply.\r\nTaxes too.\r\n", 25, 0)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((WESTERN, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")),
        ("Fee £5", "cp1252"),
        *((text, "cp1252") for text in ("£5", "It’s due", "€100 a month", "§ 4.2", "© 2020 Acme®", "½ day", "José")),
        ("plain words\n" * 30_000 + "café", "utf-8"),
        ("Сервер сегодня не работает, и мы ждём ремонта.", "cp1251"),
        ("サーバーは今日停止しています。", "shift_jis"),
        ("服务器今天停机", "utf-16"),
    ],
    ids=lambda value: value[:10],
)
def test_encodings(text, encoding):
    assert extract("a.txt", text.encode(encoding)).content == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_refused(encoding):
    with pytest.raises(InputError, match="byte order mark"):
        extract("a.txt", WESTERN.encode(encoding))


def test_an_empty_file_is_read_in_silence():
    code = "from slabwork.stages.ingest import decode; print(repr(decode(b'') + decode(''.encode('utf-8-sig'))))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("''\n", "")


@pytest.mark.parametrize(
    ("stated", "actual", "text"),
    [
        ("koi8-r", "koi8-r", "да"),
        ("iso-8859-1", "cp1252", "“é”"),
        ("iso-8859-1", "utf-8", "é"),
        ("iso-8859-2", "iso-8859-2", "Łódź"),
        ("macintosh", "mac-roman", "café"),
        ("utf-8", "utf-16", "é"),
    ],
)
def test_a_stated_encoding(stated, actual, text):
    assert extract("a.html", f'<meta charset="{stated}"><p>{text}'.encode(actual)).content == text
    assert extract("a.xml", f'<?xml version="1.0" encoding="{stated}"?><a>{text}</a>'.encode(actual)).content == text


def test_scripts_styles_and_comments_are_not_text():
    page = "<title>T</title><style>p{}</style><p>a<script>if(a<b)'</p>'</script><!-- > c -->b "
    page += "<template>t</template>&lt;&amp;lt;"
    slab = extract("a.html", page)
    assert (slab.content, facts(slab)) == ("ab <&lt;", {"title": "T"})


def test_navigation_is_marked_but_not_an_articles_own_header():
    page = "<header>Top</header><div role=navigation>Menu</div><article><header>Own</header></article><footer>End"
    assert texts(extract("a.html", page), Navigation) == ["Top", "Menu", "End"]


def test_cell_spans_and_nested_tables():
    inner = "<table><tr><td>x<td>y</table>"
    slab = extract("a.html", f"<table><tr><th rowspan=2>A<th colspan=2>B<tr><td>{inner}<td><tr><td rowspan=9>1</table>")
    assert sorted(cells(slab)) == [
        ("", 1, 2, 1, 1), ("1", 2, 0, 1, 1), ("A", 0, 0, 2, 1), ("B", 0, 1, 1, 2),
        ("x", 0, 0, 1, 1), ("x\ty", 1, 1, 1, 1), ("y", 0, 1, 1, 1),
    ]  # fmt: skip
    assert [slab.text(cell) for cell in slab[Cell] if cell.header] == ["A", "B"]


def test_lists_keep_their_numbers():
    slab = extract("a.html", "<ol type=i start=4><li><p><b>One</b><li>Two<ul><li>in</ul></ol>")
    assert [(slab.text(item), item.depth) for item in slab[ListItem]] == [("iv. One", 1), ("v. Two\nin", 1), ("in", 2)]
    assert texts(slab, Bold) == ["One"]


def test_emphasis_is_one_span_however_it_was_written():
    page = '<b style="font-weight:normal">🚀 <b>Down</b><strong>time </strong><b>Period</b> is<h2><b>Title</b></h2></b>'
    assert texts(extract("a.html", page), Bold) == ["Downtime Period"]


_NAMES = "p div b i a table tr td th ul ol li h1 pre br nav svg select option xmp textarea page-start x-y"
_TAGS = _NAMES.split()
_PIECES = [
    *(f"<{tag}>" for tag in _TAGS),
    *(f"</{tag}>" for tag in _TAGS),
    "<a href='>\"'>",
    '<b x"y=1>',
    "<!--",
    "-->",
]
_SOUP = st.lists(
    st.sampled_from([*_PIECES, "<td colspan=2 rowspan=0>", "<?x>", " ", "\n", "w", "🚀", "&amp;", "<", '"']),
    max_size=40,
)


@given(_SOUP)
def test_tag_soup_loses_no_letter(pieces):
    page = "".join(pieces)
    slab = extract("a.html", page)
    expected = LexborHTMLParser(page).body.text()
    assert [c for c in slab.content if c in "w🚀&<"] == [c for c in expected if c in "w🚀&<"]
    assert all(slab[Table].covering(cell) for cell in slab[Cell] if "<svg>" not in page)


@given(_SOUP)
def test_the_kernels_stay_within_their_arrays(pieces):
    """Interpreted, an index out of range raises."""
    page = "".join(pieces)
    compiled = from_html(page)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "patience_seconds", 1e9)
        patch.setattr(flow, "_flow", flow._flow.__wrapped__)
        patch.setattr(nesting, "_measure", nesting._measure.__wrapped__)
        patch.setattr(nesting, "_ALWAYS_CHEAP", 0)
        interpreted = from_html(page)
    assert (interpreted.text, interpreted.spans.tolist()) == (compiled.text, compiled.spans.tolist())


def test_markdown():
    slab = extract("a.md", "---\r\ntitle: 'Terms'\r\n---\r\n## Fees\r\nSee <b>this</b> [list](a.md).\r\n")
    assert (slab.content, facts(slab), slab.one(Heading).level) == ("Fees\n\nSee this list.", {"title": "Terms"}, 2)
    assert (texts(slab, Bold), slab.one(Link).target) == (["this"], "a.md")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("| a |\n|---|\n| b | word |\n", "a\nb word"),
        ("<Your Name> and <title><br>here", "<Your Name> and <title>\nhere"),
    ],
)
def test_markdown_loses_no_word(source, text):
    assert extract("a.md", source).content == text


def test_xml_fields_are_paragraphs_and_mixed_content_runs_on():
    source = (
        '<!DOCTYPE a [<!ENTITY co "Norvale">]><a><x>one</x><y>two</y><p>Down<e>time</e> at &co;<![CDATA[ <5]]></p></a>'
    )
    assert texts(extract("a.xml", source), Paragraph) == ["one", "two", "Downtime at Norvale <5"]


def test_rtf():
    slab = extract(
        "a.rtf",
        r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}}{\info{\title Terms}}{\*\generator W;}"
        r"\pard\outlinelevel0 Fees\par\pard Caf\'e9 {\b Down time} {\f1\'e4\'e0} \u-10179?\u-8576? {\pict 00ff}"
        r'{\field{\*\fldinst HYPERLINK "https://example.org/"}{\fldrslt here}}{\footnote A note.}\par'
        r"{\listtext 1.\tab}First\par\pard\intbl a\cell b\cell\row\pard End}",
    )
    assert slab.content == "Fees\n\nCafé Down time да 🚀 here\n\n1. First\n\na\tb\n\nEnd\n\nA note."
    assert (texts(slab, Heading), texts(slab, Bold), facts(slab)) == (["Fees"], ["Down time"], {"title": "Terms"})
    assert (slab.one(Link).target, cells(slab)) == ("https://example.org/", [("a", 0, 0, 1, 1), ("b", 0, 1, 1, 1)])


def test_a_users_reader_comes_first():
    readers = {".X": lambda data: from_html(f"<h1>{data.decode()}</h1>"), "text/plain": lambda data: "mine"}
    assert texts(extract("a.x", "Title", readers=readers), Heading) == ["Title"]
    assert extract("a.txt", "other", readers=readers).content == "mine"
    with pytest.raises(ValueError, match="neither a suffix"):
        ExtractText(readers={"srt": bytes.decode})
