plugin: rag
