defaults: [source_recall]
