// @ts-nocheck
// Ranks the passages that book/_ext/bookkit/passages.py listed, by BM25, as the reader types.
(() => {
  "use strict";

  const { element } = minigradDom;
  const GAP = "\x1f";
  const SHOWN = 30;
  const WORD = /[\p{L}\p{N}_]+/gu;
  const IDLE = new Set("a an and are do does for how i in is it my of the to what why".split(" "));

  // Enough to join clip, clips, clipped and clipping, and both spellings of normalise.
  const stem = (word) =>
    word.toLowerCase().replace(/iz(?=[eia])/, "is").replace(/(?<=...)(ing|ed|es|e|s)$/, "").replace(/(.)\1$/, "$1");
  const stems = (text) => (text.match(WORD) ?? []).map(stem);
  const withParts = (text) => stems(`${text} ${text.includes("_") ? text.replaceAll("_", " ") : ""}`);

  const passages = minigradPassages.map((passage) => ({
    ...passage,
    body: stems(passage.paragraphs.join(" ")),
    heading: withParts(passage.title),
    chapter: stems(passage.page),
  }));
  const usualLength = passages.reduce((sum, p) => sum + p.body.length, 0) / passages.length;

  function rank(query, wanted) {
    const rarity = wanted.map((word) => {
      const holders = passages.filter((p) => p.body.includes(word)).length;
      return Math.log(1 + passages.length / (1 + holders));
    });
    const name = query.trim().toLowerCase().replace(/\(\)$/, "").split(".").pop();
    const scored = passages.map((p) => {
      let [score, met] = [0, 0];
      wanted.forEach((word, i) => {
        const count = p.body.filter((other) => other === word).length;
        const inText = (2.2 * count) / (count + 0.6 + (0.6 * p.body.length) / usualLength);
        const inTitles = p.heading.includes(word) * (p.entry ? 0.7 : 1.5) + p.chapter.includes(word);
        score += rarity[i] * (inText + inTitles);
        met += count > 0 || p.heading.includes(word);
      });
      // A name of the engine's goes first. A glossary term is as often the topic of a chapter.
      if (p.entry && p.title.toLowerCase().split(".").pop() === name) score += p.title.includes(".") ? 50 : 1;
      return { ...p, score: score * (met / wanted.length) ** 2 };
    });
    return scored.filter((p) => p.score > 0).sort((a, b) => b.score - a.score);
  }

  function result(passage, wanted) {
    const isHit = (word) => wanted.includes(stem(word));
    const hits = (text) => new Set(stems(text).filter((word) => wanted.includes(word))).size;
    const best = passage.paragraphs.reduce((a, b) => (hits(b) > hits(a) ? b : a), passage.paragraphs[0] ?? "");
    const at = [...best.matchAll(WORD)].find(([word]) => isHit(word))?.index;

    const link = element("a", { href: passage.address });
    link.textContent = passage.title === passage.page ? passage.page : `${passage.page} › ${passage.title}`;
    if (at !== undefined && !passage.entry) {
      // The browser scrolls to these very words, or failing that to the section.
      const run = best.slice(best.lastIndexOf(GAP, at) + 1).split(GAP)[0];
      const words = run.trim().split(/\s+/).slice(0, 12).join(" ");
      link.href += `:~:text=${encodeURIComponent(words).replaceAll("-", "%2D")}`;
    }
    const from = at > 80 ? best.indexOf(" ", at - 80) + 1 : 0;
    const excerpt = (from ? "… " : "") + best.slice(from).replace(/^(.{220}\S*)\s.*/s, "$1 …");
    const context = element("p");
    for (const part of excerpt.replace(/(\s*\x1f\s*)+/g, " … ").split(/([\p{L}\p{N}_]+)/u)) {
      context.append(isHit(part) ? element("mark", { textContent: part }) : part);
    }
    return element("li", {}, link, context);
  }

  const field = document.querySelector(".bd-search-container input");
  function search() {
    const words = field.value.toLowerCase().match(WORD) ?? [];
    const telling = words.filter((word) => !IDLE.has(word));
    const wanted = [...new Set((telling.length ? telling : words).map(stem))];
    const found = wanted.length ? rank(field.value, wanted) : [];
    document.querySelector("ul.search").replaceChildren(...found.slice(0, SHOWN).map((p) => result(p, wanted)));
    const count = found.length > SHOWN ? `The best ${SHOWN} of ${found.length} passages.` : `Passages found: ${found.length}.`;
    document.querySelector("#mg-found").textContent =
      found.length ? count : wanted.length ? "No passage has these words. Try others, or fewer." : "";
  }
  field.value = new URLSearchParams(location.search).get("q") ?? "";
  field.addEventListener("input", search);
  field.addEventListener("change", () => history.replaceState(null, "", `?q=${encodeURIComponent(field.value)}`));
  field.focus();
  search();
})();
