from wes_site.setup.spreadsheets.base import Subject
from wes_site.setup.spreadsheets.devices import Devices
from wes_site.setup.spreadsheets.floor import Locations, Paths
from wes_site.setup.spreadsheets.lines import Lines
from wes_site.setup.spreadsheets.orders import Orders
from wes_site.setup.spreadsheets.products import Products
from wes_site.setup.spreadsheets.receipts import Receipts
from wes_site.setup.spreadsheets.stock.subject import Stocks

# In the order of setting up: each may refer to those before it.
SUBJECTS: dict[str, Subject] = {
    one.name: one for one in (Locations(), Paths(), Devices(), Products(), Stocks(), Lines(), Orders(), Receipts())
}
BY_LIST = {model._meta.label_lower: (subject, model) for subject in SUBJECTS.values() for model in subject.lists}
