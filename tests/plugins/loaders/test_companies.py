import json
from pathlib import Path

import pytest

CLEAN = "company,domain,expected_classification\nCafé Nord,nord.example,AI_NATIVE\nNA,na.example,\n"


def tasks(cli, *overrides):
    result = cli("tasks", "dataset=companies", *overrides)
    assert result.code == 0, result.err
    return [(task["id"], task["question"], task["gold"]) for task in map(json.loads, result.out.splitlines())]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").encode("cp1252"),
        f"Accounts to research,,\n,,\n{CLEAN},,\n".encode(),
        "Website,Name,Label\nhttps://www.Nord.example/, Café Nord ,ai-native\nna.example,NA\n".encode(),
    ],
)
def test_a_file_gives_the_same_companies_however_it_was_saved(saved, cli):
    Path("companies.csv").write_bytes(saved)
    assert tasks(cli, "dataset.path=companies.csv") == [
        ("nord.example", "How far has Café Nord (nord.example) adopted AI?", ["AI_NATIVE"]),
        ("na.example", "How far has NA (na.example) adopted AI?", []),
    ]


def test_one_company_on_the_command_line(cli):
    assert tasks(cli, "dataset.company=37", "dataset.domain=www.37.example") == [
        ("37.example", "How far has 37 (37.example) adopted AI?", [])
    ]


def test_a_repeated_domain_is_kept_and_reported(cli):
    Path("companies.csv").write_text("company,domain\nA,a.example\nA Cloud,a.example\n")
    assert "row 3 repeats the domain" in cli("tasks", "dataset=companies", "dataset.path=companies.csv").err
    assert [task[0] for task in tasks(cli, "dataset.path=companies.csv")] == ["a.example", "a.example-2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("company,domain\nA,a.example\nB,\n", "row 3 has no domain"),
        ("company,domain\nA,localhost\n", "row 2 has the domain 'localhost'"),
        ("company,domain\nA,192.0.2.1\n", "row 2 has the domain"),
        ("company,domain,label\nA,a.example,NATIVE\n", "row 2 has the label 'NATIVE'"),
        ("company,site\nA,a.example\n", "dataset.columns.domain=NAME"),
    ],
)
def test_a_bad_row_is_refused_by_its_place(text, message, cli):
    Path("companies.csv").write_text(text)
    result = cli("tasks", "dataset=companies", "dataset.path=companies.csv")
    assert result.code == 2
    assert message in " ".join(result.err.split())


@pytest.mark.parametrize(
    "given", [[], ["dataset.company=A"], ["dataset.path=c.csv", "dataset.domain=a.example"]]
)
def test_companies_come_from_exactly_one_place(given, cli):
    result = cli("tasks", "dataset=companies", *given)
    assert result.code == 2
    assert "one of two ways" in result.err


def test_the_public_sample_loads_and_is_not_in_the_prompt(cli, public_data):
    loaded = tasks(cli, f"dataset.path={public_data / 'ai-adoption-companies' / 'sample_companies.csv'}")
    prompt = (Path(__file__).parents[3] / "plugins" / "solvers" / "company.md").read_text().lower()
    assert len(loaded) == 6
    assert not any(domain.partition(".")[0] in prompt for domain, _, _ in loaded)
