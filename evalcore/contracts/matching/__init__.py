"""Finding an answer in a text, word for word.

The word judges use it, and so does the search for the cause of a loss under every judge.

These count as the same:

- Spellings that differ in case, in accents (Łódź, Lodz), in Arabic or Hebrew vowel marks, or in English
  articles.
- "U.S." and "US"; "Macy's" and "Macys".
- "12,500" and "12 500"; "3,5" and "3.5"; "27.00" and "27"; "3.5km" and "3.5 km"; "v3.11" and "3.11"; a
  number in any script's digits.
- "$5" and "5". A currency or a percent sign may be left out.

These differ:

- Spellings that differ in Thai or Indic marks.
- "Vitamin A" and "Vitamin C"; "C++" and "C".
- "-40" and "40"; "3.10" and "3.1"; "1.000" and "1000"; "10²" and "102".
- "$5" and "€5".

Citations such as [2], and web addresses, are left out unless the accepted answer has one. Chinese, Japanese
and Thai are matched by character, and Korean by a word's start, so a short answer can be found inside a
longer word.
"""

from evalcore.contracts.matching.phrases import contains_phrase, paired_words, words
from evalcore.contracts.matching.reasoning import final_answer

__all__ = ["contains_phrase", "final_answer", "paired_words", "words"]
