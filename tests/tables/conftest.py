import pytest


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a few kilobytes span many blocks and jobs."""
    monkeypatch.setattr("tercel._tables.blocks.BLOCK_SIZE", 700)
    monkeypatch.setattr("tercel._tables.writing.JOB_SIZE", 400)
