// Ranks the passages that book/_ext/bookkit/passages.py listed, by BM25, as the reader types.
"use strict";

(() => {
  /**
   * @typedef {{ page: string, address: string, title: string, entry: boolean, paragraphs: string[],
   *   code: string[] }} Passage
   * @typedef {Map<string, number>} Matches the stems that answer one word of a query, and how well
   */
  const { element } = minigradDom;
  const [GAP, CITED] = ["\x1f", "\x1e"];
  const SHOWN = 30;
  const WORD = /[\p{L}\p{N}_]+/gu;
  const IDLE = new Set("a an and are do does for how i in is it my of the to what why".split(" "));
  const IN_CODE = 0.3; // what a word in a listing is worth, beside one in the prose

  /** @param {string} word */
  const folded = (word) => word.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
  /**
   * Enough to join clip, clips, clipped and clipping, and both spellings of normalise.
   * @param {string} word
   */
  const stem = (word) =>
    folded(word).replace(/iz(?=[eia])/, "is").replace(/(?<=...)(ing|ed|es|e|s)$/, "").replace(/(.)\1$/, "$1");

  /** @type {Map<string, string>} every word of the book, with its stem */
  const vocabulary = new Map();
  /** @param {string} text */
  const stems = (text) =>
    (text.toLowerCase().match(WORD) ?? []).map((word) => {
      if (!vocabulary.has(word)) vocabulary.set(word, stem(word));
      return /** @type {string} */ (vocabulary.get(word));
    });
  /** @param {string} text */
  const withParts = (text) => stems(`${text} ${text.includes("_") ? text.replaceAll("_", " ") : ""}`);

  /** @type {Passage[]} */
  const index = /** @type {any} */ (globalThis).minigradPassages;
  const passages = index.map((passage) => ({
    ...passage,
    body: stems(passage.paragraphs.join(" ")),
    listed: [...new Set(stems(passage.code.join(" ")))],
    heading: withParts(passage.title),
    chapter: stems(passage.page),
  }));
  const usualLength = passages.reduce((sum, p) => sum + p.body.length, 0) / passages.length;
  const spellings = [...vocabulary].map(([word, itsStem]) => [folded(word), itsStem]);

  /**
   * The word itself, and the longer words that it begins. These count for little if the book has the word.
   * @param {string} word
   * @returns {Matches}
   */
  function matches(word) {
    const [typed, exact] = [folded(word), stem(word)];
    const share = spellings.some(([, other]) => other === exact) && !typed.includes("_") ? 0.2 : 0.9;
    const longer = typed.length < 3 ? [] : spellings.filter(([other]) => other.startsWith(typed));
    return new Map(longer.map(([, other]) => [other, share])).set(exact, 1);
  }

  /** @type {(words: string[], wanted: Matches) => number} */
  const count = (words, wanted) => words.reduce((sum, word) => sum + (wanted.get(word) ?? 0), 0);
  /** @type {(words: string[], wanted: Matches) => number} */
  const best = (words, wanted) => words.reduce((most, word) => Math.max(most, wanted.get(word) ?? 0), 0);

  /** @type {(query: string, wanted: Matches[]) => Passage[]} */
  function rank(query, wanted) {
    const rarity = wanted.map((word) => {
      const holders = passages.reduce((sum, p) => sum + best(p.body, word), 0);
      return Math.log(1 + passages.length / (1 + holders));
    });
    const name = query.trim().toLowerCase().replace(/\(\)$/, "").split(".").pop();
    const scored = passages.map((p) => {
      let [score, met] = [0, 0];
      wanted.forEach((word, i) => {
        const [times, titled] = [count(p.body, word) + IN_CODE * best(p.listed, word), best(p.heading, word)];
        const inText = (2.2 * times) / (times + 0.6 + (0.6 * p.body.length) / usualLength);
        score += rarity[i] * (inText + titled * (p.entry ? 0.7 : 1.5) + best(p.chapter, word));
        met += Math.max(best(p.body, word), best(p.listed, word), titled);
      });
      // A name of the engine's goes first. A glossary term is as often the topic of a chapter.
      if (p.entry && p.title.toLowerCase().split(".").pop() === name) score += p.title.includes(".") ? 50 : 1;
      return { ...p, score: score * (met / wanted.length) ** 2 };
    });
    return scored.filter((p) => p.score > 0).sort((a, b) => b.score - a.score);
  }

  /** @type {(passage: Passage, wanted: Matches[]) => HTMLElement} */
  function result(passage, wanted) {
    /** @param {string} word */
    const isHit = (word) => wanted.some((one) => one.has(stem(word)));
    /** @param {string} text */
    const hits = (text) => wanted.reduce((sum, one) => sum + best(stems(text), one), 0);
    const [first = "", ...others] = [...passage.paragraphs, ...passage.code];
    const quoted = others.reduce((a, b) => (hits(b) > hits(a) ? b : a), first);
    const at = [...quoted.matchAll(WORD)].find(([word]) => isHit(word))?.index;

    const name = passage.title === passage.page ? passage.page : `${passage.page} › ${passage.title}`;
    const link = element("a", { href: passage.address }, name);
    if (at !== undefined && !passage.entry) {
      // The browser scrolls to these very words, or failing that to the section.
      const uncited = quoted.split(CITED).map((part, i) => (i % 2 ? GAP.repeat(part.length) : part)).join(GAP);
      const runs = [uncited.slice(uncited.lastIndexOf(GAP, at) + 1), ...uncited.split(GAP)];
      const run = runs.map((one) => one.split(GAP)[0].trim()).find((one) => one.length > 10);
      const words = run?.split(/\s+/).slice(0, 12).join(" ");
      if (words) link.href += `:~:text=${encodeURIComponent(words).replaceAll("-", "%2D")}`;
    }
    const from = at && at > 80 ? quoted.indexOf(" ", at - 80) + 1 : 0;
    const excerpt = ((from ? "… " : "") + quoted.slice(from).replace(/^(.{220}\S*)\s.*/s, "$1 …"))
      .replaceAll(CITED, "").replace(new RegExp(`(\\s*${GAP}\\s*)+`, "g"), " … ");
    const parts = excerpt.split(/([\p{L}\p{N}_]+)/u).map((part) => (isHit(part) ? element("mark", {}, part) : part));
    return element(
      "li",
      {},
      link,
      element("p", { className: passage.code.includes(quoted) ? "mg-code" : "" }, ...parts),
    );
  }

  const [field, list, status] = /** @type {[HTMLInputElement, Element, Element]} */ (
    [".bd-search-container input", "ul.search", "#mg-found"].map((part) => document.querySelector(part))
  );
  function search() {
    const words = field.value.toLowerCase().match(WORD) ?? [];
    const telling = words.filter((word) => !IDLE.has(word));
    const wanted = [...new Set(telling.length ? telling : words)].map(matches);
    const found = wanted.length ? rank(field.value, wanted) : [];
    list.replaceChildren(...found.slice(0, SHOWN).map((p) => result(p, wanted)));
    const { length } = found;
    const tally = length > SHOWN ? `The best ${SHOWN} of ${length} passages.` : `Passages found: ${length}.`;
    status.textContent = length ? tally : wanted.length ? "No passage has these words. Try others, or fewer." : "";
  }
  field.value = new URLSearchParams(location.search).get("q") ?? "";
  field.addEventListener("input", search);
  field.addEventListener("change", () => history.replaceState(null, "", `?q=${encodeURIComponent(field.value)}`));
  field.focus();
  search();
})();
