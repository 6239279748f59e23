import pytest
from hypothesis import given
from hypothesis import strategies as st

from explain_eval.report.markdown import markdown_tree


def spans(node):
    return [node] if isinstance(node[0], int) else [span for child in node[1:] for span in spans(child)]


def html(node, text):
    if isinstance(node[0], int):
        return text[node[0] : node[1]]
    return f"<{node[0]}>{''.join(html(child, text) for child in node[1:])}</{node[0]}>"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("## Up **5%**", "<h2>Up <strong>5%</strong></h2>"),
        (
            "3. 3 seats\r\n4. `4` more",
            "<ol><li><b>3.</b>3 seats</li><li><b>4.</b><code>4</code> more</li></ol>",
        ),
        ("```json\njson\n```", "<pre>json\n</pre>"),
        (
            "|a|\n|-|\n|1\\|2|",
            "<table><thead><tr><th>a</th></tr></thead><tbody><tr><td>1|2</td></tr></tbody></table>",
        ),
        ("*See* ![x](http://a.example/1) <b>", "<p><em>See</em> ![x](http://a.example/1) <b></p>"),
    ],
)
def test_markup_becomes_structure_and_all_else_stays_text(text, shown):
    assert html(markdown_tree(text), text) == f"<div>{shown}</div>"


@pytest.mark.parametrize(
    "text", ["Plain text.", "|a|\n|-|\n|1|a cell that markdown drops|", "> " * 99 + "deep"]
)
def test_text_that_would_gain_nothing_or_lose_something_is_left_plain(text):
    assert markdown_tree(text) is None


@given(st.lists(st.sampled_from([*"*_|\n\r\t >#-\\17a🧾", "**", "`", "1. ", "\n\n", "|-|-|\n"])).map("".join))
def test_every_letter_and_digit_is_shown_once_and_in_order(text):
    tree = markdown_tree(text)
    shown = [at for start, end in spans(tree or [0, len(text)]) for at in range(start, end)]
    assert shown == sorted(set(shown))
    assert "```" in text or {at for at, character in enumerate(text) if character.isalnum()} <= set(shown)
