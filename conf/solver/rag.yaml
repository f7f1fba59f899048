plugin: rag
tell_date: true
