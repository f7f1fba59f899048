// Comparing words, for the search box and for highlighting the gold.

// These scripts have no spaces, so each character stands for a word.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]`;
const NUMBER = String.raw`\d+(?:[.,]\d+)+`;
const LETTERS = String.raw`(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}])+(?:\+\+|#(?!\w))?`; // as in C++ and C#
const WORD = new RegExp(`${UNSPACED}|${NUMBER}|${LETTERS}`, "gu");
const OPTIONAL_START = /^\s*(?:(?:the|an)\s+(?=\S)|https?:\/\/(?:www\.)?)/i;

// Without case, accents or the commas between thousands.
function folded(text) {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]|(?<=\d),(?=\d{3})/g, "")
    .replace(/[‘’]/g, "'")
    .toLowerCase();
}

function wordsIn(text) {
  return [...text.matchAll(WORD)].map((match) => ({
    word: folded(match[0]),
    start: match.index,
    end: match.index + match[0].length,
  }));
}

// Gives a function that turns a text into nodes, with a <mark> wherever a gold's words stand together.
function highlighter(golds) {
  const phrases = golds
    .map((gold) => wordsIn(gold.replace(OPTIONAL_START, "")).map(({ word }) => word))
    .filter((phrase) => phrase.length > 0)
    .sort((a, b) => b.length - a.length);

  return (text) => {
    const words = wordsIn(text);
    const nodes = [];
    let copied = 0;
    words.forEach(({ start }, first) => {
      if (start < copied) return;
      const phrase = phrases.find((wanted) => wanted.every((word, n) => words[first + n]?.word === word));
      if (!phrase) return;
      const { end } = words[first + phrase.length - 1];
      nodes.push(text.slice(copied, start), element("mark", "", text.slice(start, end)));
      copied = end;
    });
    return [...nodes, text.slice(copied)];
  };
}
