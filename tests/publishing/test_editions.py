import nbformat

from demur.publishing.editions import plain_markdown, write_page


def test_citations_terms_and_links_read_well_outside_sphinx():
    myst = (
        "{cite:t}`shin2015` has {term}`draws <draw>` {cite:p}`vehtari2021`. "
        "See [one](priors.md#top) and [two](../docs/rules.md)."
    )
    assert plain_markdown(myst) == (
        "Shin (2015) has *draws* (Vehtari et al., 2021). "
        "See [one](../priors.html#top) and [two](../docs/rules.html)."
    )


def test_an_exercise_becomes_a_quotation():
    myst = "```{admonition} Exercise 1\n:class: exercise\n\nGuess\nfirst.\n```"
    assert plain_markdown(myst) == "> **Exercise 1**\n> \n> Guess\n> first.\n"


def test_punctuation_joins_inline_maths_and_leaves_a_display_alone(tmp_path):
    cell = nbformat.v4.new_markdown_cell("So ($y = 1$), $a$ and $b$.\n\n$$\nc.\n$$\n")
    write_page(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "page.ipynb")
    assert nbformat.read(tmp_path / "page.ipynb", 4).cells[0].source == (
        "So $\\text{(}y = 1\\text{),}$ $a$ and $b\\text{.}$\n\n$$\nc.\n$$\n"
    )
