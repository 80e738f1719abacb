"""A forecast's window as it travels to a cluster's workers, which cannot read its files."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from emberline.spread.forecast_inputs import FireWindow


class RemoteWindow:
    """All that burning needs. The fuel's small files go as bytes, since each weather reads them."""

    def __init__(self, scene: FireWindow) -> None:
        landscape, fire = replace(scene.landscape, source=None), replace(scene.fire, source=None)
        fuel = scene.fuel.model_copy(update={"history": None})  # Its `station` has the numbers.
        self._scene = replace(scene, landscape=landscape, fire=fire, fuel=fuel, asked=None)
        self._files = {name: path.read_bytes() for name, path in fuel if isinstance(path, Path)}

    def unpack(self) -> FireWindow:
        """Its files last as long as this object."""
        self._folder = TemporaryDirectory(prefix="emberline-")
        paths = {name: Path(self._folder.name, name) for name in self._files}
        for name, path in paths.items():
            path.write_bytes(self._files[name])
        return replace(self._scene, fuel=self._scene.fuel.model_copy(update=paths))
