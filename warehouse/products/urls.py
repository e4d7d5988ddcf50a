from django.urls import path

from warehouse.products import views

urlpatterns = [path("products/pictures/<slug:digest>.jpg", views.picture, name="product-picture")]
