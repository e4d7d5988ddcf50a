from django import template

from wes_core.accounts.actors import name_of

register = template.Library()
register.filter(name_of)
