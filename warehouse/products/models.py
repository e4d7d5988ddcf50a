from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from wes_core import limits
from wes_core.db.fields import optional_text, validate_code, validate_http_url


class Sku(models.Model):
    """Stock and orders name a SKU by its text, and need no entry here."""

    sku = models.CharField(_("SKU"), primary_key=True, max_length=limits.CODE_LENGTH, validators=[validate_code])
    name = models.CharField(_("name"), max_length=limits.TEXT_LENGTH, blank=True, default="")
    unit = optional_text(_("unit"))
    barcodes = models.JSONField(_("barcodes"), default=list, blank=True)
    image_url = models.CharField(
        _("address of a picture"), max_length=2000, blank=True, default="", validators=[validate_http_url]
    )
    picture_digest = models.CharField(_("uploaded picture"), max_length=32, blank=True, default="", db_index=True)

    class Meta:
        verbose_name = _("product")
        verbose_name_plural = _("products")

    def __str__(self) -> str:
        return self.sku

    @property
    def picture_url(self) -> str:
        """An uploaded picture comes first: it shows on a network that reaches nothing but Berthline."""
        return reverse("product-picture", args=[self.picture_digest]) if self.picture_digest else self.image_url


class Picture(models.Model):
    """In the database, so that backups and every server have it."""

    sku = models.OneToOneField(Sku, models.CASCADE, primary_key=True, related_name="+")
    jpeg = models.TextField()  # In Base64, since a backup is JSON.

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.sku_id


class Barcode(models.Model):
    """The index of `Sku.barcodes`. Its key keeps one barcode from naming two SKUs, however it is spelt."""

    key = models.TextField(primary_key=True)
    sku = models.ForeignKey(Sku, models.CASCADE, related_name="+")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
