// What is wrong with the page, as it is now laid out.
async () => {
    document.querySelectorAll("article details").forEach(folded => folded.open = true);
    await window.MathJax?.startup?.promise;
    const all = selector => [...document.querySelectorAll(selector)];
    const edge = document.documentElement.clientWidth;
    return [
        ...all(".math").filter(m => !m.querySelector("svg")).map(m => `raw: ${m.textContent}`),
        ...all("[data-mjx-error]").map(m => `maths: ${m.dataset.mjxError}`),
        ...all("mjx-container [fill=red]").map(m => `unknown macro: ${m.outerHTML.slice(0, 200)}`),
        ...all("img").filter(i => !i.naturalWidth).map(i => `broken: ${i.src}`),
        ...all("article img").filter(i => !i.alt.includes(" ")).map(i => `no alt text: ${i.src}`),
        ...all("article :is(p, img, pre, h1, h2)")
            .filter(e => !e.closest("table") && e.getBoundingClientRect().right > edge + 1)
            .map(e => `clipped: ${e.outerHTML.slice(0, 200)}`),
        ...all("div.math mjx-container > svg")
            .filter(m => m.getBoundingClientRect().width < 0.7 * m.width.baseVal.value)
            .map(m => `shrunk: the formula after "${m.closest(".math").previousElementSibling?.textContent.slice(-60)}"`),
        ...all("div.math").filter(m => m.scrollWidth > m.clientWidth + 1).map(m => "a formula scrolls"),
        // A figure's type is 10 points, and its natural width is its size in print.
        ...all(".cell_output img")
            .filter(i => i.checkVisibility() && i.clientWidth < 0.8 * i.naturalWidth)
            .map(i => `small type: ${i.src}`),
        ...(all("img.wide").length === all(".cell_output img").filter(i => i.checkVisibility()).length
            ? [] : ["a figure shows twice, or not at all"]),
        ...(document.documentElement.scrollWidth > edge + 1 ? ["the page scrolls sideways"] : []),
    ];
}
