import re
from dataclasses import fields

import yaml

from actors.common.settings import Settings
from friday.cli import main
from friday.tree import ACTORS
from ops import tool_table
from tests.support.process import ROOT

PAGES = {path.name: path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def test_the_table_of_tools_is_the_catalogues():
    assert PAGES["commands.md"] == tool_table.page()


def test_every_setting_command_and_actor_is_described():
    settings = [field.name for field in fields(Settings) if not field.name.endswith("_dir")]
    assert [name for name in settings if f"`{name}`" not in PAGES["configuration.md"]] == []
    assert [name for name in main.commands if f"`friday {name}" not in PAGES["commands.md"]] == []
    assert [name for name in ACTORS if f"── {name} " not in PAGES["architecture.md"]] == []


def test_links_lead_somewhere():
    linked = {name for text in PAGES.values() for name in re.findall(r"\]\((?:docs/)?([\w-]+\.md)", text)}
    assert linked == PAGES.keys() - {"README.md"} | {"CHANGELOG.md"}


def test_the_yaml_examples_load(local):
    local.data.mkdir()
    local.env["FRIDAY_DISCORD_TOKEN"] = "a-token"
    examples = [
        found
        for page in (
            "configuration.md",
            "automation.md",
            "remote-questions.md",
            "shell.md",
            "machines.md",
            "monitoring.md",
            "inbound.md",
        )
        for found in re.findall(r"(?s)```yaml\n(.*?)```", PAGES[page])
    ]
    configs = [example for example in examples if isinstance(yaml.safe_load(example), dict)]
    assert len(configs) >= 3
    for config in configs:
        (local.data / "config.yaml").write_text(config)
        assert local.cli("remote", "status").stderr == ""
