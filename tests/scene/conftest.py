import pytest
from scene_files import SceneFolder


@pytest.fixture
def folder(tmp_path):
    return SceneFolder(tmp_path)
