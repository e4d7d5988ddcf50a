from django.contrib import admin
from django.urls import path, re_path

from wes_core.adminkit.logged import tracked
from wes_site.setup.views import exports, imports, lif, pages, site_file

staff = admin.site.admin_view
EXTENSION = r"\.(?P<extension>csv|xlsx)$"

urlpatterns = [
    path("admin/set-up/start", staff(pages.start), name="setup-start"),
    path("admin/set-up/check", staff(pages.check), name="setup-check"),
    path("admin/set-up/site-file", staff(tracked(site_file.site_file)), name="setup-site-file"),
    path("admin/set-up/site.json", staff(site_file.download), name="setup-site-download"),
    path("admin/set-up/layout-file", staff(tracked(lif.layout_file)), name="setup-lif"),
    path("admin/set-up/layout.lif.json", staff(lif.download), name="setup-lif-download"),
    path("admin/set-up/import/<slug:name>", staff(tracked(imports.import_table)), name="setup-import"),
    re_path(rf"^admin/set-up/template/(?P<name>\w+){EXTENSION}", staff(exports.template), name="setup-template"),
    re_path(rf"^admin/set-up/export/(?P<label>[\w.]+){EXTENSION}", staff(exports.export), name="setup-export"),
]
