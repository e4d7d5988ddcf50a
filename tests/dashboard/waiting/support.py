import html
import re

from django.test import TestCase
from django.utils.html import strip_tags


class Desk:
    def __init__(self, client):
        self.client = client

    def source(self, path):
        answer = self.client.get(path)
        assert answer.status_code == 200, path
        return answer.content.decode()

    def text(self, path):
        return " ".join(html.unescape(strip_tags(self.source(path).replace("<", " <"))).split())

    def offers(self, path):
        """The address of each fix on the page, by action."""
        found = re.findall(r'href="([^"]+)" data-fix="([^"]+)"', self.source(path))
        return {action: html.unescape(url) for url, action in reversed(found)}

    def attempt(self, url, **values):
        with TestCase.captureOnCommitCallbacks(execute=True):
            return self.client.post(url, values)

    def do(self, url, **values):
        answer = self.attempt(url, **values)
        assert answer.context.get("is_done"), answer.content.decode()

    def fix(self, chain, action, **values):
        self.do(
            next(fix["url"] for link in chain["links"] for fix in link["fixes"] if fix["action"] == action), **values
        )


def why(site, path):
    (chain,) = site.get(f"/waiting/{path}")["chains"]
    return chain


def steps(chain):
    return [(link["kind"], link["cause"]) for link in chain["links"]]


def root(chain):
    last = chain["links"][-1]
    return last["kind"], last["code"], last["cause"]


def actions(chain):
    return [fix["action"] for fix in chain["links"][-1]["fixes"]]
