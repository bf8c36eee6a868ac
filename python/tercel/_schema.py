"""Pickles from release 0.1.0 look for these two functions here."""

from .json import schema as schema
from .json import schema_components as schema_components
