from outbound.orders.models import Allocation, Order, OrderLine

__all__ = ["Allocation", "Order", "OrderLine"]
