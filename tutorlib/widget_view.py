"""The part of a notebook's output that shows a widget."""

from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def widget_view(widget: Any) -> dict[str, Any]:
    """Written out, since ipywidgets 7, which Colab has, offers no method that gives it."""
    return {WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}
