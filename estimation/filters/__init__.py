"""The best few filters from a catalogue, for a lamp, a sensor and a kind of paint."""

from .choice import ExposureLimits, FilterSet, choose_filters, filter_system

__all__ = ["ExposureLimits", "FilterSet", "choose_filters", "filter_system"]
