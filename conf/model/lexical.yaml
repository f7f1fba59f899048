# No LLM and no key: picks the retrieved sentence that best matches the question. For solver=rag.
name: lexical
client: lexical
