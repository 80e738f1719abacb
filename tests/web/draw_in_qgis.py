"""Run by QGIS's own Python: draws each styled layer of a folder as NAME.png in another.

Every picture has a pixel for each cell of the folder's first raster.
"""

import os
import sys
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor


def draw(folder, out):
    ground = QgsRasterLayer(str(min(folder.glob("*.tif"))))
    for file in [*folder.glob("*.tif"), *folder.glob("*.gpkg")]:
        if not file.with_suffix(".qml").exists():
            continue
        layer = (QgsRasterLayer if file.suffix == ".tif" else QgsVectorLayer)(str(file))
        settings = QgsMapSettings()
        settings.setLayers([layer])
        settings.setDestinationCrs(ground.crs())
        settings.setOutputSize(QSize(ground.width(), ground.height()))
        settings.setExtent(ground.extent())
        settings.setBackgroundColor(QColor(0, 0, 0, 0))
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        job.renderedImage().save(str(out / f"{file.name}.png"))


if __name__ == "__main__":
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "PROJ_NETWORK": "OFF"}
    application = QgsApplication([], False)
    application.initQgis()
    draw(*map(Path, sys.argv[1:]))
