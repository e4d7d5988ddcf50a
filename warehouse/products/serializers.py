from base64 import b64decode
from io import BytesIO
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.fields import empty

from warehouse.products import pictures, rules
from warehouse.products.models import Sku
from wes_core.api.serializers import BoundedList, Code, ModelInput, TextOrNull
from wes_core.errors import Refusal
from wes_core.spreadsheets.cells import ROUNDED

MOST_BARCODES = 100


class BarcodeField(Code):
    def run_validation(self, data: Any = empty) -> Any:
        text = super().run_validation(data)
        if isinstance(data, float) or ROUNDED.fullmatch(text) or rules.is_rounded(text):
            raise serializers.ValidationError(_("This barcode has been rounded as a number. Give it as text."))
        return text


class SkuInput(ModelInput):
    barcodes = BoundedList(
        BarcodeField(), MOST_BARCODES, required=False, help_text="They replace those that it has. None names two SKUs."
    )

    class Meta:
        model = Sku
        fields = ["sku", "name", "barcodes", "unit", "image_url"]
        extra_kwargs = {
            "name": {"help_text": "What the picker reads."},
            "unit": {"help_text": "What a quantity of 1 is, such as `box`."},
            "image_url": {"help_text": "A picture that the pickers' browsers can reach."},
        }

    def validate_barcodes(self, barcodes: list[str]) -> list[str]:
        return list(dict.fromkeys(barcodes))


class SkuUploadInput(SkuInput):
    image = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="A picture in Base64 or as a `data:` address. Berthline serves it in place of `image_url`.",
    )

    class Meta(SkuInput.Meta):
        fields = [*SkuInput.Meta.fields, "image"]

    def validate_image(self, text: str) -> str:
        try:
            return text and pictures.shrunk(BytesIO(b64decode(text.rpartition(",")[2])))
        except ValueError:
            raise serializers.ValidationError(_("This is not Base64.")) from None
        except Refusal as refusal:
            raise serializers.ValidationError(refusal.detail) from None


class SkuSerializer(serializers.ModelSerializer):
    name = TextOrNull(help_text="What the picker reads.")
    barcodes = serializers.ListField(child=serializers.CharField(), help_text="As they were given.")
    unit = TextOrNull(help_text="What a quantity of 1 is.")
    image_url = TextOrNull(help_text="The address of its picture.")
    has_image = serializers.BooleanField(source="picture_digest", help_text="Whether a picture has been uploaded.")

    class Meta:
        model = Sku
        fields = [*SkuInput.Meta.fields, "has_image"]
