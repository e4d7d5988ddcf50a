from typing import Any

from django import template

from wes_site.setup import steps
from wes_site.setup.access import WRITE, may
from wes_site.setup.spreadsheets.subjects import BY_LIST

register = template.Library()
register.simple_tag(steps.is_set_up, name="is_set_up")


@register.inclusion_tag("setup/steps.html")
def first_steps(user: Any) -> dict[str, Any]:
    return {"steps": steps.steps_for(user)}


@register.inclusion_tag("setup/list_buttons.html")
def file_buttons(changelist: Any, user: Any) -> dict[str, Any]:
    if (label := changelist.opts.label_lower) not in BY_LIST or changelist.is_popup:
        return {}
    subject = BY_LIST[label][0]
    query = changelist.get_query_string()
    return {"subject": subject, "label": label, "query": query, "may_import": may(user, WRITE, subject.model)}
