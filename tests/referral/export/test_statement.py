import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from demur.referral.export.description import Description
from demur.referral.export.statement import statement


def rendered(decider):
    html = MarkdownIt("commonmark").enable("table").render(statement(Description(decider)))
    return BeautifulSoup(html, "html.parser")


def rows(table):
    return [[cell.text for cell in row(["th", "td"])] for row in table("tr")]


def look_up(table, value):
    body = {label: [float(c.split()[0]) for c in cells] for label, *cells in rows(table)[1:]}
    if value in body:
        return np.array(body[value])
    body.pop("(blank)", None)
    points, entries = np.array([*body], float), np.transpose([*body.values()])
    return np.array([np.interp(float(value), points, each) for each in entries])


@pytest.mark.parametrize("old", [False, True])
def test_the_worked_case_follows_from_the_text_alone(decider, version_1, old):
    decider = version_1[0] if old else decider
    page = rendered(decider)
    case = {name: value for name, value, *_ in rows(page("table")[-1])[1:] if value}
    found = []
    for heading in page("h3"):
        table = heading.find_next("table")
        if heading.text == "The intercept":
            found.append(look_up(table, "every case"))
        elif heading.text in case:
            found.append(look_up(table, case[heading.text]))
        else:
            pair = table, table.find_next("table")
            entries, score = (look_up(each, case[each.th.text]) for each in pair)
            found.append(entries * score)
    effects, doubts, *overlaps = np.transpose(found)
    assert old or (len(found) >= len(case) + 5 and overlaps)
    names = {"L": effects.sum(), "D": doubts @ doubts, "exp": np.exp, "sqrt": np.sqrt}
    names |= {f"O{number}": each.sum() for number, each in enumerate(overlaps, 1)}
    exec(page.code.text.replace("^", "**"), names)
    risk = names["risk"]
    low, high = (
        float(re.search(rf"risk is {s} ([\d.]+)\n", page.text)[1]) for s in ("below", "above")
    )
    stated = re.search(r"So the risk is (\S+),\sand the decision is (\w+)", page.text)
    assert risk == pytest.approx(float(stated[1]), abs=1e-4)
    assert stated[2] == ("negative" if risk < low else "positive" if risk > high else "refer")
    predicted = decider.decide(pd.DataFrame([case])).iloc[0]
    assert risk == pytest.approx(predicted["risk"], abs=0.005)
    assert stated[2] == predicted["decision"]


def test_names_stay_text_and_the_promise_and_agreement_are_stated(decider):
    page = rendered(decider)
    assert [heading.text for heading in page("h3")][1:9] == decider.encoder.needed_
    assert not page(["script", "img", "b", "a"])
    assert {"O'Neil\\", "<b>Étage</b>", "a*"} <= {cell.text for cell in page("td")}
    assert decider.promise in page.text
    assert f"by {decider.agreement['mean_error']:.4f} on average" in page.text


def test_the_intervals_are_those_of_the_model(decider):
    name = decider.encoder.needed_[0]
    table = {row[0]: row[1] for row in rows(rendered(decider)("h3")[1].find_next("table"))}
    effect = decider.model.effect(name).iloc[0]
    found = map(float, re.findall(r"-?[\d.]+", table[effect.name]))
    assert list(found) == pytest.approx(list(effect[["mean", "low", "high"]]), abs=0.006)
