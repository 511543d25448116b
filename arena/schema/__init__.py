"""JSON Schema 2020-12, as far as tool and output schemas use it."""

from arena.schema.problems import schema_problems
from arena.schema.signature import fits_signature
from arena.schema.validation import violations
from arena.schema.values import same_json

__all__ = ["fits_signature", "same_json", "schema_problems", "violations"]
