"""The scripted model goes by real names, since frameworks change behaviour by name."""

from arena.wire import CODECS

MOCK_MODELS = {wire: codec.provider.model for wire, codec in CODECS.items()}
REASONING_MODELS = {wire: codec.provider.reasoning_model for wire, codec in CODECS.items()}
"""For items whose script reasons: a framework may keep reasoning only for a model that has it."""
FALLBACK_MODELS = {wire: codec.provider.fallback_model for wire, codec in CODECS.items()}
