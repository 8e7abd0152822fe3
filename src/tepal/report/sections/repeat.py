"""How to repeat the run, and how to use its model."""

from tepal.decision.costs import is_by_class
from tepal.mentions import as_flag
from tepal.options import TABLE_KEYS, RunOptions, TableOptions, flags_of, given
from tepal.record.record import Record
from tepal.report.blocks import Block, Section, TextBlock
from tepal.wording import shell_word


def command_of(record: Record) -> str | None:
    """None if only a study file can say what was done."""
    study, run = record.study, record.study.runs[0]
    asked = {name: value for name, value in given(study).items() if name in TABLE_KEYS} | given(run)
    asked.pop("ensembles", None)
    if models := asked.pop("models", None):
        if not run.ensembles or any(each.keys() != {"family"} for each in models):
            return None
        asked["models"] = ",".join(each["family"] for each in models)
    if costs := asked.get("cost"):
        if is_by_class(costs):
            return None
        asked["cost"] = ",".join(f"{name}={value:.12g}" for name, value in costs.items())
    for comparison in record.comparisons[:1]:
        if "test" in comparison.checks:
            asked["test"] = comparison.test_name or "TABLE"
    flags = {each.name for each in flags_of(TableOptions, RunOptions)}
    if asked.keys() - flags or isinstance(run.folds, list) or len(study.runs) > 1:
        return None
    command = "compare" if record.comparisons else "explore"
    words = ["tepal", command, record.table.file_name or "TABLE"]
    for name, value in asked.items():
        for each in value if isinstance(value, list) else [value]:
            words += [as_flag(name)] if each is True else [as_flag(name), str(each)]
    return " ".join(map(shell_word, words))


def repeat_section(record: Record) -> Section:
    trained, command = bool(record.comparisons), command_of(record)
    again = "tepal study study.toml" + ("" if record.table.file_name else " --data TABLE")
    commands = [("From this report's folder", again)] * trained
    commands += [("From the table's folder", command)] if command else []
    facts = [
        ("Seed", str(record.study.runs[0].seed)),
        ("Table SHA-256", record.table.sha256),
        ("Versions", ", ".join(f"{name} {version}" for name, version in record.versions.items())),
    ]
    uses = [
        ("Predict new rows", "tepal predict model.tepal new_rows.csv"),
        ("Serve an API and a web page", "tepal serve model.tepal"),
        ("In Python", 'tepal.load("model.tepal").predict(rows)'),
    ]
    blocks: list[Block] = [TextBlock("Run it again", commands=commands, width="half")]
    if trained:
        blocks.append(TextBlock("Use the model", commands=uses, width="half"))
    elif command:
        onward = [("Tune and compare classifiers", command.replace("explore", "compare", 1))]
        blocks.append(TextBlock("Next", commands=onward, width="half"))
    return Section("repeat", "Repeat it", "", [*blocks, TextBlock(facts=facts)])
