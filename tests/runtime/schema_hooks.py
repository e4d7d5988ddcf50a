"""Loaded by schemathesis. The server calls the addresses that it is given, so none may be a made-up one."""

import os

import schemathesis


def _kept_local(value):
    if isinstance(value, list):
        return list(map(_kept_local, value))
    if isinstance(value, dict):
        local = os.environ["OWN_ADDRESS"]
        return {key: local if str(key).endswith("url") else _kept_local(inner) for key, inner in value.items()}
    return value


@schemathesis.hook
def before_call(context, case, kwargs):
    case.body = _kept_local(case.body)
