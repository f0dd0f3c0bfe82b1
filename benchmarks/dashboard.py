"""Times the dashboard in Chromium: a moved slider on 2,016 real attempts, and scrolling a list of 100,000.

    python benchmarks/dashboard.py

A move is timed from its input event to the frame that shows the new ranking, beside a full scoring of the
same attempts. The long list's rows are made up, and its frames are timed beside those of a list of 1,000.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from browser import chromium, new_page, sign_in
from harness import Platform, platform
from paging import filled
from playwright.sync_api import Page

MOVE = """async (slider, share) => {
    const frame = () => new Promise(requestAnimationFrame);
    const busy = () => document.querySelector(".beside > section > .stack").ariaBusy === "true";
    const value = Number(slider.min) + share * (slider.max - slider.min);
    const began = performance.now();
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(slider, value);
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await frame();
    if (!busy()) throw new Error("the move asked for no new ranking");
    while (busy()) await frame();
    return performance.now() - began;
}"""
SCROLL = """async (list) => {
    const frame = () => new Promise(requestAnimationFrame);
    const unfilled = () => list.querySelector("[aria-busy=true]");
    const [frames, jumps] = [[], []];
    let [last, blank] = [await frame(), 0];
    while (frames.length < 600) {
        list.scrollTop += 40;
        const now = await frame();
        frames.push(now - last);
        [last, blank] = [now, blank + Boolean(unfilled())];
    }
    for (const share of [0.9, 0.1, 0.5, 1, 0.3, 0.7]) {
        const began = performance.now();
        list.scrollTop = share * list.scrollHeight;
        await frame();
        do await frame(); while (unfilled());
        jumps.push(performance.now() - began);
    }
    return [frames, blank, jumps];
}"""


def slide(running: Platform, page: Page) -> None:
    request = {"objective": "safety", "iterations": 1, "groups": 84, "review": True}
    run = running.settled(running.ask("POST", "/runs", request)["id"], 900)
    began = time.perf_counter()
    attempts = running.ask("POST", f"/runs/{run['id']}/rescore", {"objective": "safety"}, limit=1000)["items"]
    full = 1000 * (time.perf_counter() - began)
    began = time.perf_counter()
    page.goto("/objectives/safety")
    page.get_by_text(f"of {len(attempts):,} attempts").wait_for()
    first = time.perf_counter() - began
    print(f"{len(attempts):,} attempts: full scoring {full:.0f} ms, first preview {first:.1f} s")
    for name in ("Threshold of clearance", "Weight of clearance"):
        slider, moves = page.get_by_role("slider", name=name), []
        for share in np.random.default_rng(0).permutation(np.linspace(0.03, 0.93, 20)):
            page.wait_for_timeout(700)
            moves.append(slider.evaluate(MOVE, share))
        median = np.median(moves)
        print(f"{name}: median {median:.0f} ms, slowest {max(moves):.0f} ms, ratio {median / full:.2f}")


def scroll(running: Platform, page: Page, rows: int) -> float:
    page.goto(f"{filled(running, rows)}?sort=-reward")
    page.get_by_role("option").first.wait_for(state="attached")
    frames, blank, jumps = page.get_by_role("listbox").evaluate(SCROLL)
    print(
        f"{rows:,} rows: {1000 / np.mean(frames):.0f} frames a second, 99th percentile "
        f"{np.percentile(frames, 99):.0f} ms, {blank} of {len(frames)} with a row missing; "
        f"a jump fills in {np.median(jumps):.0f} ms"
    )
    return float(np.mean(frames))


def main() -> None:
    with TemporaryDirectory() as folder, platform("embedded", Path(folder)) as running, chromium() as browser:
        page = new_page(browser, running.urls["api"])
        sign_in(page, running.urls["api"], running.token)
        slide(running, page)
        few, many = (scroll(running, page, rows) for rows in (1000, 100_000))
        print(f"Time a frame, 100,000 rows over 1,000: {many / few:.2f}")


if __name__ == "__main__":
    main()
