from tests.kb.conftest import store

__all__ = ["store"]
