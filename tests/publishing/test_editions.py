from demur.publishing.editions import plain_markdown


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
