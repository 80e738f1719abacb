"""Writing vector layers."""

import errno
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio.crs import CRS


def add_layer(
    path: Path,
    layer: str,
    kind: str,
    geometries: Sequence[shapely.Geometry],
    fields: Mapping[str, Any],
    crs: CRS,
) -> None:
    """Add a layer of this `kind` of geometry to a GeoPackage, which is made if need be."""
    import pyogrio

    # Written elsewhere first, because pyogrio takes a path apart at any ! in it.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.gpkg")
        if path.exists():
            shutil.copyfile(path, copy)
        try:
            pyogrio.raw.write(
                str(copy),
                shapely.to_wkb(np.array(geometries, dtype=object)),
                [np.asarray(values) for values in fields.values()],
                list(fields),
                layer=layer,
                driver="GPKG",
                geometry_type=kind,
                promote_to_multi=kind.startswith("Multi"),
                crs=crs.to_wkt(),
                # Version 1.4 makes older releases of QGIS warn.
                dataset_options=None if path.exists() else {"VERSION": "1.2"},
            )
            # The spatial index is written last, and GDAL only logs it if that fails.
            if not pyogrio.read_info(copy, layer=layer)["capabilities"]["fast_spatial_filter"]:
                raise pyogrio.errors.DataSourceError("its index is missing")
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            cause = f"{path.name} could not be made in {copy.parents[1]}, which may be full"
            raise OSError(errno.ENOSPC, f"{cause} ({str(error)[-80:]})") from error
        shutil.copyfile(copy, path)
