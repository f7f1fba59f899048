plugin: answer_recall
k: 5
