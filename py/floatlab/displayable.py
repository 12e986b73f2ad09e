"""The base of the results that a notebook shows as the book does."""


class Displayable:
    def _repr_html_(self) -> str:
        from floatlab.apps.displays import notebook_html  # imports Bokeh, so not before this

        return notebook_html(self)
