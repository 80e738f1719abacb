"""The commands of test_every_option.py, and a case for each of their options."""

from typing import NamedTuple


class Command(NamedTuple):
    """A slow command ends on reaching `stop_at`, and what it passes there is its result."""

    options: str
    stop_at: str = ""
    weather: str = "days"


AT = "2024-08-02T12:00-07:00"
WEATHER = "--weather=~/plain.csv"
TYPED = "!--weather --wind-speed=4m/s --wind-from=225"
FORECAST = f"--landscape=fire {WEATHER} --hours=0.5 --members=2 --out=new"
FIRES = f"--landscape=fire {WEATHER} --hours=0.3 --fires=20 --out=new"
DANGER = f"{WEATHER} --latitude=40"
POSE = "--camera=-121.5,40.2 --camera-height=9m --heading=0 --tilt=0 --fov=40"
UNPLACED = "!--camera !--camera-height !--heading !--tilt !--fov"
COMMANDS = {
    "demo": Command("--out=new", "workflows.demo.run_demo"),
    "fetch": Command(
        "--place=-121.5,40.2 --date=2024-07-24 --out=new", "workflows.fetch.fetch_place"
    ),
    "forecast": Command(
        f"--place=-121.5,40.2 {WEATHER} --out=new", "workflows.place_forecast.forecast_place"
    ),
    "serve": Command("", "web.server.serve"),
    "spread run": Command(f"{FORECAST} --ignition=outline.geojson --start={AT}"),
    "spread repeat": Command("--run=run --out=new", "workflows.spread_repeat.repeat_spread"),
    "spread calibrate": Command(f"{FORECAST} --perimeters=past.gpkg"),
    "spread behaviour": Command(f"--landscape=fire {WEATHER} --start={AT} --out=new"),
    "spread table": Command("--fuel=GR2,TU5,C-2,EUCALYPT --wind-speed=5m/s --out=new.csv"),
    "spread risk": Command(FIRES),
    "spread plan": Command(f"{FIRES} --budget=1km", "workflows.spread_plan.make_plan"),
    "spread train": Command(
        "--landscape=fire --weather=~/plain.csv --samples=60 --c=1 --sigma=1 --out=new.json"
    ),
    "spread score": Command("--run=burn.tif --observed=fire/final.geojson"),
    "spread scar": Command("--before=june --after=september --out=new"),
    "danger outlook": Command(
        "--stations=stations.csv --out=new", "workflows.danger_outlook.write_outlook"
    ),
    "danger indices": Command(f"{DANGER} --out=new.csv"),
    "danger train": Command(f"{DANGER} --out=new.json", "workflows.danger_train.train", "year"),
    "danger predict": Command(f"{DANGER} --model=released/danger.json --out=new.csv"),
    "synth render": Command("--scene=a.toml --out=new", "workflows.synth_render.render_scene"),
    "synth dataset": Command("--count=1 --out=new", "workflows.synth_dataset.make_dataset"),
    "synth scenes": Command(""),
    "detect scan": Command("--pictures=clip.mp4 --out=new.csv"),
    "detect watch": Command(
        f"--source=clip.mp4 {POSE} --landscape=fire --forecast=1 {WEATHER} --out=new.jsonl",
        "workflows.detect_watch.watch",
    ),
    "detect dismiss": Command("--alerts=west.jsonl", "detect.watch.dismissed.dismiss_alert"),
    "detect locate": Command("--first=west.jsonl --other=south.jsonl"),
    "detect forecast": Command(
        f"--alerts=west.jsonl {FORECAST}", "workflows.detect_forecast.run_spread"
    ),
    "detect train": Command(
        "--set=a --out=new.safetensors", "workflows.detect_train.train_recogniser"
    ),
    "detect evaluate": Command("--set=a", "workflows.detect_evaluate.evaluate"),
    "detect export": Command("--out=new.onnx", "workflows.detect_export.export"),
}
RUNS = "--landscape=runs.csv --kind=edge !--weather !--samples !--c !--sigma"
NO_WEATHER = "!--weather --ignition=past.gpkg"
SETTINGS = {
    "spread run": ["", TYPED, "--engine=automaton", "--model=none", "--fuel=C-2", NO_WEATHER],
    "spread calibrate": ["!--hours"],
    "spread behaviour": [TYPED],
    "spread risk": ["--wind-speed=15km/h"],
    "spread plan": [],
    "spread train": ["", "!--weather --landscape=bare/dem.tif --fuel=SH5 --burned=burn.tif", RUNS],
    "detect forecast": [TYPED],
    "detect watch": ["!--forecast !--weather"],
}
"""Where none is listed, that of `COMMANDS`. A plan reads its inputs as `spread risk` does."""
EXEMPT = {
    # These state a fact or forbid a thing, which stays true where no input raises the question.
    "": "--crs --timezone --no-sea --no-spotting --no-sun --no-terrain-wind",
    "--weather": "--date-order",
    RUNS: "--date-order",
    "danger indices": "--longitude --annual-herbs",
    "danger predict": "--longitude",
    "detect scan": "--tiles",
    # These ask for what is done anyway.
    "--engine=automaton": "--model --rain-total",
    "detect watch": "--pictures",
    "spread behaviour": "--model --start",
    # These describe a column that must be read, though it is not used.
    "spread train": "--rain-total",
    "--wind-speed=15km/h": "--unit",
    # Without weather, one fuel is like another, and two members have little to draw.
    NO_WEATHER: "--recode --seed",
    # It would need a cluster.
    "spread risk": "--scheduler",
}
"""What may change nothing without a word: everywhere, or by command, setting or weather file."""

CANOPY = "--canopy-cover=canopy_cover.tif"
CROWNS = f"{CANOPY} --canopy-base=canopy_base.tif --canopy-density=canopy_density.tif"
GRID = "--wind-grid=a_vel.tif --wind-grid-unit=m/s --wind-grid-height=10m"
BANDS = (
    f"{GRID} --wind-grid=speeds.tif --wind-grid-direction=directions.tif --wind-grid-minutes=20 "
    "--wind-grid-start=2024-08-02T10:00-07:00"
)
RED = "--landscape=bare --red=red.tif --nir=nir.tif"
# Each line is an option, and whatever else it needs to act. Where it "is told", a refusal or a
# warning is enough to show that it is read.
SHARED = f"""
--out=new2
--threads=0 is told
--seed=5
--hours=0.7
--members=3
--model=none
--no-spotting
--no-sun
--no-terrain-wind
--barriers=line.geojson
--barriers-hold --barriers=line.geojson --fuel=SH7
--burnt=burnt.geojson
--fought
--hotspots=firms.csv
--active=spot.geojson
--cold=mark.geojson
--assets=homes.gpkg
--lead-hours=0.2 --assets=homes.gpkg
--trigger-for=b --assets=named.csv --lead-hours=0.2
--brief
--units=us --brief
--dem=dem.tif
--fuel=fuel.tif
--fuel-fbp=fbp.tif
--recode=122=147
--land-cover=cover.tif
--land-cover-table=cover.csv --land-cover=cover.tif
--ndvi=ndvi.tif --landscape=bare
--red=red2.tif {RED}
--nir=nir2.tif {RED}
--reflectance-zero=700 {RED}
--canopy-cover=canopy_cover.tif
--canopy-height=canopy_height.tif {CANOPY}
--canopy-base=canopy_base.tif {CROWNS} --fuel=SH7
--canopy-density=canopy_density.tif {CROWNS} --fuel=SH7
--canopy-units=feet {CANOPY} --canopy-height=canopy_height.tif
--humidity-raster=humidity.tif --column=humidity=
--layer=roads=density.tif is told
--crs=EPSG:32610 --dem=no_crs.asc
--elevation-unit=ft
--cell-size=40
--no-sea --landscape=coast --fuel=GR2
--dead-moisture=3,4,5
--live-moisture=110,130
--foliar-moisture=250 {CROWNS} --fuel=SH7
--fms=fuels.fms
--fuel-history=year/plain.csv
--fmd=fuels.fmd --fuel=custom.tif
--ffmc=50 --fuel=C-2
--dmc=10 --fuel=C-2
--dc=20 --fuel=C-2
--bui=20 --fuel=C-2
--curing=40
--crown-fire=finney {CROWNS} --fuel=SH7
--rate-factor=2
--adj=fuels.adj
--burn-period=12:10-20:00
--drought-factor=5 --fuel=EUCALYPT
--weather=~/windy.csv
--weather-history=year/plain.csv is told
--timezone=America/Denver --weather=~/no_zone.csv
--column=humidity=other
--unit=wind=km/h --weather=~/no_unit.csv
--wind-height=2m
--rain-total=running
--date-order=ymd --weather=~/dmy.csv is told
--year=2020 is told
--station=B --weather=~/two.csv
--encoding=utf-16 --weather=~/utf16.csv
--sheet=B --weather=~/book.xlsx
--wind-file=days/other.wnd --weather=~/daily.wtr --timezone=UTC-07:00 --year=2024
--wind-speed=20km/h {TYPED}
--wind-from=NW {TYPED}
--temperature=95F {TYPED} --humidity=30
--humidity=10 {TYPED}
--wind-grid=a_vel.tif {GRID}
--wind-grid-direction=turned.tif {GRID}
--wind-grid-unit=km/h {GRID}
--wind-grid-height=2m {GRID}
--wind-grid-start=2024-08-02T09:40-07:00 {BANDS}
--wind-grid-minutes=10 {BANDS}
--latitude=-35
--longitude=-121 --weather=~/utc.csv
--fuel-model=A
--slope-class=4
--climate-class=4
--annual-herbs --weather=year/plain.csv
--green-up=01-15
--annual-rain=2000
--overwinter --weather=year/cold.csv
--overwinter-shares=0.1,0.1 --overwinter --weather=year/cold.csv
--threshold=0.999
--tiles=0
--size=32x24
--thermal
"""
FIRE_DAYS = """
--wind-rose=rose.csv
--wind-from=NW
--wind-speed=20km/h
--danger=danger.csv
--months=1 --weather=year/plain.csv
--start-hour=3
--fires=21
--ignitions=density.tif
--assets=homes.gpkg
--asset-value=worth --assets=homes.gpkg
--asset-reach=10 --assets=homes.gpkg
"""
STAND = "--canopy-cover=60 --canopy-base=0.3m --canopy-density=0.2"
OWN = {
    "spread behaviour": """
        --start=2024-08-02T16:00-07:00
        --upslope
        --terrain-wind
        --more-maps
        --model=none --land-cover=cover.tif --land-cover-table=shrub.csv""",
    "spread table": f"""
        --out=new2.csv
        --fuel=SH5
        --wind-speed=10,20km/h
        --wind-height=20ft
        --slope=30%
        --wind-angle=90 --slope=30%
        --fine-moisture=3,9
        --foliar-moisture=250
        --canopy-cover=60
        --canopy-height=30m --canopy-cover=60
        --canopy-base=5m {STAND}
        --canopy-density=0.05 {STAND}
        --crown-fire=finney {STAND}
        --rate-factor=2
        --ffmc=80
        --bui=20
        --drought-factor=5
        --fmd=fuels.fmd --fuel=1 is told
        --units=us""",
    "fetch": """
        --place=10,45
        --date=2024-07-20
        --size=3
        --days=2
        --history-days=2
        --after=2024-08-20
        --only=dem
        --skip=dem
        --landfire-layers=a,b,c,d,e
        --offline
        --land-cover-table=cover.csv""",
    "forecast": f"""
        --place=10,45
        --start={AT}
        --ignition=outline.geojson
        --size=3
        --skip=assets
        --barriers-hold
        --foliar-moisture=250
        --crown-fire=finney
        --fmd=fuels.fmd
        --ffmc=50
        --dmc=10
        --dc=20
        --bui=20
        --drought-factor=5
        --offline""",
    "serve": """
        --port=0
        --host=localhost
        --token=abcdefghijklmnopqrstuvwx
        --allow-host=fires.test
        --no-browser""",
    "spread run": """
        --ignition=-121.5,40.2
        --start=2024-08-02T16:00-07:00
        --engine=automaton
        --scheduler=nowhere is told
        --layer=roads=density.tif --model=roads.json --layer=roads=ndvi.tif""",
    "spread repeat": "--threads=1",
    "spread calibrate": """
        --perimeters=fire/perimeters.gpkg
        --ignition=-121.5,40.2 --start=2024-08-02T09:00-07:00
        --start=2024-08-02T09:00-07:00 --ignition=-121.5,40.2
        --until=2024-08-02T11:30-07:00""",
    "spread risk": f"""{FIRE_DAYS}--fires-per-year=2
        --treatment=outline.geojson --treatment-fuel=TL1
        --treatment-fuel=SH7 --treatment=outline.geojson
        --scheduler=nowhere --threads=1 is told""",
    "spread plan": f"""{FIRE_DAYS}--budget=2ha
        --width=90
        --scheduler=nowhere is told
        --out=homes.gpkg is told
        --reduce=area --assets=homes.gpkg""",
    "spread train": f"""
        --out=new2.json
        --kind=edge {RUNS}
        --burned=burn.tif
        --layer=roads=density.tif
        --canopy-cover=canopy_cover.tif --factors=canopy
        --ignition=outline.geojson !--weather
        --canopy-height=canopy_height.tif {CANOPY} is told
        --canopy-base=canopy_base.tif {CANOPY} is told
        --canopy-density=canopy_density.tif {CANOPY} is told
        --canopy-units=feet is told
        --rain-total=running --column=rain= is told
        --learner=elm !--sigma
        --factors=slope
        --exact
        --c=5
        --sigma=3
        --no-calibrate
        --fit-scales
        --alpha=3.3
        --beta=0.07
        --most-beta=0.5
        --samples=80""",
    "spread score": """
        --observed=outline.geojson
        --start=outline.geojson
        --dem=holed.tif
        --crs=EPSG:32610 --observed=no_crs_burn.asc""",
    "spread scar": """
        --before=september is told
        --after=june is told
        --sensor=landsat7 is told
        --near=-121.6,40.2 is told
        --crs=EPSG:3857 is told
        --reflectance-zero=5000""",
    "danger outlook": """
        --today=2024-08-02
        --days=1
        --title=District
        --fetch-forecast
        --history=kept
        --history-years=2
        --offline""",
    "danger indices": """
        --out=new2.csv
        --only=fwi
        --scheduler=nowhere is told
        --start-ffmc=50
        --start-dmc=50
        --start-dc=500
        --start-kbdi=500
        --system=nfdrs4
        --curing=50 --system=afdrs
        --hourly --system=fwi2025""",
    "danger train": """
        --out=year is told
        --wind-file=year/other.wnd is told
        --until=2024-06-30
        --report=year is told
        --fires=year/fires.csv
        --where=cause=storm --fires=year/fires.csv
        --fire-date=out --fires=year/fires.csv
        --fire-station=base --fires=year/fires.csv --weather=~/two.csv
        --fire-sheet=B --fires=year/fires.xlsx
        --method=forest
        --hidden=3
        --input=other""",
    "danger predict": """
        --out=new2.csv
        --model=released/edge.json is told
        --as-station=A is told""",
    "synth render": """
        --seconds=2
        --fps=3
        --format=jpg
        --arrival=density.tif""",
    "synth dataset": """
        --count=2
        --scheduler=nowhere
        --lookouts
        --frames=3 --lookouts
        --interval=30 --lookouts
        --depth""",
    "detect scan": """
        --out=new2.csv
        --masks=new_masks
        --overlays=new_overlays
        --interval=0.5
        --tiles=0 --pictures=large
        --model=released/recogniser.onnx""",
    "detect watch": f"""
        --interval=5
        --webhook=http://127.0.0.1:1/alerts
        --confirm=5
        --forget=60
        --start=2024-08-02T16:00-07:00
        --model=released/recogniser.onnx
        --pictures {UNPLACED} !--landscape !--forecast !--weather
        --landscape=dem.tif
        --cross=south.jsonl
        --forecast=2
        --spread-model=none
        --camera=-121.4,40.2
        --camera-height=20m
        --camera-elevation=1000m !--camera-height
        --heading=10
        --tilt=-3
        --fov=60
        --roll=2
        --heading-error=2
        --tilt-error=2
        --camera-name=ridge""",
    "detect dismiss": """
        --line=1
        --undo""",
    "detect locate": "--out=new.jsonl",
    "detect forecast": "--line=1",
    "detect train": """
        --model=boucanet
        --backbone=test_resnet
        --masks
        --report=other.html
        --recipe=paper
        --no-freeze
        --epochs=3
        --batch-size=3
        --learning-rate=0.5
        --no-pretrained
        --resume
        --device=cpu""",
    "detect evaluate": """
        --model=released/recogniser.onnx
        --split=all""",
    "detect export": "--model=released/recogniser.onnx",
}
