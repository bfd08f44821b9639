"""What the readers of the lists in config.yaml share."""

import yaml

TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class BadSetting(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {problem}")


def text_of(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise BadSetting(node, "this takes a plain value.")
    if node.tag.startswith("!"):
        raise BadSetting(node, "YAML reads a leading ! as a tag. Leave it out, or put the value in quotes.")
    return str(node.value).strip()
