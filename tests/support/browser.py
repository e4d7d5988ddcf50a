from tests.support.server import PASSWORD


def log_in(page, address, path="/", name="admin", password=PASSWORD):
    page.goto(address + path)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(address + path)
