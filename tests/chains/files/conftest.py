import pytest

import chains


@pytest.fixture
def load(tmp_path):
    """Read this text, or these bytes, as a file."""

    def read(content, suffix=".csv", **options):
        path = tmp_path / f"game{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return chains.read(path, **options)

    return read


@pytest.fixture
def refusal(load):
    """The message with which a file is refused. It always begins with the file's name."""

    def message(content, suffix=".csv", **options):
        with pytest.raises(chains.ChainError) as caught:
            load(content, suffix, **options)
        assert f"game{suffix}: " in str(caught.value)
        return str(caught.value)

    return message
