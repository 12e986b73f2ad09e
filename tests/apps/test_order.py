"""Numbers that are pasted into the order chapter."""

from fractions import Fraction

from markupsafe import Markup

from floatlab.apps import page_class


def pasted(text):
    page = page_class("order")()
    page.receive([("values", text)])
    return page


def shown(page):
    return Markup(page.render()["numbers"]).striptags()


def test_labels_are_left_out_and_named():
    page = pasted(",0\n0,0.1\n1,0.2\n")
    assert (page.state.terms.values.tolist(), page.state.terms.total) == (
        [0.1, 0.2],
        Fraction(3, 10),
    )
    assert "'0, 1' for row names" in shown(page)


def test_each_question_about_a_text_has_its_buttons():
    page = pasted("0 0,5\n1 2,25")
    assert "Decimal commas" in shown(page)
    page.receive([("answer:decimal", "comma")])
    assert "Row names" in shown(page)
    page.receive([("answer:index", "True")])
    assert (page.state.terms.values.tolist(), page.state.link) == (
        [0.5, 2.25],
        "values=0.5,%202.25",
    )
    assert "Row names" not in shown(page)
