"""The schema files themselves, as an editor or another validator meets them."""

import json
from functools import cache
from itertools import product

import pytest
from check_jsonschema.cli import main as check_jsonschema
from click.testing import CliRunner
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012
from ruamel.yaml import YAML
from support.paths import EXAMPLES, ROOT, VALID

from fairness_card.card import views
from fairness_card.card.format import FIRST, FORMATS, MODALITIES, PROFILES
from fairness_card.card.parse import load_document
from fairness_card.card.scalars import native
from fairness_card.files import SCHEMAS
from fairness_card.findings import CannotRunError

FORMAT = FORMATS["1.1"]
FOLDER = FORMAT.folder
PAIRS = [f"{modality}.{profile}" for modality, profile in product(MODALITIES, PROFILES)]
FILES = {path.name: json.loads(path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("*.json"))}


@cache
def registry_of(folder):
    files = {path.name: json.loads(path.read_text(encoding="utf-8")) for path in folder.glob("*.json")}
    return Registry().with_resources((name, Resource.from_contents(text)) for name, text in files.items())


REGISTRY = registry_of(FOLDER)
KEYWORDS = {
    *("$schema", "$ref", "$defs", "title", "description", "examples", "type", "enum", "const", "format"),
    *("allOf", "anyOf", "not", "if", "then", "else", "items", "contains", "minItems", "maxItems", "pattern"),
    *("properties", "patternProperties", "additionalProperties", "propertyNames", "required"),
    *("dependentRequired", "dependentSchemas", "minProperties", "maxProperties"),
    *("minimum", "maximum", "exclusiveMinimum"),
}


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for part in DRAFT202012.subresources_of(schema):
            yield from subschemas(part)


def closed_objects(schema):
    return [part for part in subschemas(schema) if part.get("additionalProperties") is False]


def accepted_by_check_jsonschema(schema, card):
    result = CliRunner().invoke(check_jsonschema, ["--schemafile", str(schema), "-o", "json", str(card)])
    return json.loads(result.stdout)["status"] == "ok"


@pytest.mark.parametrize("path", sorted(SCHEMAS.glob("*/*.json")), ids=lambda path: path.name)
def test_a_file_is_plain_json_schema_with_relative_references(path):
    schema = json.loads(path.read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    for part in subschemas(schema):
        assert set(part) <= KEYWORDS
        if "$ref" in part:
            registry_of(path.parent).resolver(path.name).lookup(part["$ref"])


def test_every_field_has_a_description_and_a_valid_example():
    fields = 0
    for name, schema in FILES.items():
        for section in closed_objects(schema):
            assert section["patternProperties"] == {"^x-": True}
            for key, field in section["properties"].items():
                if field is True:  # a section that a claims file leaves unchecked
                    continue
                home = name
                while set(field) == {"$ref"}:
                    ref, home = field["$ref"], field["$ref"].partition("#")[0] or home
                    field = REGISTRY.resolver(home).lookup(ref).contents
                assert field["description"].endswith("."), f"{name}: {key}"
                assert field["examples"], f"{name}: {key}"
                checker = Draft202012Validator({"$ref": home}, registry=REGISTRY)
                resolver = REGISTRY.resolver(home)
                for example in field["examples"]:
                    assert not list(checker.descend(example, field, resolver=resolver)), f"{name}: {key}"
                fields += 1
    assert fields > 200


def test_a_claims_file_knows_every_section_of_a_card():
    assert set(FILES["claims.schema.json"]["properties"]) == set(FILES["core.schema.json"]["properties"])


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize(
    ("version", "card"), [("1.0", ROOT / "tests/released/run"), ("1.1", EXAMPLES / "intersectional")]
)
def test_check_jsonschema_takes_a_card_under_its_own_entry_only(pair, version, card):
    accepted = accepted_by_check_jsonschema(
        FORMATS[version].folder / f"{pair}.schema.json", card / "card.yaml"
    )
    assert accepted == (pair == "text.academic-audit")


@pytest.mark.parametrize("pair", PAIRS)
def test_check_jsonschema_takes_each_valid_card_under_its_own_version(pair, tmp_path):
    card, raised = VALID / f"{pair}.yaml", tmp_path / "card.yaml"
    raised.write_text(card.read_text().replace('schema_version: "1.0"', 'schema_version: "1.1"'))
    assert accepted_by_check_jsonschema(FIRST.folder / f"{pair}.schema.json", card)
    assert accepted_by_check_jsonschema(FOLDER / f"{pair}.schema.json", raised)


@pytest.mark.slow
def test_a_bundle_alone_is_enough_for_check_jsonschema(tmp_path):
    schema = tmp_path / "bundle.json"
    schema.write_text(json.dumps(FIRST.schema("text", "academic-audit")))
    assert accepted_by_check_jsonschema(schema, VALID.parent / "placeholder/pass.yaml")
    assert not accepted_by_check_jsonschema(schema, VALID.parent / "placeholder/fail.yaml")


@pytest.mark.parametrize("pair", PAIRS)
def test_a_bundle_finds_what_its_entry_file_finds(pair):
    bundled = Draft202012Validator(FORMAT.schema(*pair.split(".")), registry=Registry())
    entry = Draft202012Validator({"$ref": f"{pair}.schema.json"}, registry=REGISTRY)
    for path in (VALID / f"{pair}.yaml", VALID.parent / "key-missing/fail-served.yaml"):
        card = json.loads(json.dumps(YAML(typ="safe").load(path), default=str))
        card["schema_version"] = FORMAT.version
        errors = [sorted((e.json_path, e.message) for e in v.iter_errors(card)) for v in (bundled, entry)]
        assert errors[0] == errors[1]
        assert bool(errors[0]) == (path.parent != VALID)


def test_a_bundle_holds_a_setting_to_its_range():
    card = native(load_document(VALID / "text.academic-audit.yaml").data)
    card["decoding"]["regimes"][0]["top_p"], card["schema_version"] = 1.5, FORMAT.version
    errors = Draft202012Validator(FORMAT.schema("text", "academic-audit")).iter_errors(card)
    assert [error.json_path for error in errors] == ["$.decoding.regimes[0].top_p"]


def test_there_is_no_bundle_for_an_unknown_modality():
    with pytest.raises(CannotRunError, match="did you mean image"):
        FORMAT.schema("images", "academic-audit")


@pytest.mark.parametrize(
    ("view", "ref", "prose"),
    [
        (views.TableEntry, "tables.schema.json#/$defs/table", {"description", "surrogate", "version"}),
        (views.Column, "tables.schema.json#/$defs/column", set()),
        (views.Counts, "tables.schema.json#/$defs/table/properties/counts", set()),
        (views.Metric, "metrics.schema.json#/$defs/metric", {"definition", "aspect"}),
        (views.Compute, "metrics.schema.json#/$defs/measure", {"resolved_target", "report", "term"}),
        (views.StepEntry, "steps.schema.json", set()),
        (views.Unpivot, "steps.schema.json#/properties/unpivot", set()),
        (views.Pivot, "steps.schema.json#/properties/pivot", set()),
        (views.Join, "steps.schema.json#/properties/join", set()),
        (views.Aggregate, "steps.schema.json#/properties/aggregate", set()),
        (views.Quantity, "quantities.schema.json#/$defs/quantity", set()),
        (views.Claim, "quantities.schema.json#/$defs/claim", {"description", "interval", "printed"}),
        (views.Printed, "documents.schema.json#/$defs/printed", set()),
        (views.DecisionRule, "quantities.schema.json#/$defs/rule", {"rationale"}),
    ],
)
def test_a_view_has_every_key_that_bears_on_a_number(view, ref, prose):
    defined = REGISTRY.resolver().lookup(ref).contents
    fields = {field.alias or name: field for name, field in view.model_fields.items()}
    assert set(fields) - prose == set(defined["properties"]) - prose
    always_there = {*defined.get("required", ()), "compute", "column"}  # `Metric` fills these in
    if view is views.DecisionRule:  # only a rule with `flag_if` gets a view
        always_there |= {"flag_if", *defined["dependentRequired"]["flag_if"]}
    assert {key for key, field in fields.items() if field.is_required()} <= always_there
