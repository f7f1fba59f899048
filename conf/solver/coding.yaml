# The agent, asked to edit a file and to cite a source for each name that it adds.
plugin: agent
prompt: bundled:../plugins/solvers/coding.md
closed_book_prompt: bundled:../plugins/solvers/coding_closed_book.md
tell_date: true
