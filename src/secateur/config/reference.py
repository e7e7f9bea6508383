"""The config's reference page and JSON schema. `make docs` writes them."""

import json
from pathlib import Path
from typing import Any

from secateur.config.schema import Config

INTRODUCTION = """# Config reference

Generated from `src/secateur/config/schema.py` by `make docs`.

A file given with `--configfile` is merged into `config.yaml`: sections inherit, lists replace. One setting
can be changed with `--config seed=1` or `--config 'graph={kind: rbf}'`. `secateur run --config FILE` takes
the same keys. Relative paths start from the folder that you run in.
"""
HEADINGS = {
    "Config": "Top level",
    "DatasetEntry": "An entry of `datasets`",
    "Source": "A file in `append`, `test` or `predictions`",
    "PoolEntry": "An entry of `pool`",
    "When": "`when` in an entry of `pool`",
    **{
        f"{name}Section": f"`{name.lower()}`"
        for name in ("Training", "Graph", "Selection", "Grafting", "Figures")
    },
}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def documents() -> dict[str, str]:
    """Each file's text, by its path in the repository."""
    schema = Config.model_json_schema()
    sections, lines = {"Config": schema, **schema["$defs"]}, [INTRODUCTION]
    for name, heading in HEADINGS.items():
        lines += [f"## {heading}\n", "| Key | Values | Default | Meaning |", "|---|---|---|---|"]
        for key, field in sections[name]["properties"].items():
            default = "" if field.get("default") in (None, [], {}) else f"`{json.dumps(field['default'])}`"
            lines.append(
                f"| `{key}` | {_values(field)} | {default} | {field.get('description', 'See below.')} |"
            )
        lines.append("")
    return {
        "docs/config.md": "\n".join(lines),
        "workflow/schemas/config.schema.json": json.dumps(schema, indent=1) + "\n",
    }


def _values(field: dict[str, Any]) -> str:
    if "anyOf" in field:
        return " or ".join(_values(option) for option in field["anyOf"] if option.get("type") != "null")
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    if "prefixItems" in field:
        return "[least, most]"
    if field.get("type") == "array":
        return f"list of {_values(field['items'])}"
    bounds = " and ".join(f"{sign} {field[name]}" for name, sign in BOUNDS.items() if name in field)
    return f"{field.get('type', 'object').replace('object', 'mapping')} {bounds}".strip()


if __name__ == "__main__":
    for path, text in documents().items():
        Path(path).write_text(text, encoding="utf-8")
