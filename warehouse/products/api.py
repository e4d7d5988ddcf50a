from django.db.models import QuerySet
from django_filters import rest_framework as filters
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.products import serializers, services
from warehouse.products.models import Sku
from wes_core.api.schema import creates
from wes_core.api.views import RecordViewSet


class SkuFilter(filters.FilterSet):
    barcode = filters.CharFilter(method="scanned", help_text="Only the SKU that this scan names.")

    def scanned(self, skus: QuerySet[Sku], name: str, barcode: str) -> QuerySet[Sku]:
        return skus.filter(sku=services.identify(barcode))


class Skus(RecordViewSet):
    """The products, as pickers see and scan them. Stock and orders may also name a SKU that is not listed."""

    queryset = Sku.objects.all()
    serializer_class = serializers.SkuSerializer
    filterset_class = SkuFilter
    lookup_field = "sku"

    @creates("Skus", serializers.SkuUploadInput, serializers.SkuSerializer)
    def create(self, request: Request) -> Response:
        """Adds a SKU, or changes the fields that are given. An empty text or list clears a field."""
        return self.create_from(serializers.SkuUploadInput, services.store, key="sku")

    def destroy(self, request: Request, sku: str) -> Response:
        """Takes it off the list. Its stock and orders stay."""
        services.delete([self.get_object().sku])
        return Response(status=204)
