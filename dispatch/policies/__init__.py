"""Dispatch policies. To add one, name it here and in `Site.Policy`."""

from dispatch.policies.base import Job, Policy
from dispatch.policies.weighted import weighted

POLICIES: dict[str, Policy] = {"weighted": weighted}

__all__ = ["POLICIES", "Job", "Policy"]
