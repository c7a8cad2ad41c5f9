import json

from tests.lived_in import order


def test_commands_work_in_the_project_named_and_else_in_the_default(sqlite_desk):
    def run(*arguments):
        return sqlite_desk.run(*arguments, check=True).stdout

    (sqlite_desk.home / "orders.jsonl").write_text(json.dumps(order("t", labelled=True)))
    run("projects", "add", "finance")
    run("ingest", "orders.jsonl", "--project", "finance")

    assert json.loads(run("status", "--json", "--project", "Finance"))["traces"] == 1
    assert json.loads(run("export", "--project", "finance"))["id"] == "t"
    assert run("projects", "list") == "default\t0\t0\nfinance\t1\t0\n"
    assert run("retention", "30", "--project", "finance") == "Workers erase traces after 30 days.\n"
    unknown = sqlite_desk.run("ingest", "orders.jsonl", "--project", "finnace")
    assert (unknown.returncode, "default, finance" in unknown.stderr) == (2, True)
