"""What a frame costs `detect watch`, and whether one process keeps up with many cameras.

    python benchmarks/watch_speed.py [CAMERAS] [MINUTES] [OPTION...]

A server on this machine gives snapshots of 2048 × 1536, enlarged from a real sequence before its
fire. One more camera never answers. The watch is the command itself, in a process of its own.
"""

import io
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from common import DATA
from PIL import Image

from emberline.detect.detector import Detector
from emberline.detect.watch.status import read_status
from emberline.workflows.detect_watch import watch

SEQUENCE = DATA / "lookouts" / "figlib_1280" / "20200611_skyline_lp-n-mobo-c"
PROGRAM = "from emberline.cli.app import main; main()"
UP_TO_DATE = timedelta(seconds=70)


def snapshots():
    for file in sorted(SEQUENCE.glob("*_-*.jpg"))[:10]:
        Image.open(file).resize((2048, 1536)).save(stored := io.BytesIO(), "JPEG", quality=90)
        yield stored.getvalue()


def quiet_frame(frames):
    """CPU seconds of a camera's first frame, and of the later ones, decoding included."""
    times_s = []
    with tempfile.TemporaryDirectory() as work:
        for number, frame in enumerate(frames):
            Path(work, f"{number}.jpg").write_bytes(frame)
        detector = Detector()
        times_s.append(time.process_time())
        watch(
            work,
            Path(work, "a.jsonl"),
            detector=detector,
            progress=lambda *_: times_s.append(time.process_time()),
        )
    first_s, *later_s = np.diff(times_s)
    print(f"The first frame takes {first_s:.2f} CPU s, and a quiet one {np.mean(later_s):.3f}")


def lately_judged(folder):
    """A frame is fetched whether or not the watch has time for it, so each status is asked."""
    statuses, since = map(read_status, folder.glob("*.jsonl")), datetime.now(UTC) - UP_TO_DATE
    return sum(bool(each and each.last_frame and each.last_frame > since) for each in statuses)


def main(cameras=200, minutes=5, *options):
    frames, asked, ended = list(snapshots()), Counter(), threading.Event()
    quiet_frame(frames)

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if "dead" in self.path:
                ended.wait()
                return
            frame = frames[asked[self.path] % len(frames)]
            asked[self.path] += 1
            self.send_response(200)
            self.send_header("Content-Type", "image/jpeg")
            self.send_header("Content-Length", str(len(frame)))
            self.end_headers()
            self.wfile.write(frame)

        def log_message(self, *words):
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server,
        tempfile.TemporaryDirectory() as work,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        names = ["dead", *(f"c{number}" for number in range(int(cameras)))]
        rows = [f"{name},http://127.0.0.1:{server.server_port}/{name}.jpg" for name in names]
        Path(work, "cameras.csv").write_text("\n".join(["name,source", *rows]))
        command = ["-c", PROGRAM, "detect", "watch", "cameras.csv", "--out", "alerts"]
        running = subprocess.Popen([sys.executable, *command, *options], cwd=work)
        for minute in range(1, int(minutes) + 1):
            time.sleep(60)
            ticks = Path(f"/proc/{running.pid}/stat").read_text().split()[13:15]
            cpu_s = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            print(
                f"Minute {minute}: {lately_judged(Path(work, 'alerts'))} cameras up to date, "
                f"{asked.total()} frames fetched, {cpu_s:.0f} CPU s",
                flush=True,
            )
        running.send_signal(signal.SIGTERM)
        usage = os.wait4(running.pid, 0)[2]
        ended.set()
    print(
        f"{usage.ru_utime + usage.ru_stime:.0f} CPU s, and {usage.ru_maxrss / 1024:.0f} MB at most"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
