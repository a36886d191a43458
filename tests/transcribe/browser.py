"""The command and a browser, as a user has them. The benchmarks use these too."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from lstmcore.rendering.fonts import bundled_font

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [f"--disable-{what}" for what in ("background-networking", "quic", "sync")]
PATIENCE_MILLISECONDS = 300_000
STORY = """\
Als die Sonne ſich hinter dem Walde ſenkte, kam der
Bote in das ſtille Dorf und fragte nach dem Meiſter.
Man wies ihn zu dem letzten Hauſe an der Straſſe, wo
ein alter Mann ſaß und ſeine Netze flickte. Er las den
Brief ſehr langſam, ſtand auf und ſah lange auf das
Waſſer hinaus. Dann rief er ſeinen Sohn und ſagte:
Wir reiſen morgen, ſobald es hell iſt, in die Stadt.
Der Knabe wußte nicht, was er davon denken ſollte,
denn ſeit ſieben Jahren war niemand fort geweſen.
Sie ſchliefen wenig und waren ſchon vor dem erſten
Licht am Ufer. Der Wind ſtand gut, das Boot ſchoß
dahin, und die Inſel verſank im Dunſt. Am Mittag
ſahen ſie die Maſten der groſſen Schiffe und ſpäter
auch die Türme. Der Vater ſprach den ganzen Weg
kein Wort, ſondern hielt das Steuer feſt und ſummte.
Im Hafen ſuchten ſie das Haus des Kaufmanns, der
ihnen geſchrieben hatte. Es war das ſchönſte von
allen, mit ſechs Fenſtern und einer ſteinernen Bank.
Ein Diener ließ ſie ein und brachte Käſe und Brot.
Sie mußten faſt zwei Stunden warten, bis der Herr
ſelbſt erſchien und ſich höflich entſchuldigte. Er
legte eine ſchwere Kiſte auf den Tiſch und ſchloß ſie
auf. Darin lagen die Bücher des verſchollenen Bruders,
die ein Fiſcher im Herbſt am Strande gefunden hatte.""".splitlines()


class Served(NamedTuple):
    address: str
    process: subprocess.Popen

    def kill(self):
        self.process.kill()
        self.process.wait()


def write_scans(folder, count=3):
    """Write the story on `count` pages, and return each line's text by its label on the page."""
    folder.mkdir(parents=True)
    font, each, texts = ImageFont.truetype(bundled_font(), 30), len(STORY) // count, {}
    for number in range(count):
        name, page = f"scan-{number + 1}.png", Image.new("L", (1050, 160 + 50 * each), 235)
        for row, text in enumerate(STORY[number * each :][:each]):
            ImageDraw.Draw(page).text((90, 80 + 50 * row), text, 40, font)
            texts[f"{name}, line {row + 1}"] = text
        grain = np.random.default_rng(number).normal(0, 4, page.size[::-1])
        pixels = np.asarray(page.filter(ImageFilter.GaussianBlur(0.7))) + grain
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / name)
    return texts


@contextmanager
def serving(*arguments, program=(sys.executable, "-m", "lstmcore")):
    """Run `lstmcore transcribe`, and yield it once it has printed its address."""
    command = [*program, "transcribe", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), "the command printed no address"
            yield Served(address, process)
        finally:
            process.terminate()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


class Tab:
    """A page that shows a line. `faults` collects the errors of its scripts."""

    def __init__(self, browser, address, width=1280, height=800):
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self.page.set_default_timeout(PATIENCE_MILLISECONDS)
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.goto(address)
        self.page.wait_for_selector("#strip img, #finished:visible")

    @property
    def label(self):
        return self.page.inner_text("#label")

    @property
    def text(self):
        return self.page.input_value("#text")

    def press(self, key):
        """Press a key that leads to another line, or to the end."""
        shown = self.page.get_attribute("#line", "data-key")
        self.page.keyboard.press(key)
        self.page.wait_for_selector(f"#line:not([data-key='{shown}']):visible, #finished:visible")

    def confirm(self, text):
        self.page.fill("#text", text)
        self.press("Enter")


def saved_texts(folder):
    """The sorted texts of all pairs that `train` would find in a folder."""
    return sorted(file.read_text("utf-8").strip() for file in folder.glob("[!.]*/*.gt.txt"))
