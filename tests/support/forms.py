"""An admin page's form, as a browser would send it."""

from collections import defaultdict
from html.parser import HTMLParser


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._select = defaultdict(list), None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "select":
            self._select = given.get("name")
        elif tag == "option" and "selected" in given:
            self.values[self._select].append(given["value"])
        elif tag == "input" and "name" in given:
            is_tick = given.get("type") == "checkbox"
            if not is_tick or "checked" in given:
                self.values[given["name"]].append(given.get("value") or ("on" if is_tick else ""))


def filled_in(answer):
    controls = _Controls()
    controls.feed(answer.text)
    return {name: values for name, values in controls.values.items() if name}


class OpenForm:
    """It was drawn when this was made, and again by each answer that stays on the page."""

    def __init__(self, client, address):
        self.client, self.address = client, address
        self.values = filled_in(client.get(address))

    def send(self, **typed):
        values = {name: value for name, value in (self.values | typed).items() if value is not None}
        answer = self.client.post(self.address, values)
        if answer.status_code == 200:
            self.values = filled_in(answer)
        return answer

    def is_refused(self, **typed):
        return "has changed since the page was opened" in self.send(**typed).text
