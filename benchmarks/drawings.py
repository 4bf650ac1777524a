"""Collisions in the pictures of 1,000 PMechDB steps, and the time to draw one.

Chromium measures the finished SVG, so the counts owe nothing to the renderer's own idea of where things are.
"""

import statistics
import time
from collections import Counter

from common import chromium, texts

from curlyarrow.curate.describe.identity import identify
from curlyarrow.curate.describe.labels import derive_labels
from curlyarrow.curate.draw.picture import draw_step
from curlyarrow.curate.steps.step import Step

STEPS = 1000
# A glyph is the inked box of one letter, digit or charge, less half a pixel. Hits within 12 pixels count as one.
COLLISIONS = """markup => {
    document.body.innerHTML = markup;
    const all = selector => [...document.querySelectorAll(selector)], pen = new OffscreenCanvas(1, 1).getContext("2d");
    const glyph = (owner, left, top, right, bottom) => {
        const [a, b] = [[left, top], [right, bottom]].map(p => new DOMPoint(...p).matrixTransform(owner.getCTM()));
        return {owner, left: a.x + .5, top: a.y + .5, right: b.x - .5, bottom: b.y - .5};
    };
    const shapes = new Set(all(".charge circle, path[fill=currentColor][d^='M ']"));  // RDKit draws letters as paths
    const glyphs = [...shapes].map(shape => {
        const box = shape.getBBox();
        return glyph(shape, box.x, box.y, box.x + box.width, box.y + box.height);
    });
    for (const text of all("text")) {
        let index = 0;
        for (const node of text.childNodes) {
            const style = getComputedStyle(node.nodeType == Node.TEXT_NODE ? text : node);
            pen.font = `${style.fontStyle} 100px ${style.fontFamily}`;
            for (const letter of node.textContent) {
                const {x, y} = text.getStartPositionOfChar(index++), ink = pen.measureText(letter);
                const k = parseFloat(style.fontSize) / 100;
                if (letter != " ") glyphs.push(glyph(text, x - k * ink.actualBoundingBoxLeft,
                    y - k * ink.actualBoundingBoxAscent, x + k * ink.actualBoundingBoxRight,
                    y + k * ink.actualBoundingBoxDescent));
            }
        }
    }
    const places = hits => hits.filter((hit, i) => !hits.slice(0, i).some(
        other => Math.hypot(hit.left - other.left, hit.top - other.top) < 12)).length;
    const crossed = lines => {
        const points = lines.flatMap(line => {
            const matrix = line.getCTM();
            return Array.from({length: line.getTotalLength() / 1.5 + 1},
                (_, i) => line.getPointAtLength(1.5 * i).matrixTransform(matrix));
        });
        const inside = (p, g) => g.left < p.x && p.x < g.right && g.top < p.y && p.y < g.bottom;
        return places(glyphs.filter(g => points.some(p => inside(p, g))));
    };
    const overlap = (a, b) => a.owner != b.owner
        && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return {
        "label on label": places(glyphs.filter(a => glyphs.some(b => overlap(a, b)))),
        "bond through label": crossed(all("path").filter(p => !shapes.has(p) && !p.closest(".arrow, .charge, .sink"))),
        "arrow through label": crossed(all(".arrow > *")),
        "mark through label": crossed(all(".source, .sink")),
    };
}"""


def review_picture(text):
    """With map numbers and marks, and the CPU seconds that it took."""
    step = Step.parse(text)
    labels = derive_labels(step, identify(step).numbering)
    marked = [orbital.atoms[0] for orbital in labels] if labels else []
    step, started = Step.parse(text), time.process_time()
    return draw_step(step, *marked), time.process_time() - started


if __name__ == "__main__":
    pictures, seconds = zip(*map(review_picture, texts("pmechdb/val.txt")[:STEPS]), strict=True)
    median, slow = (1000 * statistics.quantiles(seconds, n=20)[i] for i in (9, 18))
    print(f"CPU time for a step: mean {1000 * statistics.mean(seconds):.1f} ms, median {median:.1f}, 95% {slow:.1f}")
    counts = Counter()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 4000, "height": 1000})
        for picture in pictures:
            counts.update(page.evaluate(COLLISIONS, picture))
    for kind, count in [*counts.items(), ("in all", counts.total())]:
        print(f"{kind}: {count}")
