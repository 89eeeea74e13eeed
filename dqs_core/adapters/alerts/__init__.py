"""Carries messages to webhooks and to Apprise's services."""

from dqs_core.adapters.alerts.courier import NetworkCourier

__all__ = ["NetworkCourier"]
