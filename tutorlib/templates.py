"""The settings for every page that is filled in from a template."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def templates_of(package: str, folder: str = "templates") -> Environment:
    """Users' text is escaped, and a misspelt name is an error."""
    return Environment(
        loader=PackageLoader(package, folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
