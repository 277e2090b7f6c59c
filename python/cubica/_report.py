"""The HTML report as a Python object."""

import os
from dataclasses import dataclass, field
from html import escape

from ._files import write_text


@dataclass(frozen=True)
class Report:
    """One self-contained HTML page. A notebook shows it when it is a cell's value."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_text(path, self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        frame = 'title="Separation report" style="width:100%;height:40em;border:0"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'
