"""Dispatch policies. To add one, name it here and in `Site.Policy`."""

from dispatch.policies.base import Job, Policy
from dispatch.policies.matching import matching
from dispatch.policies.weighted import weighted

POLICIES = {"matching": Policy(matching, ages=True), "weighted": Policy(weighted, ages=False)}

__all__ = ["POLICIES", "Job", "Policy"]
