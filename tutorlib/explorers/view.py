"""`explore`, which shows an explorer in whichever form suits the place where it runs."""

import os
from typing import Any

from tutorlib.explorers.explorer import Explorer, State, load
from tutorlib.explorers.static import static_html
from tutorlib.explorers.still import still
from tutorlib.plots.display import picture_bundle
from tutorlib.widget_view import widget_view


class View:
    """An explorer at its starting state. A notebook displays it with its controls."""

    def __init__(self, explorer: Explorer, state: State) -> None:
        self.explorer = explorer
        self.state = state
        self.scene = explorer.scene(state)

    @property
    def readout(self) -> dict[str, str]:
        """The key numbers of the starting state, as they are shown."""
        return self.scene.readouts

    def __repr__(self) -> str:
        lines = ["Explorer at " + "; ".join(self.explorer.settings(self.state))]
        lines += [f"{name}: {value}" for name, value in self.readout.items()]
        return "\n".join([*lines, self.scene.sentence]).strip()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        text = {"text/plain": repr(self)}
        if os.environ.get("TUTORLIB_STATIC") == "1":
            return text | {"text/html": static_html(self.explorer, self.state)}, {}

        from tutorlib.explorers.live import live_widget  # the book never needs ipywidgets

        # A stored notebook keeps this bundle less its widget, so it shows the still.
        data, metadata = picture_bundle(still(self.explorer, self.state), self.explorer.description)
        return widget_view(live_widget(self.explorer, self.state)) | data | text, metadata


def explore(name: str | Explorer, /, **start: Any) -> View:
    """Show one of the lessons' explorers, which starts at its lesson's worked example.

    name: that of an explorer in the course, or one of your own definitions.
    start: other starting values for its controls, as in `nodes=3`.

    Returns the explorer, which shows when it ends a notebook's cell.

    >>> tl.explore("population-average")
    """
    explorer = name if isinstance(name, Explorer) else load(name)
    return View(explorer, explorer.state(start))
