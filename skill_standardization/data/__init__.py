"""Hosts, vocabularies, thresholds, limits and schemas, stored as JSON files in this directory."""

import json
import os
from functools import cache
from typing import Any


@cache
def load(name: str) -> Any:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.json"), "rb") as file:
        return json.load(file)


@cache
def get_limit(name: str) -> int:
    return int(load("limits")[name])
