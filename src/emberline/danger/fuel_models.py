"""The fuel models of the National Fire Danger Rating System: 20 of 1978, and 5 of version 4.

The values are those of the US Forest Service's FireFamilyPlus and NFDRS4.
"""

from typing import NamedTuple


class NfdrsFuelModel(NamedTuple):
    """A fuel bed, in the system's own units. A surface-to-volume ratio of 0 marks no such fuel."""

    tons_per_acre: tuple[float, float, float, float, float, float]
    """The 1-, 10-, 100- and 1000-hour dead classes, then the woody and herbaceous live ones."""
    surface_per_ft: tuple[float, float, float]
    """The 1-hour, woody and herbaceous classes."""
    depth_ft: float
    extinction_pct: float
    heat_btu_lb: float
    highest_sc: float
    wind_factor: float
    drought_tons_per_acre: float = 0.0
    """The dead fuel that the deepest drought adds."""


FUEL_MODELS = {
    # Western annual grass
    "A": NfdrsFuelModel((0.2, 0, 0, 0, 0, 0.3), (3000, 0, 3000), 0.8, 15, 8000, 301, 0.6),
    # California chaparral
    "B": NfdrsFuelModel((3.5, 4, 0.5, 0, 11.5, 0), (700, 1250, 0), 4.5, 15, 9500, 58, 0.5),
    # Pine and grass savanna
    "C": NfdrsFuelModel((0.4, 1, 0, 0, 0.5, 0.8), (2000, 1500, 2500), 0.75, 20, 8000, 32, 0.4),
    # Southern rough
    "D": NfdrsFuelModel((2, 1, 0, 0, 3, 0.75), (1250, 1500, 1500), 2, 30, 9000, 68, 0.4),
    # Hardwood litter, winter
    "E": NfdrsFuelModel((1.5, 0.5, 0.25, 0, 0.5, 0.5), (2000, 1500, 2000), 0.4, 25, 8000, 25, 0.4),
    # Intermediate brush
    "F": NfdrsFuelModel((2.5, 2, 1.5, 0, 9, 0), (700, 1250, 0), 4.5, 15, 9500, 24, 0.5),
    # Short needle, heavy dead
    "G": NfdrsFuelModel((2.5, 2, 5, 12, 0.5, 0.5), (2000, 1500, 2000), 1, 25, 8000, 30, 0.4),
    # Short needle, normal dead
    "H": NfdrsFuelModel((1.5, 1, 2, 2, 0.5, 0.5), (2000, 1500, 2000), 0.3, 20, 8000, 8, 0.4),
    # Heavy slash
    "I": NfdrsFuelModel((12, 12, 10, 12, 0, 0), (1500, 0, 0), 2, 25, 8000, 65, 0.5),
    # Intermediate slash
    "J": NfdrsFuelModel((7, 7, 6, 5.5, 0, 0), (1500, 0, 0), 1.3, 25, 8000, 44, 0.5),
    # Light slash
    "K": NfdrsFuelModel((2.5, 2.5, 2, 2.5, 0, 0), (1500, 0, 0), 0.6, 25, 8000, 23, 0.5),
    # Western perennial grass
    "L": NfdrsFuelModel((0.25, 0, 0, 0, 0, 0.5), (2000, 0, 2000), 1, 15, 8000, 178, 0.6),
    # Sawgrass
    "N": NfdrsFuelModel((1.5, 1.5, 0, 0, 2, 0), (1600, 1500, 0), 3, 25, 8700, 167, 0.6),
    # High pocosin
    "O": NfdrsFuelModel((2, 3, 3, 2, 7, 0), (1500, 1500, 1500), 4, 30, 9000, 99, 0.5),
    # Southern pine plantation
    "P": NfdrsFuelModel((1, 1, 0.5, 0, 0.5, 0.5), (1750, 1500, 2000), 0.4, 30, 8000, 14, 0.4),
    # Alaskan black spruce
    "Q": NfdrsFuelModel((2, 2.5, 2, 1, 4, 0.5), (1500, 1200, 1500), 3, 25, 8000, 59, 0.4),
    # Hardwood litter, summer
    "R": NfdrsFuelModel((0.5, 0.5, 0.5, 0, 0.5, 0.5), (1500, 1500, 2000), 0.25, 25, 8000, 6, 0.4),
    # Tundra
    "S": NfdrsFuelModel((0.5, 0.5, 0.5, 0.5, 0.5, 0.5), (1500, 1200, 1500), 0.4, 25, 8000, 17, 0.6),
    # Sagebrush and grass
    "T": NfdrsFuelModel((1, 0.5, 0, 0, 2.5, 0.5), (2500, 1500, 2000), 1.25, 15, 8000, 96, 0.6),
    # Western pine
    "U": NfdrsFuelModel((1.5, 1.5, 1, 0, 0.5, 0.5), (1750, 1500, 2000), 0.5, 20, 8000, 16, 0.4),
}

_SURFACES = (2000, 1500, 2000)
VERSION_4_MODELS = {
    # Grass
    "V": NfdrsFuelModel((0.1, 0, 0, 0, 0, 1), _SURFACES, 1, 15, 8000, 108, 0.6),
    # Grass and shrub
    "W": NfdrsFuelModel((0.5, 0.5, 0, 0, 1, 0.6), _SURFACES, 1.5, 15, 8000, 62, 0.4, 1),
    # Brush
    "X": NfdrsFuelModel((4.5, 2.45, 0, 0, 7, 1.55), _SURFACES, 4.4, 25, 8000, 104, 0.4, 2.5),
    # Timber
    "Y": NfdrsFuelModel((2.5, 2.2, 3.6, 10.16, 0, 0), _SURFACES, 0.6, 25, 8000, 5, 0.2, 5),
    # Slash
    "Z": NfdrsFuelModel((4.5, 4.25, 4, 4, 0, 0), _SURFACES, 1, 25, 8000, 19, 0.4, 7),
}

AUSTRALIAN_FUELS = ("EUCALYPT", "GRASS-NATURAL", "GRASS-GRAZED", "GRASS-EATEN", "GRASS-WOODED")
"""Those of `behaviour.empirical_fuels` that have a Fire Behaviour Index."""
