"""Which exit an outbound task gets when it names none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dispatch.models import ExitRule, ExitShare
from dispatch.tasks.rules.rotation import take_turn
from warehouse.layout import Layout
from warehouse.models import Kind
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core.db.bulk import Rows
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput


@prepared
def _rules() -> QuerySet[ExitRule, Any]:
    return ExitRule.objects.order_by("position", "id").values_list("id", "key")


@prepared
def _shares() -> QuerySet[ExitShare]:
    return ExitShare.objects.order_by("id")


def _is_exit(floor: Layout, code: str) -> bool:
    return code in floor.places and floor[code].kind == Kind.EXIT


class Rotation:
    """Use under the write lock. The turns commit with the tasks that took them, so a refused request takes none."""

    def __init__(self, site: Site) -> None:
        self.site, self.floor = site, layout(site)
        self.rules, self.shares = _rules(), Rows(_shares())
        self.of_rule: defaultdict[int, list[ExitShare]] = defaultdict(list)
        for share in self.shares:
            if _is_exit(self.floor, share.exit_id):
                self.of_rule[share.rule_id].append(share)

    def next_exit(self, start: str | None, container_type: str) -> tuple[str, int | None]:
        """The exit, and the rule that gave it. With all of a rule's exits disabled, the task waits for one of them."""
        roadway = self.floor[start].roadway if start else ""
        shares = next((self.of_rule[rule_id] for rule_id, key in self.rules if key in roadway), [])
        if not (fitting := [one for one in shares if self.floor[one.exit_id].takes(container_type)]):
            default = self.site.default_exit
            fitting = [] if _is_exit(self.floor, default) and self.floor[default].takes(container_type) else shares
        if fitting:
            share = take_turn([one for one in fitting if self.floor[one.exit_id].enabled] or fitting)
            share.tasks += 1
            return share.exit_id, share.rule_id
        if not _is_exit(self.floor, code := self.site.default_exit):
            message = _(
                "The task names no end_point, no exit rule applies, and the default exit %(code)s does not exist."
            )
            raise BadInput("no_exit", message % {"code": code})
        return code, None

    def hand_on(self, rule_id: int, old_exit: str, new_exit: str) -> None:
        for share in self.of_rule[rule_id]:
            share.tasks = max(0, share.tasks + (share.exit_id == new_exit) - (share.exit_id == old_exit))

    def save(self) -> None:
        self.shares.save()


@writing()
def load_rules(wanted: Mapping[str, Mapping[str, int]]) -> None:
    """Replaces all rules: each roadway key, in order, with its exits' weights. An unchanged rule keeps its turn."""
    floor = layout()
    for key, weights in wanted.items():
        for code in weights:
            if not _is_exit(floor, code):
                raise BadInput(
                    "no_exit", _("The rule %(key)s names %(code)s, which is not an exit.") % {"key": key, "code": code}
                )
    ExitRule.objects.exclude(key__any_of=wanted).delete()
    for position, (key, weights) in enumerate(wanted.items(), 1):
        rule = ExitRule.objects.update_or_create(key=key, defaults={"position": position})[0]
        set_shares(rule, [ExitShare(exit_id=code, weight=weight) for code, weight in weights.items()])


@writing()
def set_shares(rule: ExitRule, shares: Sequence[ExitShare]) -> None:
    """Each exit keeps its own count. A change restarts the rotation, where old credits would favour one exit."""
    stored = ExitShare.objects.filter(rule=rule).order_by("id")
    if [(share.exit_id, share.weight) for share in stored] == [(share.exit_id, share.weight) for share in shares]:
        return
    counts = {share.exit_id: share.tasks for share in stored}
    for share in shares:
        share.rule, share.credit, share.tasks = rule, 0, counts.get(share.exit_id, 0)
    # Exits may swap rows, and the database checks their uniqueness row by row.
    stored.delete()
    ExitShare.objects.bulk_create(shares)
