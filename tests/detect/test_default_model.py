import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import timm
import torch
from PIL import Image
from scipy.special import expit

from emberline.detect.detector import Detector
from emberline.detect.edges import followed_edges
from emberline.detect.models import DEFAULT_MODEL, one_core_session
from emberline.detect.pictures import read_picture
from emberline.detect.presets import DINOV2
from emberline.detect.scanning import scan_files
from emberline.detect.watch.background import PLANES
from emberline.detect.watch.change import CHANGE_MODEL
from emberline.workflows.synth_dataset import make_dataset

WITHOUT_TORCH = """
import sys
sys.modules.update(dict.fromkeys(("torch", "timm", "onnx", "safetensors", "huggingface_hub")))
from emberline.cli.app import main
main()
"""


@pytest.fixture(scope="module")
def detector():
    return Detector()


def test_the_shipped_model_is_small_and_scans_without_pytorch(tmp_path):
    assert DEFAULT_MODEL.stat().st_size < 15e6
    Image.linear_gradient("L").save(tmp_path / "a.png")
    command = [sys.executable, "-c", WITHOUT_TORCH, "detect", "scan", "a.png", "--out", "o.csv"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "Fire in 0 of 1" in ran.stdout, ran.stderr


@pytest.mark.parametrize("colour", ["black", "white", "grey", "orangered", "skyblue"])
def test_a_blank_frame_is_no_fire(detector, colour):
    found = detector.detect(Image.new("RGB", (1, 1), colour))
    assert (found.fire, found.boxes, found.mask("smoke").any()) == (False, [], False)


def test_real_fires_are_told_from_forests_and_sunrises(detector, shared_data):
    photos = shared_data / "photos"
    burning = sorted((photos / "web_forest/fire").iterdir())[::15]
    calm = sorted((photos / "web_forest/none").iterdir())[::15]
    judged = [item.detection.fire for item in scan_files(burning + calm, detector)]
    assert np.mean(judged[: len(burning)]) > 0.75
    assert sum(judged[len(burning) :]) <= 1


def test_a_real_flame_is_outlined(detector, shared_data):
    clips = shared_data / "photos/flame_masks_clips"
    mask = detector.detect(read_picture(clips / "fire/video02_0001.jpg")).mask("flame")
    truth = np.asarray(Image.open(clips / "masks/video02_0001.png").convert("L")) > 0
    assert (mask & truth).sum() / (mask | truth).sum() > 0.55


def test_a_real_distant_plume_is_found_where_it_is_and_not_before(detector, shared_data):
    frames = shared_data / "photos/figlib_sequences"
    before, after = (sorted((frames / name).iterdir())[15] for name in ("none", "smoke"))
    assert not detector.detect(read_picture(before)).fire
    top = detector.detect(read_picture(after)).boxes[0]
    assert top.kind == "smoke"
    assert top.base == pytest.approx((725, 435), abs=50)


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")


def test_the_distilled_graph_follows_its_teacher(scripts, monkeypatch):
    from default_detector import graph
    from default_detector.distil import distil

    torch.manual_seed(0)
    monkeypatch.setattr(graph, "TAPS", (2,))
    teacher = timm.create_model(DINOV2, img_size=224, embed_dim=48, depth=2, init_values=3.0).eval()
    pictures = torch.randint(256, (5, 224, 224, 3), dtype=torch.uint8)
    mean, spread = (255 * torch.tensor(teacher.pretrained_cfg[key]) for key in ("mean", "std"))
    planes = ((pictures - mean) / spread).permute(0, 3, 1, 2)
    student = graph.backbone_graph(teacher, distil(teacher, planes[:4])).SerializeToString()
    (tokens,) = one_core_session(student).run(None, {"pictures": pictures[4:].numpy()})
    with torch.no_grad():
        wanted = teacher.forward_features(planes[4:]).numpy()
        teacher.blocks = torch.nn.Identity()
        without_blocks = teacher.forward_features(planes[4:]).numpy()
    assert np.abs(tokens - wanted).mean() < 0.15 * np.abs(without_blocks - wanted).mean()


@pytest.mark.parametrize("seed", range(3))
def test_training_views_and_their_masks_stay_in_step(scripts, tmp_path, seed):
    from default_detector.examples import Rendered, examples_of

    layers = Image.new("RGB", (320, 224))
    layers.paste((255, 0, 0), (100, 90, 170, 140))
    for name in ("masks/a_combined.png", "images/a.png"):
        (tmp_path / name).parent.mkdir()
        layers.save(tmp_path / name)
    rendered = Rendered(tmp_path, {"file": "images/a.png", "smoke": "0"})
    for example in examples_of(rendered, np.random.default_rng(seed)):
        bright = example.view[::2, ::2].max(axis=2) > 40
        assert (bright == (example.opacity[0] > 127)).mean() > 0.95
        assert not example.opacity[1].any()


def test_the_rebuild_runs_on_todays_code(scripts, tmp_path, monkeypatch):
    """From stand-in renders, whose files are laid out as a data set's, and a stand-in backbone."""
    import train_default_detector as rebuild
    from default_detector import fitting, graph
    from default_detector.distil import distil

    def draw(folder, size, count, lookouts=False, **settings):
        inspect.signature(make_dataset).bind(folder, count, size, lookouts=lookouts, **settings)
        rows = [f"file,smoke{',burning_s' * lookouts}"]
        for number, marks in enumerate([(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 0)]):
            layers = Image.new("RGB", size)
            layers.paste(marks, (100, 60, 200, 170))
            for kind, picture in (("masks", layers), ("images", layers.point(lambda v: v + 90))):
                (folder / kind).mkdir(parents=True, exist_ok=True)
                picture.save(folder / kind / f"{number}{'_combined' * (kind == 'masks')}.png")
            rows.append(f"images/{number}.png,{int(marks[1] > 0)}{',0' * lookouts}")
        (folder / "labels.csv").write_text("\n".join(rows))

    def backbone(examples):
        teacher = timm.create_model(
            DINOV2, img_size=224, embed_dim=12, depth=1, init_values=1.0
        ).eval()
        blocks = distil(teacher, torch.randn(1, 3, 224, 224))
        return graph.backbone_graph(teacher, blocks).SerializeToString()

    torch.manual_seed(0)
    monkeypatch.setattr(graph, "TAPS", (1,))
    for name in ("default_detector.heads.WIDTH", "default_detector.fitting.WIDTH"):
        monkeypatch.setattr(name, 12)
    for name, value in (("_PATCHES_WITH", 50), ("_PATCHES_WITHOUT", 150)):
        monkeypatch.setattr(fitting, name, value)
    changes = {"make_dataset": draw, "distilled_backbone": backbone, "OUTLINER_STEPS": 3}
    for name, value in changes.items():
        monkeypatch.setattr(rebuild, name, value)
    rebuild.main(tmp_path, tmp_path / "rebuilt.onnx")
    rebuilt = Detector(tmp_path / "rebuilt.onnx")
    burning, calm = (rebuilt.detect(tmp_path / f"pictures/images/{n}.png") for n in (1, 0))
    assert rebuilt.card.trained_on == "8 rendered pictures"
    assert burning.probabilities["flame"] > calm.probabilities["flame"]


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="The script needs PyTorch 2.9.")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_model_of_change_is_rebuilt_with_the_shipped_layers(scripts, tmp_path, monkeypatch):
    from change_model import training

    for name, value in {"PARTS": 1, "VIEWS_OF_PART": 1, "STEPS": 2, "BATCH": 2}.items():
        monkeypatch.setattr(training, name, value)
    training.train(tmp_path, tmp_path / "change.onnx")
    rebuilt, shipped = (
        [tuple(each.dims) for each in onnx.load(file).graph.initializer if len(each.dims) == 4]
        for file in (tmp_path / "change.onnx", CHANGE_MODEL)
    )
    session = one_core_session((tmp_path / "change.onnx").read_bytes())
    (odds,) = session.run(None, {"planes": np.ones((1, PLANES, 32, 48), np.float32)})
    assert rebuilt == shipped
    assert odds.shape == (1, 8, 12) and np.isfinite(odds).all()


@pytest.mark.parametrize(
    ("kind", "colour"), [("flame", (255, 170, 30)), ("smoke", (200, 200, 210))]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_rough_map_moves_on_to_the_pictures_edges(kind, colour, seed):
    random, (y, x) = np.random.default_rng(seed), np.mgrid[-128:128, -200:200]
    truth = np.hypot(x, y) < 50 + 5 * np.sin(7 * np.arctan2(y, x))
    pixels = random.normal(np.where(truth[..., None], colour, (50, 70, 40)), 8).clip(0, 255)
    rough = expit((50 - np.hypot(x - 3, y + 2)) / 6).astype(np.float32)
    moved = followed_edges(kind, rough, pixels.astype(np.uint8)) >= 0.5
    assert (moved != truth).sum() < 0.6 * ((rough >= 0.5) != truth).sum()


@pytest.mark.parametrize("side", [0, 1, 40])
def test_following_edges_never_loses_a_find_or_makes_one(side):
    rough = np.zeros((40, 40), np.float32)
    rough[:side, :side] = 0.6
    for kind in ("flame", "smoke"):
        moved = followed_edges(kind, rough, np.full((40, 40, 3), 90, np.uint8))
        assert (moved >= 0.5).any() == bool(side)
