"""The OpenAPI document, made from the model's own columns.

Written out as data, because a column's name need not be one that a pydantic field can have.
"""

from typing import Any

from tepal.io.dates import date_text
from tepal.io.writers import WRITERS
from tepal.serve.limits import Limits, in_megabytes
from tepal.version import __version__

Json = dict[str, Any]

_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
_READING = ("sheet", "encoding")
_OPTIONS: dict[str, Json] = {
    "format": {"enum": list(WRITERS), "default": "csv"},
    "for_excel": {"enum": ["true", "false"], "default": "false"},
    "explain": {"examples": ["3"]},
    "coverage": {"examples": ["0.9"]},
    "columns": {"examples": ["id,predicted"]},
    "by": {"examples": ["a column"]},
    "sheet": {"examples": ["a name, or 2"]},
    "encoding": {"examples": ["cp1252"]},
}


def _object(properties: Json, **more: Any) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)} | more


def _list(items: Json, **more: Any) -> Json:
    return {"type": "array", "items": items} | more


def _named(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _json(schema: Json, **more: Any) -> Json:
    return {"application/json": {"schema": schema} | more}


def _field(column: Json) -> Json:
    if column["kind"] == "category":
        about = "A category. One not seen in training gets a note."
        return {"type": ["string", "null"], "description": about, "examples": column["levels"]}
    if column["kind"] == "list":
        about = "The chosen options, as a list or as text with separators."
        return {
            "type": ["array", "string", "null"],
            "items": _TEXT | {"examples": column["levels"]},
            "description": about,
        }
    if column["kind"] == "text":
        return {"type": ["string", "null"], "description": "Free text."}
    is_date = column["kind"] == "date"
    show = date_text if is_date else "{:g}".format
    low, high = (show(column[end] or 0) for end in ("low", "high"))
    about = f"A {column['kind']}. Training had {low} to {high} {column['unit']}".strip()
    types = (
        ["string"]
        if is_date
        else ["number", *["string"] * bool(column["unit"] or column["limits"])]
    )
    return {"type": [*types, "null"], "description": f"{about}."}


def _example(column: Json) -> str | float | None:
    if not column["all"]:
        return {"text": "Some text", "list": ";".join(column["levels"][:2])}.get(column["kind"])
    typical: float = round(column["all"]["typical"], column["decimals"])
    if column["kind"] == "category":
        return str(column["levels"][int(typical)])
    return date_text(typical) if column["kind"] == "date" else typical


def _operation(summary: str, about: str, gives: Json, takes: Json | None = None) -> Json:
    responses = {
        "200": {"description": "Done.", "content": gives},
        "4XX": {"description": "A fault in the request.", "content": _json(_named("Fault"))},
    }
    body = {"requestBody": {"required": True, "content": takes}} if takes else {}
    return {"summary": summary, "description": about, **body, "responses": responses}


def _query(*names: str) -> Json:
    return {
        "parameters": [{"name": it, "in": "query", "schema": _TEXT | _OPTIONS[it]} for it in names]
    }


def _schemas(model: Json) -> Json:
    label = _TEXT | {"enum": model["classes"]}
    prediction = {
        "label": label,
        "probabilities": _object(dict.fromkeys(model["classes"], _NUMBER)),
        "notes": _list(_TEXT),
    }
    possible = {"possible": _list(label, description="With `coverage`.")}
    reasons = {
        "unusual": {"type": "boolean"},
        "rivals": _list(label),
        "towards": label,
        "base": _NUMBER,
        "drivers": _list(_object({"input": _TEXT, "effect": _NUMBER})),
    }
    row_number = {"type": "integer", "description": "Counted from 1."}
    return {
        "Row": _object({column["name"]: _field(column) for column in model["inputs"]}),
        "Prediction": _object(prediction | possible, required=list(prediction)),
        "Explanation": _object(prediction | possible | reasons, required=[*prediction, *reasons]),
        "Fault": _object({"detail": _TEXT, "row": row_number, "field": _TEXT}, required=["detail"]),
    }


def _paths(model: Json, limits: Limits) -> Json:
    example = {"rows": [{column["name"]: _example(column) for column in model["inputs"]}]}

    def rows(most: int) -> Json:
        return _json(_object({"rows": _list(_named("Row"), maxItems=most)}), example=example)

    def predictions(name: str) -> Json:
        return _json(_object({"predictions": _list(_named(name))}))

    file = _TEXT | {"format": "binary"}
    form = {"multipart/form-data": {"schema": _object({"file": file})}}
    predict = _operation(
        "Predict rows",
        f"Takes up to {limits.rows:,} rows and {in_megabytes(limits.body_bytes)}. Every input "
        "must be there, with null for a missing value. Other fields are ignored.",
        predictions("Prediction"),
        rows(limits.rows),
    )
    upload = _operation(
        "Predict a file",
        f"Takes a table of up to {in_megabytes(limits.upload_bytes)} as the form field 'file', and "
        "gives it back with predictions. The header Tepal-Warnings holds a JSON list.",
        {"*/*": {"schema": file}},
        form,
    )
    check = _operation(
        "Check a file for shift",
        "Whether a table's rows are like those of training, as `tepal check --json` gives it.",
        _json({"type": "object"}),
        form,
    )
    evaluate = _operation(
        "Score a labelled file",
        "The model's scores on a table with classes, as `tepal evaluate --json` gives them.",
        _json({"type": "object"}),
        form,
    )
    explain = _operation(
        "Explain one row",
        "The prediction, with how much each input adds to the probability of the class `towards`, "
        "and whether the row is unlike those of training.",
        predictions("Explanation"),
        rows(1),
    )
    about = "Its inputs, classes, class summaries and expected scores."
    health = _operation("Check the server", "Needs no token.", _json(_object({"status": _TEXT})))
    return {
        "/predict": {"post": predict | _query("coverage")},
        "/predict/file": {
            "post": upload
            | _query("format", "explain", "coverage", "columns", *_READING, "for_excel")
        },
        "/explain": {"post": explain | _query("coverage")},
        "/check/file": {"post": check | _query(*_READING)},
        "/evaluate/file": {"post": evaluate | _query("by", *_READING)},
        "/model": {"get": _operation("Describe the model", about, _json({"type": "object"}))},
        "/health": {"get": health | {"security": []}},
    }


def openapi_of(model: Json, limits: Limits, *, has_token: bool) -> Json:
    """`model` is the description that `/model` gives."""
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Predict {model['target']}", "version": __version__},
        "paths": _paths(model, limits),
        "components": {
            "schemas": _schemas(model),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if has_token else [],
    }
