"""The flame graph in a browser. tests/cli/flame.bats runs each class, in an empty directory.

Frames are found where the profile's numbers say they must be, so each check also tests the layout.
"""

import os
import subprocess
import unittest

from browser import Browser

ROW_HEIGHT = 20

# Of 1,000 cycles: main > parse (600) > lex (400), and main > draw (400) > lex (100).
PROGRAM = """
    profile target="./app --fast"
    event cycles period=1000
    event cache-misses period=10
    object /opt/app flags=executable
    symbol main 0x1000 0x100
    symbol parse 0x1100 0x100
    symbol draw 0x1200 0x100
    symbol lex 0x1300 0x100
    symbol cache 0x1400 0x100
    frame parse+4 parse /src/parse.c 10
    frame parse+8 parse /src/parse.c 20
    frame draw+4 blend /src/pixel.h 7
    frame draw+4 draw /src/draw.c 30
"""
SAMPLES = PROGRAM + """
    sample cycles 200 main+8 parse+4
    sample cycles 400 main+8 parse+8 lex+4
    sample cycles 300 main+12 draw+4
    sample cycles 100 main+12 draw+8 lex+4
    sample cache-misses 100 main+8 parse+8 lex+4
    sample cache-misses 900 main+12 draw+4
"""
BASELINE = PROGRAM + """
    sample cycles 1600 main+8 parse+4
    sample cycles 300 main+12 draw+4
    sample cycles 100 main+16 cache+4
    sample cache-misses 100 main+8 parse+4
"""
CALLS = """
    object /opt/app
    symbol serve 0x1000 0x100
    symbol parse 0x1100 0x100
    symbol log 0x1200 0x100
    frame parse inlined_at_entry /src/a.h 1
    frame parse parse /src/a.c 2
    call serve durations=90000000 self=2000000
    call serve parse durations=1000000,3000000,80000000 self=1000000,3000000,79000000 tid=77 \
        start=1700000000000000000 unwound=2
    call serve log durations=4000000 tid=5
    call serve parse log durations=1000000 tid=6
    call 0x9000 durations=10000000
"""
MARKUP = "</script><img src=x onerror=alert(1)><!--"

browser = None


def setUpModule():
    global browser
    browser = Browser()


def tearDownModule():
    browser.close()


def make_profile(path, text, *arguments):
    subprocess.run([f"{os.environ['TOOLS']}/make_profile", path, *arguments], input=text,
                   text=True, check=True)


class PageTest(unittest.TestCase):
    def tearDown(self):
        errors, browser.errors = browser.errors, []
        self.assertEqual(errors, [])
        self.assertEqual([url for url in browser.requests if not url.startswith("data:")][1:], [])

    def show(self, text, *options):
        if text:
            make_profile("profagg.data", text)
        subprocess.run([os.environ["PROFAGG"], "flame", "-o", "page.html", *options], check=True)
        browser.open("page.html")

    def box(self, selector):
        return browser.evaluate(
            f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def text(self, selector):
        """What is visible, with each run of white space as one space."""
        return " ".join(browser.evaluate(
            f"(e => e.checkVisibility() ? e.innerText : '')(document.querySelector('{selector}'))"
        ).split())

    def point(self, row, fraction):
        box = self.box("#extent")
        return box["x"] + fraction * box["width"], box["y"] + (row + 0.5) * ROW_HEIGHT

    def tooltip(self, row, fraction):
        browser.hover(*self.point(row, fraction))
        return self.text("#tooltip")

    def names(self, row, *fractions):
        return [self.tooltip(row, fraction).split(" ")[0] for fraction in fractions]

    def click(self, selector):
        box = self.box(selector)
        browser.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def pixel(self, row, fraction):
        """Red, green, blue and alpha near the top of a row, above its label."""
        return browser.evaluate(
            f"""(c => [...c.getContext('2d').getImageData({fraction} * c.width,
                          {row * ROW_HEIGHT + 1}, 1, 1).data])(document.querySelector('canvas'))""")

    def assert_tint(self, row, fraction, tint):
        red, _, blue, _ = self.pixel(row, fraction)
        self.assertEqual("red" if red > blue + 20 else "blue" if blue > red + 20 else "grey", tint)


class Samples(PageTest):
    def test_widths_are_totals(self):
        self.show(SAMPLES)
        self.assertEqual(self.names(2, 0.01, 0.59, 0.61, 0.99), ["parse", "parse", "draw", "draw"])
        self.assertEqual(self.names(3, 0.39, 0.41, 0.89, 0.91), ["lex", "", "blend", "lex"])
        self.assertEqual([self.pixel(3, x)[3] for x in (0.39, 0.41, 0.61)], [255, 0, 255])
        self.assertIn("cycles 600,000 60.00% 20.00% 600 cache-misses 1,000 10.00% 0.00% 100",
                      self.tooltip(2, 0.3))
        self.assertIn("Inlined", self.tooltip(3, 0.7))

    def test_a_click_zooms_and_shows_the_hottest_lines(self):
        self.show(SAMPLES)
        browser.click(*self.point(2, 0.3))
        self.assertEqual(self.names(3, 0.66, 0.68), ["lex", ""])
        self.assertIn("66.67% parse.c:20 33.33% 33.33% parse.c:10", self.text("#details"))
        self.click("#reset")
        self.assertEqual(self.names(2, 0.99), ["draw"])
        self.assertEqual(self.text("#details"), "")

    def test_another_event_has_its_own_widths_and_keeps_the_zoom(self):
        self.show(SAMPLES)
        browser.press("e")
        self.assertEqual(self.names(2, 0.89, 0.91), ["draw", "parse"])
        browser.click(*self.point(2, 0.5))
        browser.press("e")
        self.assertEqual(self.names(3, 0.74, 0.76), ["blend", "lex"])

    def test_search_counts_each_stack_once(self):
        self.show(SAMPLES)
        plain = self.pixel(3, 0.2)
        for query, share in (("LEX", "50.00% matched"), ("lex|parse", "70.00% matched"),
                             ("lex(", "No match")):
            browser.press("/", *query, "Enter")
            self.assertEqual(self.text("#matched"), share)
            self.assertNotEqual(self.pixel(3, 0.2), plain)
        browser.press("/", "Escape")
        self.assertEqual((self.text("#matched"), self.pixel(3, 0.2)), ("", plain))

    def test_inverted_starts_from_the_innermost(self):
        self.show(SAMPLES)
        self.click("#invert")
        self.assertEqual(self.names(1, 0.49, 0.51, 0.81), ["lex", "blend", "parse"])
        self.assertEqual(self.names(2, 0.39, 0.41), ["parse", "draw"])
        self.assertIn("cycles 500,000 50.00% 50.00% 500", self.tooltip(1, 0.2))
        browser.press("ArrowDown", "ArrowDown", "Enter")
        self.assertEqual(self.names(2, 0.79, 0.81), ["parse", "draw"])

    def test_colour_by_a_second_event(self):
        self.show(SAMPLES)
        browser.press("c")
        for fraction, row, tint in ((0.5, 1, "grey"), (0.3, 2, "blue"), (0.8, 2, "red")):
            self.assert_tint(row, fraction, tint)
        self.assertIn("cache-misses / cycles: 0.0225, 2.25 times the average",
                      self.tooltip(2, 0.8))

    def test_few_samples_give_no_ratio(self):
        self.show(SAMPLES + "sample cycles 20 cache+4\nsample cache-misses 5 cache+4")
        browser.press("c")
        self.assertIn("Too few samples", self.tooltip(1, 0.99))

    def test_the_keyboard_reaches_every_frame(self):
        self.show(SAMPLES)
        browser.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
        self.assertEqual(self.text("#details h2"), "draw")
        browser.press("Enter", "ArrowDown", "ArrowRight")
        self.assertEqual(self.text("#details h2"), "lex")
        self.assertEqual(self.names(2, 0.01), ["draw"])
        browser.press("ArrowUp", "ArrowLeft")
        self.assertEqual(self.names(2, 0.99), ["parse"])
        browser.press("Backspace")
        self.assertEqual(self.names(2, 0.99), ["draw"])
        browser.press("Escape", "i")
        self.assertEqual(self.names(1, 0.1), ["lex"])

    def test_light_and_dark(self):
        background = "getComputedStyle(document.body).backgroundColor"
        self.addCleanup(browser.prefer, "light")
        browser.prefer("dark")
        self.show(SAMPLES)
        dark = browser.evaluate(background), self.pixel(2, 0.3)
        self.click("#theme")
        self.assertEqual(browser.evaluate(background), "rgb(255, 255, 255)")
        self.assertNotEqual(dark[0], "rgb(255, 255, 255)")
        self.assertLess(sum(dark[1]), sum(self.pixel(2, 0.3)))


class OtherProfiles(PageTest):
    def test_a_baseline_colours_by_change(self):
        make_profile("before.data", BASELINE)
        self.show(SAMPLES, "--baseline", "before.data")
        for fraction, row, tint in ((0.5, 1, "grey"), (0.3, 2, "blue"), (0.8, 2, "red")):
            self.assert_tint(row, fraction, tint)
        self.assertIn("Baseline 1,600,000 80.00% 80.00% 1,600 Change in share: -25.0%",
                      self.tooltip(2, 0.3))
        self.assertIn("New: not in the baseline", self.tooltip(3, 0.2))
        browser.press("c")
        self.assertIn("Change in amount: -50.0%", self.tooltip(1, 0.5))
        browser.press("b")
        self.assertRegex(self.tooltip(2, 0.97), "^cache .* Gone")

    def test_calls_show_statistics_and_a_histogram(self):
        self.show(CALLS)
        self.assertEqual(self.names(1, 0.89, 0.91), ["serve", "app+0x9000"])
        self.assertEqual(self.names(2, 0.83, 0.85, 0.89), ["parse", "log", ""])
        self.assertIn("3 calls, 2 more left by an exception or longjmp Sum Min Mean Max Std dev "
                      "Duration 84.0 ms 1.00 ms 28.0 ms 80.0 ms 36.8 ms Self 83.0 ms",
                      self.tooltip(2, 0.5))
        browser.click(*self.point(2, 0.5))
        self.assertEqual(self.text(".histogram"), "1 524 µs 1.05 ms 1 2.10 ms 4.19 ms 8.39 ms "
                         "16.8 ms 33.6 ms 1 67.1 ms")
        self.assertIn("Longest: 80.0 ms, in thread 77, from 2023-11-14 22:13:20.004000 UTC "
                      "Shortest: 1.00 ms, in thread 77, from 2023-11-14 22:13:20.000000 UTC",
                      self.text("#details"))

    def test_inverted_calls_combine_their_paths(self):
        self.show(CALLS)
        browser.press("i")
        browser.click(*self.point(1, 0.95))
        self.assertRegex(self.text("#details"),
                         "^log .* 2 calls .* Duration 5.00 ms 1.00 ms 2.50 ms 4.00 ms 1.50 ms .*"
                         "Longest: 4.00 ms, in thread 5, .* Shortest: 1.00 ms, in thread 6, ")

    def test_markup_stays_text(self):
        self.show(f"""
            profile target="{MARKUP}"
            notice "{MARKUP}"
            event "{MARKUP}"
            object "/{MARKUP}"
            symbol "{MARKUP}\\e\\xff" 0x1000 0x100
            frame "{MARKUP}\\e\\xff" f "/{MARKUP}" 1
            sample "{MARKUP}" 1 "{MARKUP}\\e\\xff" "{MARKUP}\\e\\xff"
        """)
        browser.click(*self.point(1, 0.5))
        self.assertEqual(self.text("#details h2"), MARKUP + "\\x1b\\xff")
        self.assertEqual((self.text("h1"), self.text("#warnings")), (MARKUP, MARKUP))
        self.assertEqual(browser.evaluate("[document.images.length, document.scripts.length]"),
                         [0, 2])

    def test_stacks_cut_short_stand_apart(self):
        self.show(SAMPLES + "sample cycles 250 ... parse+8 lex+4")
        self.assertRegex(self.tooltip(1, 0.81), r"^\[truncated\] .* 20.00%")
        self.assertIn("Stack cut short", self.text("#legend"))
        self.assertIn("cut short", self.text("#warnings"))

    def test_without_stacks_frames_are_commands_objects_and_functions(self):
        self.show(PROGRAM + "sample cycles 300 draw+4\nprocess 2 worker\nsample cycles 100 lex+4")
        self.assertEqual([self.names(row, 0.74, 0.76) for row in (1, 2, 3, 4)],
                         [["app", "worker"], ["app", "app"], ["draw", "lex"], ["blend", ""]])
        self.assertIn("record with -g", self.text("#warnings"))

    def test_frames_too_narrow_to_draw_can_be_found_and_clicked(self):
        lines = [f"symbol f{i} {0x9000 + i} 1\nsample cycles 1 main+8 f{i}" for i in range(2000)]
        self.show(PROGRAM + "\n".join(lines))
        browser.press("/", *"^f1...$", "Enter")
        self.assertEqual(self.text("#matched"), "50.00% matched")
        self.assertNotEqual(self.pixel(2, 0.49), self.pixel(2, 0.51))
        browser.click(*self.point(2, 0.75))
        self.assertRegex(self.names(2, 0.01)[0], "^f(149|150).$")

    def test_a_deep_stack_scrolls(self):
        self.show(PROGRAM + "sample cycles 1 " + "main+8 " * 2000 + "lex+4")
        x, y = self.point(5, 0.5)
        # Chromium drops a wheel event that comes before its compositor knows the page.
        for _ in range(500):
            browser.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0,
                         deltaY=1e6)
            browser.settle()
            if self.box("#extent")["bottom"] <= self.box("#graph")["bottom"] + 1:
                break
        browser.settle()
        self.assertEqual(self.names(2001, 0.5), ["lex"])


class Large(PageTest):
    def test_drawing_does_not_grow_with_the_stacks(self):
        make_profile("profagg.data", "", "1", "20000", "100000")
        self.show(None)
        browser.evaluate("""{
            const context = CanvasRenderingContext2D.prototype, fill = context.fillRect;
            window.boxes = 0;
            context.fillRect = function (...box) { window.boxes++; fill.apply(this, box); }; }""")
        for keys in ("i", "i", "e"):
            browser.evaluate("window.boxes = 0")
            browser.press(*keys)
            self.assertTrue(10 < browser.evaluate("window.boxes") < 20000)
        browser.press("/", ".")
        self.assertEqual(self.text("#matched"), "100.00% matched")
        browser.click(*self.point(2, 0.5))
        self.assertIn("cycles", self.text("#details"))


if __name__ == "__main__":
    unittest.main()
