"""Annotations as data: `tercel.inspect`'s descriptions, and JSON Schemas."""
