"""Finding an answer in a text, word for word."""

from evalcore.contracts.matching.phrases import contains_phrase, paired_words, words
from evalcore.contracts.matching.reasoning import final_answer

__all__ = ["contains_phrase", "final_answer", "paired_words", "words"]
